"""Whatever is put in whichever argument, the answer is a result or a clear error."""

import copy
import json

import pytest

from inventory import ledger
from mcp_endpoint.models import AuditEntry
from mcp_endpoint.testing import MCPClient
from tests.inventory.stockroom import move

from .conftest import line

TEXTS = ["\x00", "a\nb ../.. %s'\"\\", "x" * 5000]
NUMBERS = ["NaN", "1e999999999", "9" * 40, -1, 0, 1e-9, 2**63, 1e37]
DAYS = ["0001-01-01", "9999-12-31"]
# Each argument gets the values that come nearest to its type, and those of ANY.
BAD = {
    "string": TEXTS,
    "number": NUMBERS,
    "integer": NUMBERS,
    "boolean": ["maybe"],
    "array": [[None], [[]], "x"],
    "date": DAYS,
    "date-time": ["0001-01-01T00:00+23:00", "9999-12-31T23:59-23:00", "25:00"],
}
ANY = [" ", {"a": 1}]
CALLS = {
    "search_inventory": ("search/", {"query": "bolt"}),
    "get_item": (None, {"sku": "BOLT"}),
    "list_movements": ("movements/", {}),
    "stock_report": (None, {"kind": "top_movers"}),
    "update_inventory": ("changes/", {"lines": [line("receive", 1, "A-3")]}),
    "undo_change": (None, {"change_id": 1}),
    "hold_stock": ("holds/", {"action": "expect", "lines": [{"sku": "BOLT", "quantity": 1}]}),
    "save_item": ("save-item/", {"sku": "BOLT"}),
    "save_location": ("save-location/", {"code": "A-3"}),
}


def bad_values(schema, more):
    return [*BAD[schema.get("format", schema["type"])], *ANY, *more.get(schema["type"], ())]


def spoiled(schema, arguments, **more):
    for name, each in schema["properties"].items():
        for value in bad_values(each, more):
            yield {**arguments, name: value}
        for inner, its in each.get("items", {}).get("properties", {}).items():
            # A listed item has the same fields as a single one.
            for value in ANY[:1] if name == "items" else bad_values(its, more):
                changed = copy.deepcopy(arguments)
                changed.setdefault(name, [{"name": "box", "size": 2}])
                if name == "items":
                    changed = {"items": [dict(arguments)]}
                changed[name][0][inner] = value
                yield changed


@pytest.mark.parametrize("tool", CALLS)
def test_no_value_makes_a_tool_fail(manager, tool):
    move("receive", 5, "A-3")
    host = MCPClient(manager)
    for arguments in spoiled(host.tools()[tool]["inputSchema"], CALLS[tool][1]):
        host.call(tool, **arguments)
    assert list(AuditEntry.objects.filter(outcome="failed").values_list("arguments")) == []


@pytest.mark.parametrize("tool", ["update_inventory", "hold_stock", "save_item", "save_location"])
def test_no_value_makes_a_rest_write_fail(manager, api, tool):
    path, sound = CALLS[tool]
    schema = MCPClient(manager).tools()[tool]["inputSchema"]
    only_in_rest = {"string": ["\ud800"], "number": [float("nan"), 10**400]}
    for body in [*spoiled(schema, sound, **only_in_rest), "", 1, [], [[]], {}]:
        response = api.post(f"/api/v1/{path}", json.dumps(body), content_type="application/json")
        assert response.status_code in (200, 201, 400, 404), body
    assert list(ledger.discrepancies()) == []


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("search/", "query limit cursor"),
        ("movements/", "sku location lot action reference party user change_id since until"),
        ("reports/top_movers/", "sku location supplier category reference within_days since until"),
        ("reports/valuation/", "as_of"),
        ("reports/expiring/", "within_days until"),
        ("reports/changes/", "sku reference party user mine within_days since until"),
        ("reports/order/", "reference party location"),
        ("reports/flow/", "party location within_days since until group_by sort"),
        ("reports/location/", "as_of"),
        ("reports/pick/", "reference"),
        ("reports/trace/", "lot"),
        ("changes/", "party"),
        ("items/", "query category supplier active"),
        ("locations/", "query within"),
        ("holds/", "sku reference kind party location"),
    ],
)
def test_no_value_makes_a_rest_read_fail(api, path, names):
    for value in [" ", *TEXTS, *DAYS, "NaN", "9" * 40, "-1"]:
        for name in names.split():
            assert api.get(f"/api/v1/{path}", {name: value}).status_code in (200, 400, 404)


@pytest.mark.parametrize(
    ("body", "cause"),
    [("[" * 100_000, "nested too deeply"), (" " * 3_000_000, "Send it in")],
    ids=["deep", "large"],
)
def test_a_body_past_the_limits_is_refused_with_the_cause(api, body, cause):
    response = api.post("/api/v1/changes/", body, content_type="application/json")
    assert cause in response.json()["detail"]
