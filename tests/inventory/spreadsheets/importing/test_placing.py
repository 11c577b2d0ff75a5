"""A row that leaves out its location or lot counts the stock that is there."""

import pytest

from inventory.models import Location
from tests.inventory.spreadsheets.helpers import load, problem, stock

pytestmark = pytest.mark.django_db
HEADER = "sku,name,location,location_parent,lot,qty\n"


@pytest.mark.parametrize(
    "content",
    [
        "SKU,Qty\nB-1,38",
        "sku,location,qty\nB-1,,38",
        "sku,location,qty\nB-1,A-3,38",
        "sku,location,qty\nB-1,OSAKA,38",
        "sku,lot,qty\nB-1,{lot},38",
        "sku,location,lot,qty\nB-1,OSAKA,{lot},38",
    ],
)
@pytest.mark.parametrize("lot", ["", "L1"])
def test_the_only_balance_that_fits_is_counted(content, lot):
    load(f"{HEADER}B-1,Bolt,A-3,OSAKA,{lot},40")

    load(content.format(lot=lot))

    assert stock() == {tuple(filter(None, ("B-1", "A-3", lot))): 38}
    assert load(content.format(lot=lot)).changes_nothing
    assert not Location.objects.filter(code="MAIN").exists()


@pytest.mark.parametrize(
    ("second", "content", "named"),
    [
        ("B-7,OSAKA,L1", "SKU,Qty\nB-1,38", "A-3 / L1 (40), B-7 / L1 (2)"),
        ("B-7,OSAKA,L1", "sku,location,qty\nB-1,OSAKA,38", "A-3 / L1 (40), B-7 / L1 (2)"),
        ("A-3,,L2", "sku,location,qty\nB-1,A-3,38", "A-3 / L1 (40), A-3 / L2 (2)"),
    ],
)
def test_several_balances_that_fit_are_named(second, content, named):
    load(f"{HEADER}B-1,Bolt,A-3,OSAKA,L1,40\nB-1,Bolt,{second},2")
    assert named in problem(content).message


def test_a_lot_settles_which_place_is_meant():
    load(f"{HEADER}B-1,Bolt,A-3,,L1,40\nB-1,Bolt,B-7,,L2,2")
    load("sku,lot,qty\nB-1,L2,3")
    assert stock() == {("B-1", "A-3", "L1"): 40, ("B-1", "B-7", "L2"): 3}


def test_stock_returns_to_the_only_place_that_the_item_has_been():
    load(f"{HEADER}B-1,Bolt,A-3,,,40")
    load("sku,qty\nB-1,0")
    assert load("sku,qty\nB-1,0").changes_nothing
    load("sku,qty\nB-1,5")
    assert stock() == {("B-1", "A-3"): 5}


def test_a_place_that_another_row_counts_is_not_counted_twice():
    content = "sku,name,location,qty\nB-1,Bolt,A-3,40\nB-1,Bolt,,2"
    load(content)
    assert load(content).changes_nothing
    assert stock() == {("B-1", "A-3"): 40, ("B-1", "MAIN"): 2}
