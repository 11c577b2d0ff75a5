from datetime import UTC, datetime, timedelta

import pytest

from inventory import ledger
from inventory.ledger import Count, Line
from inventory.models import Item, Location
from tests.inventory.books.days import DECEMBER, NOVEMBER, book, dec, figures, nov, on_hand, undo
from tests.inventory.stockroom import SYSTEM

pytestmark = pytest.mark.usefixtures("shop")


def today_at(hour):
    return datetime(2025, 12, 15, hour, tzinfo=UTC)


def import_count(quantity, **when):
    count = Count(Item.objects.get().pk, Location.objects.get().pk, quantity=quantity)
    return ledger.record_counts([count], SYSTEM, **when)


def count_by_line(quantity, **when):
    return ledger.apply([Line("count", "TEA", quantity)], SYSTEM, **when).change


@pytest.fixture(params=[count_by_line, import_count])
def count(request):
    return request.param


def test_movements_since_a_count_was_made_stay_on_top_of_it(clock, count):
    book(nov(1), "receive", 100)
    clock.move_to(today_at(10))
    book(None, "issue", 20)
    clock.move_to(today_at(11))
    count(98, counted_at=today_at(9))
    assert (on_hand(), *figures(DECEMBER, "counted")) == (78, -2)


def test_an_earlier_count_restates_a_later_one(count):
    book(nov(1), "receive", 100)
    book(dec(1), "count", 90)
    earlier = count(97, occurred_on=nov(30))
    assert (on_hand(), *figures(NOVEMBER, "counted"), *figures(DECEMBER, "counted")) == (90, -3, -7)
    ledger.undo(earlier.pk, SYSTEM)
    assert (on_hand(), *figures(DECEMBER, "counted")) == (90, -10)


def test_a_count_is_refused_if_more_has_left_since_than_it_found(count):
    book(nov(1), "receive", 10)
    book(nov(5), "issue", 8)
    book(nov(6), "receive", 10)
    with pytest.raises(ledger.LedgerError, match="would end 2025-11-05 at -3"):
        count(5, occurred_on=nov(2))


def test_a_later_count_stands():
    book(nov(1), "receive", 45)
    counted = book(nov(10), "count", 50)
    receipt = book(nov(5), "receive", 8)
    assert (on_hand(), *figures(NOVEMBER, "received", "counted")) == (50, 53, -3)
    assert [(m.quantity, m.occurred_on) for m in receipt.movements] == [(8, nov(5)), (-8, nov(10))]
    assert "That count stands" in receipt.warnings[0]
    undo(counted)
    assert (on_hand(), *figures(NOVEMBER, "counted")) == (53, 0)


def test_an_issue_can_explain_what_a_count_found_missing():
    book(nov(1), "receive", 8, lot="L1", expires_on=nov(20))
    book(nov(10), "count", 0)
    issue = book(nov(5), "issue", 8)
    assert (on_hand(), *figures(NOVEMBER, "issued", "counted")) == (0, 8, 0)
    assert not any("expired" in warning for warning in issue.warnings)


def test_no_day_may_end_below_zero():
    first = book(nov(2), "receive", 10)
    book(nov(5), "issue", 8)
    book(nov(6), "receive", 20)
    for day in (nov(1), nov(3)):
        with pytest.raises(ledger.LedgerError, match=f"stock of {day}"):
            book(day, "issue", 3)
    with pytest.raises(ledger.LedgerError, match="would end 2025-11-05 at -8"):
        undo(first)
    assert on_hand() == 22


def test_within_a_day_an_issue_may_wait_for_a_receipt(settings):
    settings.COSTING = "fifo"
    book(nov(1), "receive", 10)
    book(nov(5), "issue", 10)
    book(nov(5), "receive", 10, unit_cost=200)
    book(nov(2), "issue", 5)
    assert figures(NOVEMBER, "issued_value", "closing_value", "revalued_value") == (2000, 1000, 0)


def test_a_back_dated_issue_respects_todays_reservations_and_no_more():
    book(nov(1), "receive", 10)
    book(dec(1), "receive", 10)
    ledger.hold("reserve", [ledger.HoldLine("TEA", 15)], SYSTEM)
    book(nov(2), "issue", 5)
    with pytest.raises(ledger.LedgerError, match="reserved"):
        book(nov(2), "issue", 1)


def test_an_undo_takes_its_originals_day_while_that_is_open(method):
    book(nov(1), "receive", 10)
    first, second = book(nov(2), "issue", 3), book(nov(3), "issue", 2)
    assert undo(first).change.occurred_on == nov(2)
    assert figures(NOVEMBER, "issued", "closing") == (2, 8)
    ledger.close_month(nov(1))
    assert undo(second).change.occurred_on == dec(15)
    assert figures(NOVEMBER, "issued", "closing") == (2, 8)
    assert figures(DECEMBER, "issued", "issued_value", "closing") == (-2, -200, 10)


def test_the_future_is_refused(count):
    with pytest.raises(ledger.LedgerError, match="2025-12-16 is in the future"):
        count(1, occurred_on=dec(16))
    with pytest.raises(ledger.LedgerError, match="in the future"):
        count(1, counted_at=today_at(12) + timedelta(hours=1))
    with pytest.raises(ledger.LedgerError, match="Give the same day"):
        count(1, counted_at=today_at(9), occurred_on=dec(1))


def test_a_day_ends_at_midnight_in_the_warehouse(settings, clock):
    settings.TIME_ZONE = "Asia/Tokyo"
    clock.move_to(today_at(15))
    assert book(None, "receive", 1).change.occurred_on == dec(16)
