"""Storing events, giving them their order, and pruning them.

PostgreSQL hands out ids before the commit, so a reader that went by id would pass over an event
that commits late. Writers therefore leave `position` empty, and wait for nobody. Readers number
the committed events, one reader at a time. Two events about one item keep their order, because the
second gets its id only when the first has committed and given up the item's lock.

Positions follow the clock, in microseconds, so that none is used again after a restore.
"""

import json
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone

from inventory.chunks import chunks
from inventory.models.events import Delivery, Event, Webhook

ROWS_IN_EVENT = 5000
_PRUNED_AT_ONCE = 5000

_NEXT = "(SELECT coalesce(max(position), 0) + 1 FROM inventory_event)"
# Plain SQL takes a fraction of the ORM's time, and needs no right to read the table.
_INSERT = "INSERT INTO inventory_event (type, at, data, size, position) VALUES (%s, %s, %s, %s, {})"
_NUMBER = f"""
    UPDATE inventory_event SET position = greatest({_NEXT}, %s) + new.number - 1
    FROM (
        SELECT id, row_number() OVER (ORDER BY id) AS number
        FROM inventory_event WHERE position IS NULL
    ) AS new WHERE inventory_event.id = new.id"""


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value.isoformat()


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode


def add(type: str, data: dict[str, Any], size: int = 1) -> None:
    """Call it in the transaction of the change."""
    at = connection.ops.adapt_datetimefield_value(timezone.now())
    values = [str(type), at, to_json(data), size]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_INSERT.format("NULL"), values)
        else:  # SQLite has one writer, which commits in order.
            cursor.execute(_INSERT.format(f"max({_NEXT}, %s)"), [*values, _clock()])


def add_rows(type: str, name: str, rows: Iterable[dict[str, Any]], change_id: int | None) -> None:
    """As few events as will list these rows; none if there are none."""
    for part in chunks(rows, ROWS_IN_EVENT):
        add(type, {"change_id": change_id, name: part}, len(part))


def latest_position() -> int:
    """Number what has been committed, and give the end of the feed. 0 if it is empty."""
    if connection.vendor == "postgresql" and Event.objects.filter(position=None).exists():
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock('inventory_event'::regclass::bigint)")
            cursor.execute(_NUMBER, [_clock()])
    return Event.objects.aggregate(last=Max("position"))["last"] or 0


@receiver(pre_save, sender=Webhook)
def start_webhook_at_the_end(instance: Webhook, raw: bool, **kwargs: Any) -> None:
    if instance._state.adding and not raw:
        instance.position = latest_position()


def prune() -> None:
    """Delete old events. The newest of them stays, emptied, so that its cursor is still good."""
    limit = timezone.now() - timedelta(days=settings.EVENT_RETENTION_DAYS)
    Delivery.objects.filter(event=None, created_at__lt=limit).delete()
    events = Event.objects.filter(position__lte=latest_position()).order_by("position")
    while True:
        old = []
        for pk, at in events.values_list("pk", "at")[:_PRUNED_AT_ONCE]:
            if at >= limit:
                break
            old.append(pk)
        if not old:
            return
        with transaction.atomic():
            Delivery.objects.filter(event__in=old).delete()
            Event.objects.filter(pk__in=old[:-1]).delete()
            Event.objects.filter(pk=old[-1]).update(type=Event.PRUNED, data="{}", size=0)
        if len(old) < _PRUNED_AT_ONCE:
            return


def _clock() -> int:
    return int(timezone.now().timestamp() * 1_000_000)
