import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal as D
from fractions import Fraction

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inventory import ledger
from inventory.models import Item, Location
from inventory.summary import summary, totals, values_in_use
from inventory.tasks import warm_summary

pytestmark = pytest.mark.django_db
only_postgresql = pytest.mark.skipif(
    connection.vendor != "postgresql", reason="SQLite has one writer, and nothing to fold"
)


def receive(sku, quantity, location="MAIN"):
    Location.objects.get_or_create(code=location)
    ledger.apply([ledger.Line("receive", sku, quantity, location)], ledger.Actor(None))


def run(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def test_a_write_shows_at_once_with_no_worker():
    Item.objects.create(sku="A", name="a", unit_cost=D("1.5"), reorder_point=3)
    assert (summary().units, summary().reorder_items, summary().largest_locations) == (0, 1, [])
    started = timezone.now().replace(microsecond=0)
    for number in range(1, 8):
        receive("A", number, f"L{number}")
    result = summary()
    assert (result.items, result.units, result.value, result.reorder_items) == (1, 28, 42, 0)
    assert [(row["location"], row["quantity"]) for row in result.largest_locations] == [
        (f"L{number}", number) for number in (7, 6, 5, 4, 3)
    ]
    assert started <= result.as_of <= timezone.now()


def test_the_largest_locations_follow_changes_that_are_not_yet_folded():
    Item.objects.create(sku="A", name="a")
    for number in range(1, 10):
        receive("A", number, f"L{number}")
    warm_summary()
    emptied = [ledger.Line("count", "A", 0, f"L{number}") for number in (9, 8, 7)]
    ledger.apply([*emptied, ledger.Line("receive", "A", 20, "L1")], ledger.Actor(None))
    largest = [row["location"] for row in summary().largest_locations]
    assert largest == ["L1", "L6", "L5", "L4", "L3"]


def test_reading_adds_up_no_table_that_grows_with_the_stock():
    with CaptureQueriesContext(connection) as captured:
        summary()
    any_newly_expired, *queries = captured
    assert any_newly_expired["sql"].endswith("LIMIT 1") and len(queries) == 2
    for table in ("inventory_item", "inventory_balance", "inventory_movement"):
        assert all(table not in query["sql"] for query in queries)


def test_a_write_that_is_rolled_back_leaves_the_totals_alone():
    Item.objects.create(sku="A", name="a")
    with transaction.atomic():
        receive("A", 5)
        assert totals().units == 5
        transaction.set_rollback(True)
    assert totals().units == 0


def test_totals_equal_a_recount_after_random_bulk_writes():
    rng = random.Random(5)

    def figure():
        return D(rng.randrange(10 ** rng.choice([1, 5, 10, 15]))).scaleb(-4)

    def fields():
        stock = rng.choice([D(0), figure()])
        return {
            "on_hand": stock,
            "sellable": stock,
            "unit_cost": rng.choice([None, figure(), figure()]),
            "reorder_point": rng.choice([None, figure()]),
            "active": rng.random() < 0.8,
            "supplier": rng.choice(["", "Acme", "山田商店"]),
        }

    for step in range(25):
        Item.objects.bulk_create(Item(sku=f"{step}-{n}", **fields()).derive() for n in range(4))
        ids = list(Item.objects.order_by("pk").values_list("pk", flat=True))
        Item.objects.filter(pk__in=rng.sample(ids, 3)).update(**fields())
        Item.objects.filter(pk=rng.choice(ids)).delete()
        if step % 7 == 0:
            warm_summary()
        items, running = list(Item.objects.all()), totals()
        short = [item for item in items if item.needs_reorder]
        assert (running.items, running.reorder_items) == (len(items), len(short))
        assert running.active_items == sum(item.active for item in items)
        assert running.units == sum(item.on_hand for item in items)
        assert running.value == sum(Fraction(i.on_hand) * Fraction(i.unit_cost or 0) for i in items)
        assert running.reorder_cost == sum(
            (int(i.reorder_point - i.on_hand) + 1) * Fraction(i.unit_cost or 0) for i in short
        )
        assert values_in_use("supplier") == sorted({item.supplier for item in items} - {""})


def test_beat_runs_the_task_that_keeps_it_warm():
    assert warm_summary.name in [entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()]


@only_postgresql
def test_changes_are_folded_by_the_task_or_else_by_the_writers():
    Item.objects.create(sku="A", name="a")
    for units in range(1, 601):
        Item.objects.update(on_hand=units)
    assert run("SELECT count(*) FROM inventory_total_change") <= 500
    warm_summary()
    assert (run("SELECT count(*) FROM inventory_total_change"), totals().units) == (0, 600)


@only_postgresql
@pytest.mark.django_db(transaction=True)
def test_a_writer_waits_neither_for_another_writer_nor_for_a_fold():
    def write_b():
        try:
            run("SET lock_timeout = '2s'")
            receive("B", 2)
            warm_summary()
        finally:
            connection.close()

    for sku in "AB":
        Item.objects.create(sku=sku, name=sku)
        receive(sku, 10)
    with ThreadPoolExecutor(1) as other, transaction.atomic():
        receive("A", 1)
        warm_summary()
        other.submit(write_b).result()
    assert totals().units == 23


@pytest.mark.django_db(transaction=True)
def test_migrate_recounts_after_a_lost_trigger_and_flush_starts_again():
    on_table = " ON inventory_item" if connection.vendor == "postgresql" else ""
    run(f"DROP TRIGGER inventory_item_total_insert{on_table}")
    Item.objects.create(sku="A", name="a", unit_cost=2, category="Tools")
    receive("A", 3)
    call_command("migrate", verbosity=0)
    result = summary()
    assert (result.items, result.value, result.largest_locations[0]["quantity"]) == (1, 6, 3)
    assert values_in_use("category") == ["Tools"]
    call_command("flush", interactive=False, verbosity=0)
    assert set(vars(totals()).values()) == {0}
    assert values_in_use("category") == []
