"""The reorder report and the summary of a user who is limited to a site."""

import pytest
from django.db import connection

from inventory import summary
from inventory.access import scope_of
from inventory.models import Location
from inventory.reports import report
from tests.inventory.api.conftest import columns
from tests.inventory.effort import sqlite_steps
from tests.inventory.stockroom import add_sites, limit_to


@pytest.fixture
def in_osaka(shop, clerk):
    add_sites()
    limit_to(clerk, "OSAKA")
    return clerk


def test_the_totals_are_those_of_the_rows(shop, in_osaka):
    for sku in ("nowhere", "elsewhere", "low", "plenty", "ordered", "reserved"):
        shop.item(sku, reorder_point=5, unit_cost=2)
    shop.item("uncosted", reorder_point=0)
    shop.item("inactive", reorder_point=5, active=False)
    shop.item("no point")
    shop.move("receive", "elsewhere", 50, "T-1")
    shop.move("receive", "low", 2, "O-1")
    shop.move("receive", "plenty", 50, "O-2")
    shop.hold("expect", "ordered", 50)
    shop.hold("reserve", "reserved", 3, backorder=True)

    scope = scope_of(in_osaka)
    listed, totals = report("reorder", scope=scope), summary.totals(scope)

    assert columns(listed.rows, "sku", "suggested_quantity") == [
        *(("elsewhere", 6), ("low", 4), ("nowhere", 6), ("reserved", 9), ("uncosted", 1))
    ]
    assert (listed.count, totals.reorder_items) == (5, 5)
    assert listed.totals == {"suggested_quantity": 26, "estimated_cost": 50, "uncosted_items": 1}
    assert (totals.reorder_units, totals.reorder_cost, totals.reorder_uncosted_items) == (26, 50, 1)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Counts SQLite's steps.")
def test_a_sites_bins_are_not_tried_for_each_item(shop, in_osaka):
    for number in range(100):
        shop.item(f"N{number}", reorder_point=5)
        shop.move("receive", f"N{number}", 1, "O-1")

    def steps():
        return sqlite_steps(lambda: report("reorder", scope=scope_of(in_osaka)))

    with_two_bins, osaka = steps(), Location.objects.get(code="OSAKA")
    Location.objects.bulk_create(Location(code=f"B{n}", parent=osaka).derive() for n in range(100))
    assert steps() < 1.5 * with_two_bins
