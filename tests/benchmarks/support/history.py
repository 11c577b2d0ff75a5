"""A made-up history of 5,000 items that ends today, with the same movements in every month.

Rows go straight into the tables, because the ledger would take hours over a million. No month is
closed. The checkpoints and statistics are then made as the worker makes them.
"""

import random
from datetime import datetime, time, timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone
from tqdm import tqdm

from inventory.ledger.storage.sql import insert_rows
from inventory.ledger.storage.totals import restate_totals
from inventory.models import Balance, Change, Item, Location, Movement
from inventory.tasks import keep_up_with_history

ITEMS, LOCATIONS, LINES, CHANGES_A_DAY = 5000, 20, 5, 55
_ONE = 10_000  # A stored quantity of 1.
_MOVEMENT = ["item_id", "location_id", "action", "quantity", "after", "unit_cost", "party"]
_MOVEMENT += ["party_key", "lot", "hold_quantity", "change_id", "at", "occurred_on"]


def sku(number):
    return f"SKU-{number:04}"


def build(size):
    with transaction.atomic():
        if connection.vendor == "sqlite":
            connection.cursor().execute("PRAGMA cache_size = -500000")
        _add_catalogue()
        _add_history(size)
        with connection.cursor() as cursor:
            for sql in connection.ops.sequence_reset_sql(no_style(), [Item, Location, Change]):
                cursor.execute(sql)
            if connection.vendor == "postgresql":
                cursor.execute("ANALYZE")  # Autovacuum would, within a minute.
    keep_up_with_history()


def _add_catalogue():
    Location.objects.bulk_create(
        Location(pk=n, code=f"A-{n}").derive() for n in range(1, LOCATIONS + 1)
    )
    Item.objects.bulk_create(
        Item(
            pk=n,
            sku=sku(n),
            name=f"{('Bolt', 'Washer', 'Cable', 'Valve')[n % 4]} type {n}",
            category=f"Category {n % 25}",
            supplier=f"Supplier {n % 40}",
            unit_cost=50 + n % 900,
            reorder_point=10,
            lead_days=7,
        ).derive()
        for n in range(1, ITEMS + 1)
    )


def _add_history(size):
    chance, held = random.Random(size), [0] * (ITEMS + 1)
    days = size // (LINES * CHANGES_A_DAY) + 1
    for number in tqdm(range(days), desc=f"{size:,} movements", unit="day", disable=None):
        day = timezone.localdate() - timedelta(days - 1 - number)
        at = connection.ops.adapt_datetimefield_value(
            datetime.combine(day, time.min, timezone.get_default_timezone())
        )
        changes = range(number * CHANGES_A_DAY + 1, (number + 1) * CHANGES_A_DAY + 1)
        insert_rows(
            Change,
            ["id", "at", "occurred_on", "via", "client", "reason", "reference"],
            ((pk, at, day, "rest", "", "", "") for pk in changes),
        )
        rows = [(*_line(chance, held), "", 0, pk, at, day) for pk in changes for _ in range(LINES)]
        insert_rows(Movement, _MOVEMENT, rows)
    insert_rows(
        Balance,
        ["item_id", "location_id", "lot", "quantity", "moved_at"],
        ((pk, _home(pk), "", held[pk], at) for pk in range(1, ITEMS + 1)),
    )
    restate_totals(range(1, ITEMS + 1))


def _line(chance, held):
    item, quantity = chance.randint(1, ITEMS), chance.randint(1, 10) * _ONE
    if held[item] < quantity:
        action, party = "receive", f"Supplier {item % 40}"
        quantity, cost = quantity * 4, chance.randint(50, 950) * _ONE
    else:
        action, party = "issue", f"Customer {chance.randint(1, 200)}"
        quantity, cost = -quantity, None
    held[item] += quantity
    return item, _home(item), action, quantity, held[item], cost, party, party.lower()


def _home(item):
    return item % LOCATIONS + 1
