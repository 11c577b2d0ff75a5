import pytest
from django.core.exceptions import PermissionDenied

from inventory import ledger
from inventory.ledger import Actor, LedgerError
from inventory.models import Balance, Hold
from tests.inventory.stockroom import SYSTEM, day, hold, move, stock, totals


def undo(applied, actor=SYSTEM):
    return ledger.undo(applied.change.pk, actor)


def test_an_undo_is_a_new_change_and_happens_once():
    move("receive", 10, "A-3", lot="L1")
    transfer = move("transfer", 4, to_location="SHOP")
    undone = undo(transfer)
    assert (undone.change.undoes, stock()) == (transfer.change, {"A-3/L1": 10})
    with pytest.raises(LedgerError, match="already undone"):
        undo(transfer)
    with pytest.raises(LedgerError, match="itself an undo"):
        undo(undone)


def test_an_undo_is_refused_when_the_stock_is_gone_or_reserved():
    receipt = move("receive", 10, "A-3")
    issue = move("issue", 1)
    with pytest.raises(LedgerError, match="now has 9"):
        undo(receipt)
    undo(issue)
    hold("reserve", 1)
    with pytest.raises(LedgerError, match="now reserved"):
        undo(receipt)


def test_a_later_count_stands_in_the_way_even_if_it_agreed_until_it_is_undone():
    move("receive", 10, "A-3")
    issue = move("issue", 1)
    move("count", 1, "SHOP")
    count = move("count", 9, "A-3")
    with pytest.raises(LedgerError, match=f"counted later, in change {count.change.pk}"):
        undo(issue)
    undo(count)
    undo(issue)
    assert stock() == {"A-3": 10, "SHOP": 1}


def test_an_undo_reopens_a_hold_by_as_much_as_was_fulfilled():
    order = hold("expect", 10)
    undo(move("receive", 12, "A-3", hold_id=order.pk))
    assert Hold.objects.values_list("status", "quantity", "fulfilled").get() == ("open", 10, 0)
    assert totals() == (0, 0, 10)


def test_an_undo_leaves_a_released_hold_released():
    move("receive", 10, "A-3")
    issue = move("issue", 2, hold_id=hold("reserve", 5).pk)
    hold("release", None)
    assert "released" in undo(issue).warnings[0]
    assert totals() == (10, 10, 0)


def test_a_clerk_undoes_their_own_changes_and_a_manager_anyones(clerk, manager):
    undo(move("receive", 1, "A-3", actor=Actor(clerk)), Actor(clerk))
    undo(move("receive", 1, "A-3", actor=Actor(clerk)), Actor(manager))
    for other in (Actor(manager), SYSTEM):
        with pytest.raises(PermissionDenied):
            undo(move("receive", 1, "A-3", actor=other), Actor(clerk))


def expiry_dates():
    return set(Balance.objects.values_list("expires_on", flat=True))


@pytest.mark.parametrize(("action", "old"), [("count", day(30)), ("receive", None)])
def test_an_undo_gives_a_lot_its_expiry_date_back_everywhere(action, old):
    for place in ("A-3", "SHOP"):
        move("receive", 10, place, lot="L1", expires_on=old)
    undone = undo(move(action, 10, "A-3", lot="l1", expires_on=day(-1)))
    assert expiry_dates() == {old}
    assert "earlier expiry date" in undone.warnings[0]


def test_an_undo_leaves_an_expiry_date_that_a_later_receipt_agreed_with():
    move("receive", 10, "A-3", lot="L1")
    dating = move("receive", 1, "A-3", lot="L1", expires_on=day(9))
    move("receive", 1, "SHOP", lot="L1", expires_on=day(9))
    assert "keeps the expiry date" in undo(dating).warnings[0]
    assert expiry_dates() == {day(9)}


def test_undoing_an_import_restores_the_dates_of_lots_that_it_did_not_move():
    [bolt] = move("receive", 10, "A-3", lot="L1", expires_on=day(30)).movements
    [milk] = move("receive", 10, "A-3", sku="MILK", lot="M1", expires_on=day(40)).movements
    counts = [
        ledger.Count(bolt.item_id, bolt.location_id, "L1", day(1), 9),
        ledger.Count(milk.item_id, milk.location_id, "M1", day(2)),
    ]
    ledger.undo(ledger.record_counts(counts, SYSTEM).pk, SYSTEM)
    assert expiry_dates() == {day(30), day(40)}
