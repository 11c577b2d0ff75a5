import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from inventory import ledger
from inventory.ledger import books
from inventory.models import Checkpoint, Closing, Item, Location, PastCost
from inventory.tasks import keep_up_with_history
from tests.inventory.books.days import NOVEMBER, book, dec, figures, nov
from tests.inventory.stockroom import SYSTEM, limit_to


def run(*arguments):
    call_command(*arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_nothing_can_be_dated_into_a_closed_month_until_it_is_reopened(shop):
    book(nov(1), "receive", 10)
    assert "worth 1000" in run("close_month", "2025-11")
    with pytest.raises(ledger.LedgerError, match="Date it 2025-12-01 or later"):
        book(nov(30), "issue", 1)
    book(dec(1), "issue", 1)
    run("close_month", "2025-11", "--reopen")
    book(nov(30), "issue", 1)
    assert [str(each) for each in Closing.objects.order_by("id")] == [
        "2025-11 closed",
        "2025-11 reopened",
    ]
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Closing.objects.all().delete()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["2025-12"], "has not ended"),
        (["2025-09"], "already closed"),
        (["November"], "YYYY-MM"),
        (["2025-11", "--reopen"], "is not closed"),
    ],
)
def test_the_command_says_what_is_wrong(shop, arguments, said):
    run("close_month", "2025-10")
    with pytest.raises(CommandError, match=said):
        run("close_month", *arguments)
    assert Closing.objects.count() == 1


def test_closing_is_for_managers_of_all_sites(shop, clerk, manager):
    assert ledger.close_month(nov(1), ledger.Actor(manager)).user == manager
    for actor in (ledger.Actor(clerk), limit_to(manager, "MAIN")):
        with pytest.raises(PermissionDenied):
            ledger.reopen_month(nov(1), actor)


def test_another_method_is_refused_while_a_month_is_closed(shop, settings):
    book(nov(1), "receive", 10, unit_cost=130)
    run("close_month", "2025-11")
    settings.COSTING = "fifo"
    with pytest.raises(ledger.LedgerError, match="Set COSTING back to standard"):
        books.flow(*NOVEMBER)
    run("close_month", "2025-11", "--reopen")
    assert figures(NOVEMBER, "closing_value") == (1300,)


@pytest.mark.parametrize("then", [keep_up_with_history, lambda: book(None, "issue", 1)])
def test_checkpoints_make_themselves(shop, clock, then):
    book(None, "receive", 10)
    clock.shift(timedelta(30))
    assert not Checkpoint.objects.exists()
    then()
    assert Checkpoint.objects.get().day == dec(31)


def test_verifying_finds_a_wrong_checkpoint_and_can_replace_it(shop):
    book(nov(1), "receive", 10)
    Checkpoint.objects.update(state=Checkpoint.objects.get().state | {"value": 1})
    assert "TEA: its checkpoint of 2025-11" in next(ledger.discrepancies())
    run("verify_ledger", "--rebuild-checkpoints")


def test_verifying_finds_a_closed_month_that_has_changed(shop):
    book(nov(1), "receive", 10)
    run("close_month", "2025-11")
    forged = PastCost.objects.create(item=Item.objects.get(), replaced_on=dec(1), unit_cost=90)
    said = "2025-11 was closed with 10 units worth 1000, but its movements give 10 worth 900."
    assert said in list(ledger.discrepancies())
    forged.delete()


def test_sqlite_gets_exact_sizes_after_an_import(
    shop, monkeypatch, django_capture_on_commit_callbacks
):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's autovacuum keeps them.")
    monkeypatch.setattr("inventory.ledger.storage.statistics._ROWS_READ", 100)
    items = Item.objects.bulk_create(Item(sku=f"S{n}", name="S").derive() for n in range(1000))
    place = Location.objects.get().pk
    with django_capture_on_commit_callbacks(execute=True):
        ledger.record_counts((ledger.Count(item.pk, place, quantity=1) for item in items), SYSTEM)
    with connection.cursor() as cursor:
        cursor.execute("SELECT stat FROM sqlite_stat1 WHERE idx = 'movement_item_day'")
        assert cursor.fetchall() == [("1000 1 1",)]


@pytest.mark.django_db(transaction=True)
def test_a_write_during_a_close_is_either_in_its_figures_or_refused(clock, settings):
    settings.COSTING = "fifo"
    Location.objects.create(code="MAIN")
    skus = [ledger.save_item(f"S{n}", {"name": "S"}, create=True).item.sku for n in range(2)]

    def write_until_refused(sku):
        booked = 0
        try:
            while booked <= 15:
                # SQLite does not serve writers in turn, so on a busy machine these could keep
                # the close out for good.
                if booked == 15:
                    assert closed.wait(60)
                book(nov(1 + booked % 30), "receive", 1, sku=sku, unit_cost=3)
                booked += 1
                if booked == 5 and sku == skus[0] and not closing:
                    closing.append(pool.submit(close))
        except ledger.LedgerError:
            return booked
        finally:
            connection.close()

    def close():
        try:
            return ledger.close_month(nov(1))
        finally:
            closed.set()
            connection.close()

    closing, closed = [], Event()
    with ThreadPoolExecutor(4) as pool:
        booked = sum(pool.map(write_until_refused, [*skus, skus[1]]))
    assert closing[0].result().value == str(booked * 3)
    assert figures(NOVEMBER, "received", "closing_value") == (booked, booked * 3)
    assert list(ledger.discrepancies()) == []
