import pytest

from inventory import ledger
from inventory.ledger import HoldLine, LedgerError
from inventory.models import Hold, Item
from tests.inventory.stockroom import SYSTEM, day, hold, move, totals


@pytest.fixture(autouse=True)
def _ten_bolts(_stockroom_that_stays_consistent):
    move("receive", 10, "A-3")


def test_only_what_is_available_can_be_reserved():
    hold("reserve", 6)
    with pytest.raises(LedgerError, match="Only 4 of BOLT is available"):
        hold("reserve", 5)


@pytest.mark.parametrize(
    ("action", "line"), [("issue", {}), ("discard", {}), ("transfer", {"to_location": "RETURNS"})]
)
def test_reserved_stock_does_not_leave_without_its_hold(action, line):
    held = hold("reserve", 6, reference="order 1")
    with pytest.raises(LedgerError, match=rf"Only 4 .* hold {held.pk} \(6; order 1\)"):
        move(action, 5, **line)


def test_reserved_stock_may_move_between_sellable_locations():
    hold("reserve", 10)
    move("transfer", 10, to_location="SHOP")
    assert totals() == (10, 0, 0)


def test_an_issue_fulfils_a_hold_in_part_or_whole():
    held = hold("reserve", 10)
    move("issue", 4, hold_id=held.pk)
    assert Hold.objects.values_list("status", "quantity", "fulfilled").get() == ("open", 6, 4)
    move("issue", 6, hold_id=held.pk)
    assert (Hold.objects.get().status, totals()) == ("fulfilled", (0, 0, 0))


def test_one_hold_does_not_take_what_is_reserved_for_another():
    mine, _theirs = hold("reserve", 4), hold("reserve", 5)
    with pytest.raises(LedgerError, match="reserved"):
        move("issue", 6, hold_id=mine.pk)
    assert "more than remains" in move("issue", 5, hold_id=mine.pk).warnings[0]


def test_a_hold_of_another_kind_or_item_is_refused():
    expected = hold("expect", 4)
    with pytest.raises(LedgerError, match="not an open reservation of BOLT"):
        move("issue", 1, hold_id=expected.pk)
    with pytest.raises(LedgerError, match="not an open expected delivery of MILK"):
        move("receive", 1, "A-3", sku="MILK", hold_id=expected.pk)


def test_an_order_counts_against_reordering_until_it_is_received():
    ledger.save_item("BOLT", {"reorder_point": 10})
    assert Item.objects.get(sku="BOLT").needs_reorder
    order = hold("expect", 100)
    assert not Item.objects.get(sku="BOLT").needs_reorder
    assert "stays on order" in move("receive", 1).warnings[0]
    move("receive", 120, hold_id=order.pk)
    assert totals() == (131, 131, 0)


def test_holds_are_updated_and_released_by_reference_alone():
    hold("reserve", 2, reference="Order 7", due_on=day(-1))
    hold("reserve", 3, reference="order 8")
    assert Hold.objects.get(reference="Order 7").overdue
    [updated] = ledger.hold("update", [], SYSTEM, reference="order 7", due_on=day(3)).holds
    assert (updated.due_on, updated.overdue) == (day(3), False)
    ledger.hold("release", [], SYSTEM, reference="ORDER 7")
    assert totals() == (10, 7, 0)
    with pytest.raises(LedgerError, match=r"No open hold .* Open: order 8"):
        ledger.hold("release", [], SYSTEM, reference="order 7")


def test_an_update_sets_the_quantity_and_a_release_takes_some_off():
    held = hold("reserve", 2)
    ledger.hold("update", [HoldLine(quantity=9, hold_id=held.pk)], SYSTEM)
    assert hold("release", 4).quantity == 5
    with pytest.raises(LedgerError, match="more than hold"):
        hold("release", 6)
    with pytest.raises(LedgerError, match="named twice"):
        ledger.hold("release", [HoldLine(hold_id=held.pk)] * 2, SYSTEM)
    assert totals() == (10, 5, 0)
