"""Each tool's statements on the product's tables, the same for one row as for many."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inventory import ledger
from mcp_endpoint.testing import MCPClient
from tests.inventory.api.conftest import line
from tests.inventory.stockroom import SYSTEM, day

# The token with the user's permissions, and the audit row.
EVERY_CALL = 2
# They differ by database, and read no table.
CONTROL = ("SAVEPOINT", "RELEASE", "ROLLBACK", "SET ", "SELECT pg_advisory")


@pytest.fixture(params=[1, 12], ids=["one", "many"])
def skus(request):
    skus = [f"W-{number}" for number in range(request.param)]
    for sku in skus:
        values = {"name": "Washer", "reorder_point": 99, "barcodes": [f"9{sku}"]}
        ledger.save_item(sku, values, create=True)
    lots = [ledger.Line("receive", sku, 9, "A-3", lot="L", expires_on=day(3)) for sku in skus]
    ledger.apply([*lots, *(ledger.Line("issue", sku, 1) for sku in skus)], SYSTEM)
    ledger.hold("expect", [ledger.HoldLine(sku, 1) for sku in skus], SYSTEM)
    return skus


def counted(host, tool, **arguments):
    with CaptureQueriesContext(connection) as queries:
        result = host.call(tool, **arguments)
    assert not result.is_error, result.text
    statements = [query["sql"] for query in queries if not query["sql"].startswith(CONTROL)]
    return result, len(statements) - EVERY_CALL


def test_reads(manager, skus):
    # Each count includes one statement for the user's sites.
    host = MCPClient(manager)
    counts = {
        "search": counted(host, "search_inventory", query="washer")[1],
        "item": counted(host, "get_item", sku="W-0")[1],
        "movements": counted(host, "list_movements")[1],
    }
    for kind in ("reorder", "expiring", "location", "holds", "valuation", "top_movers", "idle"):
        counts[kind] = counted(host, "stock_report", kind=kind)[1]
    for kind in ("items", "order", "changes", "flow"):
        counts[kind] = counted(host, "stock_report", kind=kind)[1]
    ledger.hold("reserve", [ledger.HoldLine(sku, 1) for sku in skus], SYSTEM, reference="SO-1")
    counts["pick"] = counted(host, "stock_report", kind="pick", reference="SO-1")[1]
    counts["trace"] = counted(host, "stock_report", kind="trace", sku="W-0", lot="L")[1]
    assert counts == {
        "search": 1,
        "item": 7,
        "movements": 7,
        "reorder": 6,
        "expiring": 3,
        "location": 4,
        "holds": 3,
        "valuation": 4,
        "top_movers": 3,
        "idle": 3,
        "items": 5,
        "order": 3,
        "changes": 5,
        "flow": 7,
        "pick": 7,
        "trace": 7,
    }


def test_writes(manager, skus):
    host = MCPClient(manager)
    counts = {}

    def apply(tool, **arguments):
        preview, previewing = counted(host, tool, **arguments)
        code = preview.data["confirmation"]
        applied, confirming = counted(host, tool, **arguments, confirmation=code)
        counts[tool] = (previewing, confirming)
        return applied.data["result"]

    change = apply("update_inventory", lines=[line("issue", 1, "A-3", sku=sku) for sku in skus])
    apply("undo_change", change_id=change["change_id"])
    apply("hold_stock", action="reserve", lines=[{"sku": sku, "quantity": 1} for sku in skus])
    apply("save_item", sku="W-0", notes="Zinc")
    apply("save_location", code="A-3", name="Top shelf")
    assert counts == {
        "update_inventory": (21, 23),
        "undo_change": (31, 33),
        "hold_stock": (18, 20),
        "save_item": (23, 25),
        "save_location": (18, 20),
    }
