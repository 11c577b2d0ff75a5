"""Recording a whole file of counts as one change, in time linear in its rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import BigIntegerField, ExpressionWrapper, F
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.errors import read_quantity, refusal
from inventory.ledger.stock.lines import lot_name
from inventory.ledger.storage.locks import lock_all
from inventory.ledger.storage.sql import insert_rows
from inventory.ledger.storage.unit_of_work import Actor, check_room
from inventory.models import (
    MAX_QUANTITY,
    Action,
    Balance,
    Change,
    Item,
    Movement,
    lookup_key,
)
from inventory.models.history import Redating

_UPSERT = """
    ON CONFLICT (item_id, location_id, lot) DO UPDATE
    SET quantity = excluded.quantity, expires_on = excluded.expires_on, moved_at = excluded.moved_at
"""
_ADD_TO_TOTALS = """
    UPDATE inventory_item
    SET on_hand = on_hand + moved.everywhere, sellable = sellable + moved.for_sale
    FROM (
        SELECT item_id, SUM(quantity) AS everywhere,
            SUM(CASE WHEN place.sellable THEN quantity ELSE 0 END) AS for_sale
        FROM inventory_movement JOIN inventory_location AS place ON place.id = location_id
        WHERE change_id = %s AND item_id BETWEEN %s AND %s GROUP BY item_id
    ) AS moved
    WHERE inventory_item.id = moved.item_id
"""
_ITEMS_AT_ONCE = 20_000  # Keeps each statement well inside a statement time-out.


class Count(NamedTuple):
    item_id: int
    location_id: int
    lot: str = ""
    expires_on: date | None = None
    quantity: Decimal | None = None  # None leaves it, and sets only the expiry date.


@dataclass(slots=True)
class _Row:
    """A balance, with its quantities as the database stores them."""

    item_id: int
    location_id: int
    lot: str
    expires_on: date | None
    before: int
    after: int
    redated: bool = False
    stored: bool = False
    old_expiry: date | None = None


@transaction.atomic
def record_counts(
    counts: Iterable[Count],
    actor: Actor,
    *,
    reason: str = "",
    reference: str = "",
    at: datetime | None = None,
) -> Change | None:
    """Set balances, with a movement only where the figure differs; None if none does."""
    lock_all()
    at = at or timezone.now()
    rows = list(_changed_rows(counts))
    when, day = connection.ops.adapt_datetimefield_value(at), connection.ops.adapt_datefield_value
    insert_rows(
        Balance,
        ["item_id", "location_id", "lot", "expires_on", "quantity", "moved_at"],
        ((r.item_id, r.location_id, r.lot, day(r.expires_on), r.after, when) for r in rows),
        _UPSERT,
    )
    moved = [row for row in rows if row.after != row.before]
    if not moved:
        return None
    change = actor.record(at=at, reason=reason, reference=reference)
    redated = {(r.item_id, r.lot): r for r in rows if r.stored and r.redated}.values()
    insert_rows(
        Redating,
        ["change_id", "item_id", "lot", "old", "new"],
        ((change.pk, r.item_id, r.lot, day(r.old_expiry), day(r.expires_on)) for r in redated),
    )
    shared = {
        "change_id": change.pk,
        "action": Action.COUNT.value,
        "at": when,
        "user_id": change.user_id,
        "reference_key": lookup_key(reference) or None,
        "hold_quantity": 0,
    }
    same = tuple(shared.values())
    insert_rows(
        Movement,
        ["item_id", "location_id", "lot", "lot_key", "quantity", "after", *shared],
        (
            (
                r.item_id,
                r.location_id,
                r.lot,
                _key(r.lot) or None,
                r.after - r.before,
                r.after,
                *same,
            )
            for r in moved
        ),
    )
    with connection.cursor() as cursor:
        for part in chunks(sorted({row.item_id for row in moved}), _ITEMS_AT_ONCE):
            cursor.execute(_ADD_TO_TOTALS, [change.pk, part[0], part[-1]])
    return change


_key = lru_cache(maxsize=4096)(lookup_key)


def _changed_rows(counts: Iterable[Count]) -> Iterator[_Row]:
    by_item: dict[int, list[Count]] = defaultdict(list)
    for count in counts:
        by_item[count.item_id].append(count)
    field: Any = Balance._meta.get_field("quantity")

    @cache
    def stored(quantity: Decimal) -> int:
        checked = read_quantity("quantity", quantity, allow_zero=True)
        return field.get_db_prep_value(checked, connection)

    balances = Balance.objects.annotate(raw=ExpressionWrapper(F("quantity"), BigIntegerField()))
    for ids in chunks(sorted(by_item)):
        # Item, then lot, then location.
        stock: dict[int, dict[str, dict[int, _Row]]] = {pk: defaultdict(dict) for pk in ids}
        existing = balances.filter(item__in=ids)
        for pk, place, lot, day, raw in existing.values_list(
            "item_id", "location_id", "lot", "expires_on", "raw"
        ):
            stock[pk][_key(lot)][place] = _Row(
                pk, place, lot, day, raw, raw, stored=True, old_expiry=day
            )
        for pk, lots in stock.items():
            for count in by_item.pop(pk):
                lot = (lot_name(count.lot) or "") if count.lot else ""
                row = _find_row(lots[_key(lot)], count, lot)
                if count.quantity is not None:
                    row.after = stored(count.quantity)
            rows = [row for places in lots.values() for row in places.values()]
            if sum(row.after for row in rows) > stored(MAX_QUANTITY):
                check_room(Item.objects.get(pk=pk), MAX_QUANTITY + 1)
            yield from (row for row in rows if row.redated or row.after != row.before)


def _find_row(places: dict[int, _Row], count: Count, lot: str) -> _Row:
    """The row of a count among those of its lot, which all share a spelling and an expiry date."""
    row = places.get(count.location_id)
    if row is None:
        sibling = next(iter(places.values()), None)
        lot, expires_on = (sibling.lot, sibling.expires_on) if sibling else (lot, count.expires_on)
        row = _Row(count.item_id, count.location_id, lot, expires_on, 0, 0)
        places[count.location_id] = row
    if count.expires_on and not lot:
        raise refusal("lot", _("Stock without a lot has no expiry date. Give its lot as well."))
    if count.expires_on and count.expires_on != row.expires_on:
        for each in places.values():
            each.expires_on, each.redated = count.expires_on, True
    return row
