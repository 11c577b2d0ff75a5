from decimal import Decimal

import pytest

from inventory import ledger
from inventory.ledger import LedgerError, Line
from inventory.ledger.storage.once import run_once
from inventory.models import MAX_QUANTITY, Balance, Change, Location
from tests.inventory.stockroom import SYSTEM, day, hold, move, stock, totals


def test_a_change_applies_whole_or_not_at_all_and_names_every_bad_line():
    lines = [
        Line("receive", "BOLT", 5, "A-3"),
        Line("issue", "BOLT", 6, "A-3"),
        Line("receive", "BLOT", 1, "A3"),
        Line("receive", "MILK", -1, "A-3", unit="kg"),
        Line("transfer", "MILK", 1, "A-3"),
    ]
    with pytest.raises(LedgerError) as refused:
        ledger.apply(lines, SYSTEM)
    assert [(problem.line, problem.field) for problem in refused.value.problems] == [
        (1, "quantity"),
        (2, "sku"),
        (2, "location"),
        (3, "unit"),
        (3, "quantity"),
        (4, "to_location"),
    ]
    assert "Near matches: BOLT (Hex bolt M6)" in str(refused.value)
    assert "Nearest: A-3 (Shelf three)" in str(refused.value)
    assert (stock(), Change.objects.count()) == ({}, 0)


def test_later_lines_see_what_earlier_ones_did():
    lines = [
        Line("receive", "BOLT", 5, "A-3", lot="L1"),
        Line("transfer", "BOLT", 5, to_location="the shop"),
        Line("issue", "BOLT", 2),
    ]
    applied = ledger.apply(lines, SYSTEM)
    assert [(m.before, m.after) for m in applied.movements] == [(0, 5), (5, 0), (0, 5), (5, 3)]
    assert stock() == {"SHOP/L1": 3}


def test_a_name_is_a_sku_else_a_barcode_else_a_unique_name_or_alias():
    ledger.save_item("MILK", {}, add_barcodes=["004217"], add_aliases=["bolt", "みるく"])
    names = ["ｂｏｌｔ", "004217", "OAT  MILK", "ﾐﾙｸ"]
    assert [ledger.find_item(name).sku for name in names] == ["BOLT", "MILK", "MILK", "MILK"]
    ledger.save_item("MILK-2", {"name": "Oat milk"}, create=True)
    with pytest.raises(LedgerError, match=r"Give one SKU: MILK \(Oat milk\), MILK-2"):
        ledger.find_item("oat milk")


def test_a_receipt_goes_where_the_item_is_or_was():
    with pytest.raises(LedgerError, match="which location for BOLT: A-3, SHOP"):
        move("receive", 1)
    move("receive", 1, "SHOP")
    move("receive", 1, "RETURNS")
    move("issue", 1)
    move("receive", 2)
    assert stock() == {"SHOP": 2, "RETURNS": 1}


def test_the_first_receipt_of_an_empty_installation_goes_to_main():
    Location.objects.all().delete()
    move("receive", 1)
    assert stock() == {"MAIN": 1}


def test_an_issue_uses_the_only_location_with_enough_or_lists_the_choices():
    move("receive", 3, "A-3")
    move("receive", 10, "SHOP")
    with pytest.raises(LedgerError, match=r"which location for BOLT: A-3 \(3\), SHOP \(10\)"):
        move("issue", 2)
    with pytest.raises(LedgerError, match="a line for each location"):
        move("issue", 12)
    move("issue", 4)
    assert stock() == {"A-3": 3, "SHOP": 6}


def test_lots_leave_earliest_expiry_first_and_expired_ones_only_when_named():
    for lot, offset in [("LATE", 30), ("OLD", -1), ("TODAY", 0)]:
        move("receive", 3, "A-3", lot=lot, expires_on=day(offset))
    move("receive", 3, "A-3")
    move("issue", 4)
    assert stock() == {"A-3/LATE": 2, "A-3/OLD": 3, "A-3": 3}
    with pytest.raises(LedgerError, match=r"there is 5 to take.*only when named"):
        move("issue", 6)
    assert move("issue", 1, lot="old").warnings == [f"Lot OLD of BOLT expired on {day(-1)}."]


@pytest.mark.parametrize("action", ["discard", "count", "transfer"])
def test_other_actions_ask_which_lot(action):
    move("receive", 3, "A-3", lot="L1")
    move("receive", 3, "A-3")
    line = {"to_location": "SHOP"} if action == "transfer" else {}
    with pytest.raises(LedgerError, match=r"which lot .* L1 \(3\), “-” \(3; no lot\)"):
        move(action, 1, **line)
    move(action, 1, lot="-", **line)
    assert stock()["A-3/L1"] == 3 != stock()["A-3"]


def test_a_lot_has_one_expiry_date_which_a_count_can_correct():
    move("receive", 4, "A-3", lot="L1", expires_on=day(5))
    move("transfer", 1, to_location="SHOP")
    with pytest.raises(LedgerError, match=f"expires on {day(5)}, not {day(6)}"):
        move("receive", 1, "A-3", lot="l1", expires_on=day(6))
    move("count", 3, "A-3", lot="L1", expires_on=day(6))
    assert list(Balance.objects.values_list("expires_on", flat=True)) == [day(6), day(6)]


def test_a_date_without_a_lot_becomes_the_lot():
    move("receive", 1, "A-3", expires_on=day(5))
    assert stock() == {f"A-3/{day(5)}": 1}


def test_unsellable_stock_is_on_hand_but_neither_available_nor_picked():
    move("receive", 5, "RETURNS")
    assert totals() == (5, 0, 0)
    with pytest.raises(LedgerError, match="not sellable"):
        move("issue", 1)
    move("discard", 1)
    assert stock() == {"RETURNS": 4}


def test_totals_follow_a_location_that_becomes_sellable_and_back():
    move("receive", 5, "RETURNS", lot="L1")
    move("receive", 2, "RETURNS", lot="L2")
    returns = Location.objects.get(code="RETURNS")
    for sellable, available in [(True, 7), (True, 7), (False, 0)]:
        returns.sellable = sellable
        returns.save()
        assert totals() == (7, available, 0)


def test_a_count_records_less_than_is_reserved_and_warns():
    move("receive", 10, "A-3")
    hold("reserve", 8)
    assert move("count", 5).warnings == ["BOLT now has 5, less than the 8 reserved."]
    assert totals() == (5, -3, 0)


def test_one_balance_cannot_be_counted_twice_in_a_change():
    with pytest.raises(LedgerError, match="counted twice"):
        ledger.apply([Line("count", "BOLT", n, "A-3") for n in (3, 4)], SYSTEM)


def test_a_booked_delivery_and_an_unusual_pack_size_are_warned_of():
    first = move("receive", 3, "A-3", pack_size=24, reference="DN-7")
    assert (first.warnings, stock()) == ([], {"A-3": 72})
    assert move("receive", 1, pack_size=12, reference="ｄｎ-7").warnings == [
        "The pack size of BOLT is 24, not 12.",
        f"Delivery ｄｎ-7 was already booked, as change {first.change.pk}.",
    ]


def test_totals_stay_within_what_can_be_stored():
    move("receive", MAX_QUANTITY, "A-3")
    with pytest.raises(LedgerError, match="largest total"):
        move("receive", Decimal("0.0001"), "SHOP")
    with pytest.raises(LedgerError, match="11 digits"):
        move("receive", MAX_QUANTITY, "A-3", sku="MILK", pack_size=MAX_QUANTITY)
    with pytest.raises(LedgerError, match="4 digits"):
        move("receive", "0.001", "A-3", sku="MILK", pack_size="0.01")


def test_a_change_is_announced_only_on_commit(django_capture_on_commit_callbacks):
    heard = []

    def listener(**kwargs):
        heard.append(stock())

    ledger.stock_changed.connect(listener)
    with django_capture_on_commit_callbacks(execute=True):
        move("receive", 1, "A-3")
        assert heard == []
    ledger.stock_changed.disconnect(listener)
    assert heard == [{"A-3": 1}]


def test_a_form_runs_once_and_a_refusal_does_not_spend_its_token(clerk):
    def submit():
        return run_once("token", clerk, lambda: move("issue", 1).change.pk)

    with pytest.raises(LedgerError):
        submit()
    move("receive", 5, "A-3")
    change_id, replayed = submit()
    assert (replayed, submit(), stock()) == (False, (change_id, True), {"A-3": 4})
