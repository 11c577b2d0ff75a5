"""Packs, purchasing fields, nested locations, totals, and the history of an import."""

from decimal import Decimal

import pytest

from inventory import ledger
from inventory.models import Barcode, Change, Hold, Item, Location, Pack
from tests.inventory.spreadsheets.helpers import ACTOR, everything, load, problem, stock

pytestmark = pytest.mark.django_db


def tree():
    return {place.code: place.parent and place.parent.code for place in Location.objects.all()}


def test_packs_are_added_and_changed_by_name():
    load("sku,name,barcode,packs\nT,Tea,11,case=24 (22); ボール＝６")
    load("sku,packs\nT,Case=12; pallet=480 (33)")
    load("sku,packs\nT,pallet=480 (44)")

    tea = Item.objects.get()
    assert tea.pack_list == [Pack("Case", 12, "22"), Pack("ボール", 6), Pack("pallet", 480, "44")]
    assert (tea.barcode_list, tea.smallest_pack) == (["11"], 6)
    assert set(Barcode.objects.values_list("text", flat=True)) == {"11", "22", "44"}
    assert ledger.find_item("44") == tea


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("T,,12", "is not a pack"),
        ("T,,case=0", "is not a pack"),
        ("T,,pcs=2", "already the item's unit"),
        ("T,,case=2 (11)", "barcode of a single unit"),
        ("T,,case=2 (55)", "already names item U"),
        ("T,,case=2; case=3", "Make them agree"),
        ("T,A-3,", "both a barcode and a location"),
    ],
)
def test_a_bad_pack_or_barcode_is_refused(row, cause):
    load("sku,name,barcode,location\nT,Tea,11,A-3\nU,Udon,55,")
    assert cause in problem(f"sku,barcode,packs\n{row}").message


@pytest.mark.parametrize("header", ["Lead time,MOQ", "リードタイム（日）,最小発注数"])
def test_lead_days_and_the_minimum_order_are_read(header):
    load(f"sku,name,{header}\nA,a,7 days,12\nB,b,１４日,0.5")
    values = Item.objects.order_by("sku").values_list("lead_days", "min_order")
    assert list(values) == [(7, 12), (14, Decimal("0.5"))]
    assert "whole number" in problem(f"sku,{header}\nA,2 weeks,").message


def test_a_file_of_locations_builds_a_tree():
    content = (
        "location,location_parent,location_sellable\nBIN,OSAKA; AISLE,\nRET,OSAKA,no\nTOKYO,,yes"
    )

    report = load(content)

    assert tree() == {
        "OSAKA": None,
        "AISLE": "OSAKA",
        "BIN": "AISLE",
        "RET": "OSAKA",
        "TOKYO": None,
    }
    assert "RET (in OSAKA, not sellable)" in report.new_locations
    assert not report.lacks_quantities
    assert load(content).changes_nothing


def test_moving_a_bin_into_an_unsellable_place_moves_the_totals_and_can_be_undone():
    load("sku,name,location,location_parent,qty\nA,a,BIN,OSAKA,5")
    before = everything()[1], tree()["BIN"]

    report = load("location,location_parent,location_sellable\nHOLD,OSAKA,no\nBIN,HOLD,")

    assert report.edits == [("BIN", "location_parent", "OSAKA", "HOLD")]
    assert Item.objects.get().available == 0
    ledger.undo(report.change_id, ACTOR)
    assert ((stock(), tree()["BIN"]), Item.objects.get().available) == (before, 5)
    assert not list(ledger.discrepancies())


def test_a_new_location_that_may_be_a_slip_is_pointed_out():
    load("sku,name,location\nA,a,A-3\nA,a,B-1-12")
    [note] = load("sku,location\nA,A3.\nA,B-11-2").notes
    assert note.endswith("only in punctuation: A3. (A-3).")


def test_two_locations_can_change_places_in_the_tree():
    load("location,location_parent\nC,A; B\nD,C")
    load("location,location_parent\nB,C\nC,A")
    assert tree() == {"A": None, "C": "A", "B": "C", "D": "C"}
    places = {place.code: place for place in Location.objects.all()}
    assert places["D"].lineage == [places[code].pk for code in "ACD"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A,B", "inside itself"),
        ("X,X", "inside itself"),
        ("X,A\nX,B", "Make them agree"),
        (f"X,{';'.join('CDEFGHIJKL')}", "at most 10 deep"),
        (",A", "names none"),
    ],
)
def test_a_tree_that_cannot_be_is_refused(rows, cause):
    load("location,location_parent\nB,A")
    assert cause in problem(f"location,location_parent\n{rows}").message


def test_the_report_has_total_quantity_and_value_before_and_after():
    load("sku,name,location,qty,cost\nA,a,X,10,2\nA,a,Y,5,\nB,b,X,7,\nOTHER,o,X,99,9")
    report = load("sku,name,location,qty,cost\nA,,X,8,3\nB,,X,,\nC,c,X,1,0.5")
    assert (report.total_quantity, report.total_value) == (("22", "21"), ("30", "39.5"))


def test_item_edits_are_one_change_with_the_counts_and_are_undone_with_them():
    load("sku,name,qty,cost,barcode,packs\nA,Apple,10,2,11,case=6 (22)")
    before = everything()

    report = load("sku,name,qty,cost,barcode,aliases,packs\nA,Pear,8,3,12,nashi,case=8 (23)")

    edits = Change.log.get(pk=report.change_id).edits
    assert edits.values_list("old", "new").get(field="unit_cost") == ("2", "3")
    ledger.undo(report.change_id, ACTOR)
    assert everything() == before


def test_an_import_of_edits_alone_can_be_undone_unless_the_field_was_edited_again():
    load("sku,name\nA,Apple")
    first, second = load("sku,name\nA,Pear"), load("sku,name\nA,Plum")

    with pytest.raises(ledger.LedgerError):
        ledger.undo(first.change_id, ACTOR)
    ledger.undo(second.change_id, ACTOR)
    assert Item.objects.get().name == "Pear"


def test_an_on_order_column_adds_what_is_not_expected_yet():
    load("sku,name\nA,a\nB,b")
    ledger.hold("expect", [ledger.HoldLine("A", 10), ledger.HoldLine("B", 9)], ACTOR)
    content = "sku,name,UnitsOnOrder\nA,a,40\nB,b,5\nC,c,7\nD,d,0"

    report = load(content)

    assert report.expected == [("A", "30"), ("C", "7")]
    assert "more on order than the file says" in report.notes[0]
    assert dict(Item.objects.values_list("sku", "on_order")) == {"A": 40, "B": 9, "C": 7, "D": 0}
    assert load(content).changes_nothing
    ledger.undo(report.change_id, ACTOR)
    assert Hold.objects.filter(status="open").count() == 2
