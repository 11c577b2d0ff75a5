"""Mistakes that the ledger cannot rule out, and so points to."""

import pytest

from inventory import ledger
from inventory.ledger import Line
from tests.inventory.stockroom import SYSTEM, hold, move


@pytest.mark.parametrize(
    ("reference", "warns"), [("SO-99", 1), ("SO-33", 1), ("#so-3", 0), ("", 0)]
)
def test_an_issue_against_another_orders_hold(reference, warns):
    move("receive", 9, "A-3")
    held = hold("reserve", 5, reference="SO-3")
    warnings = move("issue", 5, hold_id=held.pk, reference=reference).warnings
    assert warnings == [f"Hold {held.pk} is for SO-3, not {reference}."] * warns


def test_the_same_issue_twice_under_one_reference():
    move("receive", 3, "A-3", lot="L1")
    move("receive", 30, "A-3", lot="L2")
    first = move("issue", 5, reference="SO-1").change.pk
    assert move("issue", 4, reference="SO-1").warnings == []
    again = move("issue", 5, reference="so-1")
    assert again.repeats == [first] and f"as change {first}" in again.warnings[0]
    for pk in (first, again.change.pk):
        ledger.undo(pk, SYSTEM)
    assert move("issue", 5, reference="SO-1").warnings == []


@pytest.mark.parametrize(
    ("reference", "deliveries", "repeated"),
    [
        ("PO-1", [60, 40], False),
        ("PO-1", [50, 50], False),
        ("PO-1", [30, 20], False),
        ("PO-1", [40, 40], True),
        ("PO-1", [60, 60], True),
        ("DN-1", [50, 50], True),
    ],
)
def test_the_rest_of_an_order_is_no_repeat_but_the_same_note_is(reference, deliveries, repeated):
    order = hold("expect", 100, reference="PO-1")
    first, second = (
        move("receive", each, "A-3", hold_id=order.pk, reference=reference) for each in deliveries
    )
    assert second.repeats == [first.change.pk] * repeated
    assert bool(second.warnings) == repeated


def test_a_count_under_an_unknown_lot_while_another_still_holds_stock():
    move("receive", "12.5", "A-3", lot="L7")
    both = [
        Line("count", "BOLT", 2, "A-3", lot="L8"),
        Line("count", "BOLT", "12.5", "A-3", lot="L7"),
    ]
    assert ledger.apply(both, SYSTEM).warnings == []
    assert "still holds: L7 (12.5), L8 (2)." in move("count", "12.5", "A-3", lot="L9").warnings[0]


@pytest.mark.parametrize(("earlier", "warned_from"), [([100], 10_000), ([100, 80, 90], 1000)])
def test_a_receipt_far_above_the_usual(earlier, warned_from):
    for quantity in earlier:
        move("receive", quantity, "A-3")
    for quantity, warns in [(warned_from - 1, 0), (warned_from, 1), (warned_from, 1)]:
        receipt = move("receive", quantity)
        said = f"{quantity} of BOLT is far more than the usual receipt, 100."
        assert receipt.warnings == [said] * warns
        ledger.undo(receipt.change.pk, SYSTEM)
    assert move("receive", 10_000, hold_id=hold("expect", 10_000).pk).warnings == []


@pytest.mark.parametrize(("cost", "warns"), [(32_400, True), (0, True), (32, True), (400, False)])
def test_a_cost_far_from_the_earlier_one(cost, warns):
    assert ledger.save_item("BOLT", {"unit_cost": 324}).warnings == []
    assert bool(ledger.save_item("BOLT", {"unit_cost": cost}).warnings) == warns


def test_part_of_an_order_received_into_an_unsellable_place():
    order = hold("expect", 100, reference="PO-1")
    receipt = move("receive", 60, "RETURNS", hold_id=order.pk)
    assert receipt.warnings == ["RETURNS is not sellable, so 60 of BOLT is not available."]
    assert (receipt.notes, receipt.holds[0].quantity) == (["40 of BOLT remains on PO-1."], 40)
