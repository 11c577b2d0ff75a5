"""Blocking lots, returns, and following a lot through repacking."""

import pytest

from inventory import ledger
from inventory.ledger import Count, LedgerError, Line
from inventory.models import Balance, Item
from tests.inventory.stockroom import SYSTEM, day, hold, move, seen, stock


@pytest.fixture(autouse=True)
def _two_lots(_stockroom_that_stays_consistent):
    move("receive", 10, "A-3", lot="X", expires_on=day(5))
    move("receive", 4, "SHOP", lot="X")
    move("receive", 6, "A-3", lot="Y", expires_on=day(9))


def block(lot="X", action="block", sku="BOLT"):
    return move(action, None, lot=lot, sku=sku)


def repack(sku, into, **produced):
    lines = [Line("produce", into, 2, **produced), Line("consume", sku, 2, "A-3")]
    return ledger.apply(lines, SYSTEM)


def test_a_block_covers_every_location_and_lists_the_orders_left_short():
    hold("reserve", 5, reference="SO-1")
    hold("reserve", 9, reference="SO-2")
    blocked = block("x")
    assert [(m.location.code, m.after) for m in blocked.movements] == [("A-3", 10), ("SHOP", 4)]
    assert [(each.hold.reference, each.quantity) for each in blocked.short] == [("SO-2", 8)]
    assert seen("on_hand", "blocked", "available") == (20, 14, -8)
    block(action="unblock")
    assert seen("blocked", "available") == (0, 6)


def test_a_block_covers_later_receipts_transfers_and_imports():
    block()
    assert "is blocked" in move("receive", 1, "SHOP", lot="X").warnings[0]
    move("transfer", 4, "A-3", to_location="RETURNS", lot="X")
    ledger.save_location("NEW", {}, SYSTEM, create=True)
    ids = Item.objects.get(sku="BOLT").pk, ledger.find_location("NEW").pk
    ledger.record_counts([Count(*ids, "x", quantity=2)], SYSTEM)
    assert seen("blocked", "available") == (17, 6)


def test_blocked_stock_leaves_only_by_discard_or_return_whatever_is_reserved():
    hold("reserve", 6)
    block()
    with pytest.raises(LedgerError, match="Lot X of BOLT is blocked"):
        move("issue", 1, "A-3", lot="X")
    with pytest.raises(LedgerError, match="has 0 to take"):
        move("issue", 1, "A-3", expires_on=day(5))
    with pytest.raises(LedgerError, match="is blocked"):
        ledger.apply([Line("consume", "BOLT", 1, lot="X"), Line("produce", "MILK", 1)], SYSTEM)
    move("discard", 4, "SHOP")
    move("return_out", 10, lot="X")
    assert stock() == {"A-3/Y": 6}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ({"lot": "Z"}, r"BOLT has no lot Z. It has: X \(14; expires .*Y \(6"),
        ({}, r"Say which lot of BOLT: X \(14"),
        ({"lot": "X", "location": "SHOP"}, "whole lot, everywhere"),
        ({"lot": "X", "quantity": 3}, "whole lot, everywhere"),
    ],
)
def test_a_block_needs_a_whole_lot_that_exists(line, said):
    with pytest.raises(LedgerError, match=said):
        ledger.apply([Line("block", "BOLT", **line)], SYSTEM)
    assert not Balance.objects.filter(blocked=True).exists()


def test_a_block_is_undone_after_a_count_but_not_after_a_later_unblock():
    first = block()
    assert block().warnings == ["Lot X of BOLT is already blocked."]
    move("count", 9, "A-3", lot="X")
    lifted = block(action="unblock")
    with pytest.raises(LedgerError, match=f"changed again, in change {lifted.change.pk}"):
        ledger.undo(first.change.pk, SYSTEM)
    ledger.undo(lifted.change.pk, SYSTEM)
    assert seen("blocked") == (13,)
    ledger.undo(first.change.pk, SYSTEM)
    assert seen("blocked") == (0,)


def test_a_product_inherits_the_lot_date_and_place_of_what_it_is_made_of():
    [_consumed, produced] = repack("BOLT", "MILK").movements
    assert (stock("MILK"), produced.expires_on) == ({"A-3/X": 2}, day(5))
    assert repack("BOLT", "MILK", lot="M7").movements[1].expires_on == day(5)


def test_a_product_of_several_lots_needs_a_lot_and_both_halves_come_together():
    with pytest.raises(LedgerError, match=r"Give a lot for MILK, .* several: X, Y"):
        ledger.apply([Line("consume", "BOLT", 12, "A-3"), Line("produce", "MILK", 1)], SYSTEM)
    with pytest.raises(LedgerError, match="both a consume line and a produce line"):
        move("produce", 1, "A-3")


def test_the_trail_runs_both_ways_through_every_repack_that_stands():
    gift = ledger.save_item("GIFT", {"name": "Gift box"}, create=True).item
    bolt, milk = ledger.find_item("BOLT"), ledger.find_item("MILK")
    repack("BOLT", "MILK", lot="M1")
    repack("MILK", "GIFT", lot="G1")
    ledger.undo(repack("BOLT", "GIFT", lot="G2").change.pk, SYSTEM)
    assert ledger.lot_trail(bolt, "x") == ledger.Trail("X", [], [(milk.pk, "m1"), (gift.pk, "g1")])
    assert ledger.lot_trail(gift, "G1").sources == [(milk.pk, "m1"), (bolt.pk, "x")]
    assert block().warnings == [
        "Lot X of BOLT was repacked into stock that is not blocked: GIFT G1."
    ]
    with pytest.raises(ledger.NotFound):
        ledger.lot_trail(bolt, "nothing")


def test_a_return_takes_the_lot_and_customer_of_its_order():
    held = hold("reserve", 5, reference="SO-1", party="Hotel Nara")
    move("issue", 5, "A-3", lot="Y", hold_id=held.pk)
    returned = move("return_in", 4, "RETURNS", reference="so-1")
    assert (returned.change.party, returned.warnings) == ("Hotel Nara", [])
    ledger.apply([Line("return_in", "BOLT", 1, "RETURNS")], SYSTEM, party="HOTEL NARA")
    assert stock()["RETURNS/Y"] == 5
    assert "never had a lot Q" in move("return_in", 1, "RETURNS", lot="Q").warnings[0]
