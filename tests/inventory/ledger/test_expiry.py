"""Expired stock is on hand, and never available or reserved."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inventory import ledger
from inventory.access import scope_of
from inventory.ledger import LedgerError
from inventory.models import Item
from inventory.search import search
from inventory.summary import summary
from inventory.tasks import warm_summary
from tests.inventory.stockroom import day, hold, move, pass_days, seen, stock


def test_an_item_whose_only_lot_has_expired_needs_reordering():
    ledger.save_item("BOLT", {"reorder_point": 3})
    move("receive", 7, "A-3", lot="L1", expires_on=day(-1))
    assert seen("on_hand", "available", "expired", "needs_reorder") == (7, 0, 7, True)


def test_a_lot_expires_at_midnight_with_no_worker_and_no_write(monkeypatch):
    ledger.save_item("BOLT", {"reorder_point": 3, "unit_cost": 2})
    move("receive", 7, "A-3", lot="L1", expires_on=day(0))

    def figures():
        [row], whole = search("BOLT").rows, summary()
        return (
            seen("available", "expired"),
            (row["available"], row.get("expired")),
            [item.sku for item in scope_of(None).to_reorder()],
            (whole.expired_units, whole.reorder_items, whole.reorder_units, whole.reorder_cost),
        )

    assert figures() == ((7, 0), (7, None), [], (0, 0, 0, 0))
    pass_days(monkeypatch, 1)
    with CaptureQueriesContext(connection) as queries:
        after = figures()
    assert after == ((0, 7), (0, 7), ["BOLT"], (7, 1, 24, 48))
    assert all(query["sql"].split()[0] in ("SELECT", "WITH") for query in queries)
    with pytest.raises(LedgerError, match=r"Only 0 .* Expired and blocked stock cannot"):
        hold("reserve", 1)

    warm_summary()
    assert (Item.objects.get(sku="BOLT").expired, scope_of(None).uses_stored_totals) == (7, True)
    assert figures() == after
    pass_days(monkeypatch, -1)
    assert figures() == ((7, 0), (7, None), [], (0, 0, 0, 0))


def test_expired_stock_does_not_cover_a_reservation_and_can_always_be_discarded():
    move("receive", 40, "A-3", lot="OLD", expires_on=day(-1))
    move("receive", 10, "A-3", lot="NEW", expires_on=day(9))
    hold("reserve", 10, reference="A")
    with pytest.raises(LedgerError, match="Only 0 of BOLT is available; the rest is reserved"):
        move("issue", 10, reference="B")
    move("issue", 1, lot="OLD")
    move("discard", 39)
    assert stock() == {"A-3/NEW": 10}


def test_correcting_a_date_moves_the_lot_between_expired_and_available():
    move("receive", 5, "A-3", lot="L1", expires_on=day(-1))
    correction = move("count", 5, "A-3", lot="L1", expires_on=day(30))
    assert seen("available", "expired") == (5, 0)
    ledger.undo(correction.change.pk, ledger.Actor(None))
    assert seen("available", "expired") == (0, 5)


def test_an_issue_skips_lots_with_too_little_shelf_life():
    for lot, days in [("A", 9), ("B", 10), ("C", 40)]:
        move("receive", 5, "A-3", lot=lot, expires_on=day(days))
    assert move("issue", 6, min_days_left=10).warnings == []
    assert stock() == {"A-3/A": 5, "A-3/C": 4}
    with pytest.raises(LedgerError, match=r"there is 4 to take.*less than 10 days left"):
        move("issue", 5, min_days_left=10)
    with pytest.raises(LedgerError, match="Shelf life applies only"):
        move("receive", 5, min_days_left=10)
