"""Making and dropping checkpoints. An item's are written only under its lock."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import Any

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Exists, Min, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce

from inventory.chunks import chunks
from inventory.ledger.books.loading import Books, MonthEnd
from inventory.ledger.storage import periods
from inventory.ledger.storage.locks import lock_all, lock_items, share_ledger
from inventory.ledger.storage.sql import insert_rows
from inventory.models import Action, Checkpoint, Item, Movement

_ITEMS_AT_ONCE = 100  # Writers wait for one batch at most.


def bring_up_to_date(locked_items: Iterable[int], until: date) -> Books:
    """Replay items through a day, and save a checkpoint for each past month on the way."""
    last_month = periods.end_of_month_before(periods.today())
    books = Books(locked_items, last_month, until)
    rows = (
        (pk, day, json.dumps(state), json.dumps(values), periods.method())
        for pk, day, state, values in books.checkpoints(last_month)
    )
    insert_rows(Checkpoint, [*MonthEnd._fields, "method"], rows)
    books.run_through(until)
    return books


def drop(first_days: Mapping[int, date]) -> None:
    """Drop these locked items' checkpoints from a day on, and those of what was made of them."""
    last_month = periods.end_of_month_before(periods.today())
    dropped: dict[int, date] = {}
    while first_days := {
        pk: day
        for pk, day in first_days.items()
        if day <= last_month and day < dropped.get(pk, date.max)
    }:
        dropped |= first_days
        products: dict[int, date] = {}
        for day in set(first_days.values()):
            for ids in chunks(pk for pk in first_days if first_days[pk] == day):
                Checkpoint.objects.filter(item__in=ids, day__gte=day).delete()
                for pk, made_on in _products(ids, day):
                    products[pk] = min(made_on, products.get(pk, date.max))
        lock_items(products)
        first_days = products


def catch_up() -> None:
    """Give every item the checkpoints that it lacks. No figure changes."""
    last_month = periods.end_of_month_before(periods.today())
    own = Checkpoint.objects.filter(item=OuterRef("pk"), method=periods.method())
    latest = Coalesce(Subquery(own.order_by("-day").values("day")[:1]), Value(date.min))
    uncovered = Movement.objects.filter(
        item=OuterRef("pk"), occurred_on__gt=OuterRef("latest"), occurred_on__lte=last_month
    )
    # As a value, so that PostgreSQL probes the index for each item and does not join the tables.
    items = Item.objects.alias(latest=latest).annotate(behind=Exists(uncovered))
    after = 0
    while page := list(
        items.filter(pk__gt=after).order_by("pk").values_list("pk", "behind")[:5000]
    ):
        after = page[-1][0]
        for ids in chunks((pk for pk, behind in page if behind), _ITEMS_AT_ONCE):
            with transaction.atomic():
                share_ledger()
                bring_up_to_date(lock_items(ids), last_month)


def rebuild() -> None:
    """Make every checkpoint anew, from the movements."""
    with transaction.atomic():
        lock_all()
        Checkpoint.objects.all().delete()
    catch_up()


def catch_up_after_migrating(using: str, plan: Collection[Any] = (), **kwargs: Any) -> None:
    """Receives `post_migrate`, so that reports are quick from the first one after an upgrade."""
    if using == connection.alias and any(step.app_label == "inventory" for step, _back in plan):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes("inventory")):
            catch_up()


def _products(item_ids: list[int], since: date) -> Iterable[tuple[int, date]]:
    consumed = Movement.objects.filter(
        item__in=item_ids, occurred_on__gte=since, action=Action.CONSUME
    )
    changes = set(consumed.values_list("change_id", flat=True))
    for ids in chunks(changes):
        made = Movement.objects.filter(change__in=ids, action=Action.PRODUCE)
        yield from made.values_list("item_id").annotate(first=Min("occurred_on"))
