"""Packs and barcodes."""

import pytest

from inventory import ledger
from inventory.access import scope_of
from inventory.ledger import HoldLine, LedgerError, Line
from inventory.models import Movement, Pack
from inventory.search import search
from inventory.summary import totals
from inventory.summary.measures import suggested_quantity
from tests.inventory.stockroom import SYSTEM, move, stock

CASE = {"name": "case", "size": 12, "barcode": "14901234567891"}
BALL = {"name": "ボール", "size": 4}


@pytest.fixture(autouse=True)
def _milk_in_packs(_stockroom_that_stays_consistent):
    ledger.save_item("MILK", {"packs": [CASE, BALL], "barcodes": ["4901234567894"]})


def test_a_unit_or_a_barcode_counts_packs_and_history_keeps_them():
    lines = [
        Line("receive", "MILK", 3, "A-3", unit="CASE"),
        Line("receive", "MILK", 2, "A-3", unit="ぼーる"),
        Line("receive", CASE["barcode"], 5, "A-3"),
        Line("receive", "4901234567894", 1, "A-3"),
    ]
    ledger.apply(lines, SYSTEM)
    ledger.save_item("MILK", {"unit": "bottle", "packs": []})
    assert [
        (m.quantity, m.booked_unit, m.pack, m.pack_size) for m in Movement.objects.order_by("pk")
    ] == [
        (36, "pcs", "case", 12),
        (8, "pcs", "ボール", 4),
        (60, "pcs", "case", 12),
        (1, "pcs", None, None),
    ]


def test_a_case_or_ball_may_be_named_in_either_language():
    move("receive", 1, "A-3", sku="MILK", unit="ｹｰｽ")
    move("receive", 2, "A-3", sku="MILK", unit="balls")
    assert stock("MILK") == {"A-3": 20}


def test_holds_count_packs_too():
    lines = [HoldLine(CASE["barcode"], 5), HoldLine("MILK", 2, unit="ボール")]
    first, second = ledger.hold("expect", lines, SYSTEM).holds
    assert (first.quantity, second.quantity) == (60, 8)
    released = ledger.hold("release", [HoldLine(None, 1, first.pk, unit="case")], SYSTEM)
    assert released.holds[0].quantity == 48


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ({"sku": "MILK", "unit": "pallet"}, r"not pallet: case \(12\), ボール \(4\)"),
        ({"sku": "BOLT", "unit": "case"}, "BOLT is counted in pcs, not case"),
        ({"sku": "MILK", "unit": "case", "pack_size": 6}, "A case holds 12"),
        ({"sku": CASE["barcode"], "unit": "pcs"}, "is the barcode of a case of 12"),
    ],
)
def test_a_pack_that_is_not_the_items_is_refused(line, said):
    with pytest.raises(LedgerError, match=said):
        move("receive", 1, "A-3", **line)
    assert stock("MILK") == {}


def test_a_packs_barcode_finds_the_item_and_goes_with_the_pack():
    item = ledger.find_item(CASE["barcode"])
    assert (item.barcode_list, item.pack_list[1]) == (["4901234567894"], Pack("ボール", 4))
    ledger.save_item("MILK", {"barcodes": []})
    assert [row["sku"] for row in search(CASE["barcode"][2:]).rows] == ["MILK"]
    ledger.save_item("MILK", {"packs": [BALL]})
    assert search(CASE["barcode"]).rows == []


def test_a_units_barcode_can_become_a_packs():
    saved = ledger.save_item("MILK", {"packs": [BALL | {"barcode": "4901234567894"}]})
    assert saved.changes["barcodes"] == (["4901234567894"], [])
    move("receive", 2, "A-3", sku="4901234567894")
    assert stock("MILK") == {"A-3": 8}


@pytest.mark.parametrize(
    ("packs", "said"),
    [
        ([BALL, BALL | {"name": "ぼーる"}], "already the item's unit or another pack"),
        ([BALL | {"name": "PCS"}], "already the item's unit"),
        ([BALL | {"name": " "}], "Give each pack a name"),
        ([BALL | {"size": 0}], "number above 0"),
        ([{"name": "box"}], "number above 0"),
        ([CASE], "already a barcode of MILK"),
        ([BALL | {"barcode": "shop"}], "code of a location"),
        ([BALL | {"barcode": "bolt"}], "already the item's SKU"),
        ([BALL | {"barcode": "1, 2"}], "one barcode"),
        ([{"name": f"p{size}", "size": size} for size in range(1, 12)], "at most 10 packs"),
    ],
)
def test_bad_packs_are_refused(packs, said):
    with pytest.raises(LedgerError, match=said):
        ledger.save_item("BOLT", {"packs": packs})


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("4006381333931, 4006381333948", ["4006381333931", "4006381333948"]),
        ("4006381333931 4006381333948", ["4006381333931", "4006381333948"]),
        ("a; b\nc、d", ["a", "b", "c", "d"]),
        ("4 006381 333979", ["4006381333979"]),
        (" BOX 12 ", ["BOX 12"]),
    ],
)
def test_typed_barcodes_are_split_and_cleaned(typed, saved):
    assert ledger.save_item("BOLT", {"barcodes": [typed]}).item.barcode_list == saved


@pytest.mark.parametrize(
    ("typed", "said"), [("123 456", "one barcode or several"), ("a-3", "location")]
)
def test_a_barcode_that_would_not_scan_is_refused(typed, said):
    with pytest.raises(LedgerError, match=said):
        ledger.save_item("BOLT", {}, add_barcodes=[typed])


@pytest.mark.parametrize(
    ("values", "suggested"),
    [
        ({}, 12),
        ({"min_order": 30}, 32),
        ({"reorder_quantity": 25}, 28),
        ({"pack_size": 24, "min_order": 30}, 48),
        ({"packs": [], "min_order": "30.5"}, 30.5),
    ],
)
def test_a_suggestion_rounds_up_to_the_minimum_order_and_to_packs(values, suggested):
    ledger.save_item("MILK", {"reorder_point": 10, **values})
    [item] = scope_of(None).to_reorder().annotate(suggested=suggested_quantity())
    assert item.suggested == totals().reorder_units == suggested
