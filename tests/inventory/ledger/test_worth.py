"""What a change is worth, in its result and to an approval rule."""

import pytest

from inventory import ledger
from inventory.ledger import Actor, Line, Worth, worth_of
from tests.inventory.stockroom import SYSTEM, move, pass_days

ASSISTANT = Actor(None, "mcp")


@pytest.fixture(autouse=True)
def _ten_bolts_at_three(_stockroom_that_stays_consistent):
    ledger.save_item("BOLT", {"unit_cost": 3})
    move("receive", 10, "A-3", lot="L1")


@pytest.mark.parametrize(
    ("lines", "worth", "of_undo"),
    [
        ([Line("receive", "BOLT", 2), Line("issue", "BOLT", 2)], (2, 12, 0), (2, 12, 6)),
        ([Line("discard", "BOLT", 2)], (1, 6, 6), (1, 6, 0)),
        ([Line("count", "BOLT", 0)], (1, 30, 30), (1, 30, 0)),
        ([Line("count", "BOLT", 11)], (1, 3, 0), (1, 3, 3)),
        ([Line("transfer", "BOLT", 2, to_location="SHOP")], (1, 6, 0), (1, 6, 0)),
        ([Line("consume", "BOLT", 2), Line("produce", "MILK", 9)], (2, 6, 0), (2, 6, 0)),
        ([Line("block", "BOLT", lot="L1")], (1, 0, 0), (1, 0, 0)),
        ([Line("receive", "MILK", 1, "A-3")], (1, None, 0), (1, None, None)),
    ],
)
def test_the_worth_of_what_moves(lines, worth, of_undo):
    applied = ledger.apply(lines, SYSTEM)
    assert applied.worth == worth_of(applied.change) == Worth(*worth)
    undone = ledger.undo(applied.change.pk, SYSTEM)
    assert undone.worth == worth_of(undone.change) == Worth(*of_undo)


def test_a_movement_has_its_signed_value():
    assert move("issue", "0.5").movements[0].value == -1.5


def test_a_new_cost_revalues_what_is_on_hand():
    saved = ledger.save_item("BOLT", {"unit_cost": 1, "notes": "Cheaper"})
    assert saved.worth == worth_of(saved.change) == Worth(1, 20, 0)
    assert ledger.undo(saved.change.pk, SYSTEM).worth == Worth(1, 20, 0)
    assert ledger.save_item("BOLT", {"unit_cost": None}).worth == Worth(1, None, 0)
    assert ledger.save_item("MILK", {"unit_cost": 9}).worth == Worth(1, 0, 0)


def test_an_assistant_that_zeroes_a_cost_first_hides_nothing_from_a_rule(monkeypatch):
    ledger.save_item("BOLT", {"unit_cost": 0}, actor=ASSISTANT)
    discard = move("discard", 5)
    assert (discard.worth, worth_of(discard.change)) == (Worth(1, 0, 0), Worth(1, 15, 15))
    pass_days(monkeypatch, 2)
    assert worth_of(move("discard", 5).change) == Worth(1, 0, 0)


def test_a_first_cost_for_stocked_goods_is_unknown_to_a_rule():
    move("receive", 5, "A-3", sku="MILK")
    saved = ledger.save_item("MILK", {"unit_cost": 2}, actor=ASSISTANT)
    assert (saved.worth, worth_of(saved.change)) == (Worth(1, 10, 0), Worth(1, None, None))
