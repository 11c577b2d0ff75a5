"""Recording a whole file of counts and edits as one change, in time linear in its rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import BigIntegerField, ExpressionWrapper, F
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.ledger.books import checkpoints
from inventory.ledger.errors import listing, read_quantity, refusal
from inventory.ledger.history import Actor, as_json, differences, edits_of
from inventory.ledger.holds import hold_values, set_hold
from inventory.ledger.stock.backdating import below_zero
from inventory.ledger.stock.lines import lot_name
from inventory.ledger.storage import periods
from inventory.ledger.storage.locks import lock_all
from inventory.ledger.storage.sql import insert_rows
from inventory.ledger.storage.statistics import refresh_statistics
from inventory.ledger.storage.timeline import Moment, Past, Timeline, moment_of
from inventory.ledger.storage.totals import restate_totals
from inventory.ledger.storage.unit_of_work import StockUnitOfWork, check_room
from inventory.models import (
    MAX_QUANTITY,
    Action,
    Balance,
    Change,
    Edit,
    Hold,
    Item,
    Location,
    Movement,
    day_of,
    lookup_key,
)
from inventory.models.history import Redating
from inventory.models.quantity import PLACES, from_scaled

_UPSERT = """
    ON CONFLICT (item_id, location_id, lot) DO UPDATE
    SET quantity = excluded.quantity, expires_on = excluded.expires_on, moved_at = excluded.moved_at
"""


class Count(NamedTuple):
    item_id: int
    location_id: int
    lot: str = ""
    expires_on: date | None = None
    quantity: Decimal | None = None  # None leaves it, and sets only the expiry date.


class ItemEdit(NamedTuple):
    item_id: int
    sku: str
    field: str
    old: Any
    new: Any


class LocationEdit(NamedTuple):
    location_id: int
    code: str
    field: str
    old: Any
    new: Any


@dataclass(slots=True)
class _Row:
    """A balance, with its quantities as the database stores them."""

    item_id: int
    location_id: int
    lot: str
    expires_on: date | None
    before: int
    after: int
    blocked: bool = False
    redated: bool = False
    stored: bool = False
    old_expiry: date | None = None
    #: What the count found more than the books had. Without `later_count`, after minus before.
    difference: int = 0
    later_count: Past | None = None


def record_counts(
    counts: Iterable[Count],
    actor: Actor,
    *,
    reason: str = "",
    reference: str = "",
    occurred_on: date | None = None,
    counted_at: datetime | None = None,
    at: datetime | None = None,
) -> Change | None:
    """Set balances, with a movement only where the figure differs; None if none does."""
    change = record_import(
        counts,
        (),
        actor,
        reason=reason,
        reference=reference,
        occurred_on=occurred_on,
        counted_at=counted_at,
        at=at,
    )
    return change if change and change.kind == Change.Kind.STOCK else None


@transaction.atomic
def record_import(
    counts: Iterable[Count],
    edits: Iterable[ItemEdit | LocationEdit],
    actor: Actor,
    *,
    expected: Sequence[Hold] = (),
    reason: str = "",
    reference: str = "",
    occurred_on: date | None = None,
    counted_at: datetime | None = None,
    at: datetime | None = None,
) -> Change | None:
    """One change for all that an import does; None if it does nothing.

    It sets the balances, and adds the unsaved holds in `expected` as expected deliveries. The
    `edits` it only records: the caller has written them. A date or time is that of the counts.
    """
    lock_all()
    at, scope = at or timezone.now(), Scope(actor.user)
    periods.check_date(occurred_on, counted_at)
    moment = moment_of(occurred_on, counted_at) if occurred_on or counted_at else None
    day = moment.day if moment else day_of(at)
    periods.check_open("at", day)
    rows = list(_changed_rows(counts, moment))
    _check_in_scope([*rows, *expected], scope)
    moved = [row for row in rows if row.difference]
    work = _expect(expected, scope, actor)
    recorded = chain(map(_edit_row, edits), work.edits)
    first = next(recorded, None)
    if first is None and not rows:
        return None
    change = actor.record(
        kind=Change.Kind.STOCK if moved else first.subject if first else Change.Kind.ITEM,
        at=at,
        occurred_on=day if moved else None,
        reason=reason,
        reference=reference,
        edits=chain([first], recorded) if first else (),
    )
    work.write(change)
    _write_balances(rows, change)
    _write_movements(moved, change, counted_at)
    transaction.on_commit(refresh_statistics, robust=True)
    checkpoints.drop({row.item_id: day for row in moved})
    places = ((row.item_id, row.location_id) for row in rows)
    restate_totals({row.item_id for row in rows}, change, places)
    return change


def _check_in_scope(rows: list[Any], scope: Scope) -> None:
    if not scope.limited:
        return
    # A new expiry date rightly reaches the lot's balances at other sites.
    touched = {r.location_id for r in rows if isinstance(r, Hold) or r.difference}
    if touched - {None, *scope.locations().values_list("pk", flat=True)}:
        message = _("This has stock outside your sites. Keep to: %(choices)s.")
        raise refusal("location", message, choices=listing(scope.sites))


def _edit_row(edit: ItemEdit | LocationEdit) -> Edit:
    pk, label, field, old, new = edit
    subject = Edit.Subject.ITEM if isinstance(edit, ItemEdit) else Edit.Subject.LOCATION
    about = {"subject": subject, f"{subject}_id": pk, "label": label}
    return Edit(**about, field=field, old=as_json(old), new=as_json(new))


def _expect(holds: Sequence[Hold], scope: Scope, actor: Actor) -> StockUnitOfWork:
    work = StockUnitOfWork((hold.item_id for hold in holds), scope)
    for hold in holds:
        hold.kind, hold.user = Hold.Kind.EXPECTED, actor.user
        work.stock[hold.item_id].add_hold(hold)
        set_hold(work, hold, {"quantity": read_quantity("quantity", hold.quantity)}, False)
    for hold in Hold.objects.bulk_create(holds, batch_size=1000):
        work.edits += edits_of(hold, differences({}, hold_values(hold)), created=True)
    return work


def _write_balances(rows: list[_Row], change: Change) -> None:
    when = connection.ops.adapt_datetimefield_value(change.at)
    day = connection.ops.adapt_datefield_value
    insert_rows(
        Balance,
        ["item_id", "location_id", "lot", "expires_on", "quantity", "moved_at", "blocked"],
        (
            (r.item_id, r.location_id, r.lot, day(r.expires_on), r.after, when, r.blocked)
            for r in rows
        ),
        _UPSERT,
    )
    redated = {(r.item_id, r.lot): r for r in rows if r.stored and r.redated}.values()
    insert_rows(
        Redating,
        ["change_id", "item_id", "lot", "old", "new"],
        ((change.pk, r.item_id, r.lot, day(r.old_expiry), day(r.expires_on)) for r in redated),
    )


def _write_movements(moved: list[_Row], change: Change, counted_at: datetime | None) -> None:
    units: dict[int, str] = {}
    for ids in chunks({row.item_id for row in moved}):
        units.update(Item.objects.filter(pk__in=ids).values_list("pk", "unit"))
    shared = {
        "change_id": change.pk,
        "action": Action.COUNT.value,
        "at": connection.ops.adapt_datetimefield_value(change.at),
        "user_id": change.user_id,
        "reference_key": lookup_key(change.reference) or None,
        "hold_quantity": 0,
    }
    same, as_day = tuple(shared.values()), cache(connection.ops.adapt_datefield_value)
    counted = as_day(change.occurred_on), connection.ops.adapt_datetimefield_value(counted_at), None

    def movements(row: _Row) -> Iterator[tuple[Any, ...]]:
        steps: list[tuple[int, Any]] = [(row.difference, counted)]
        if count := row.later_count:
            # What adds comes first, so that the balance is never below zero between the two.
            restated = as_day(count.moment.day), None, count.id
            steps.insert(row.difference > 0, (-row.difference, restated))
        where = row.item_id, units[row.item_id], row.location_id, row.lot, _key(row.lot) or None
        after = row.before
        for quantity, dated in steps:
            after += quantity
            yield *where, quantity, after, *dated, *same

    columns = ["item_id", "item_unit", "location_id", "lot", "lot_key", "quantity", "after"]
    columns += ["occurred_on", "counted_at", "origin_id", *shared]
    insert_rows(Movement, columns, chain.from_iterable(map(movements, moved)))


_key = lru_cache(maxsize=4096)(lookup_key)


def _changed_rows(counts: Iterable[Count], moment: Moment | None) -> Iterator[_Row]:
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
        for pk, place, lot, day, raw, blocked in existing.values_list(
            "item_id", "location_id", "lot", "expires_on", "raw", "blocked"
        ):
            stock[pk][_key(lot)][place] = _Row(
                pk, place, lot, day, raw, raw, blocked, stored=True, old_expiry=day
            )
        timeline = Timeline(ids, moment.day) if moment else None
        for pk, lots in stock.items():
            for count in by_item.pop(pk):
                lot = (lot_name(count.lot) or "") if count.lot else ""
                row = _find_row(lots[_key(lot)], count, lot)
                if count.quantity is not None:
                    row.after = stored(count.quantity)
                    row.difference = row.after - row.before
                    if timeline and moment:
                        _date_back(row, timeline, moment)
            rows = [row for places in lots.values() for row in places.values()]
            if sum(row.after for row in rows) > stored(MAX_QUANTITY):
                check_room(Item.objects.get(pk=pk), MAX_QUANTITY + 1)
            yield from (row for row in rows if row.redated or row.difference)


def _date_back(row: _Row, timeline: Timeline, moment: Moment) -> None:
    """Keep what has moved since the count on top of it. A later count stands."""
    place = row.item_id, row.location_id, row.lot
    row.difference += int(timeline.since(place, moment).scaleb(PLACES))
    row.later_count = timeline.next_count(place, moment)
    row.after = row.before if row.later_count else row.before + row.difference
    if row.difference < 0 and (lowest := timeline.lowest(place, from_scaled(row.before), moment)):
        end, day = lowest[0] + from_scaled(row.difference), lowest[1]
        if end < 0:
            item, location = Item.objects.get(pk=place[0]), Location.objects.get(pk=place[1])
            raise below_zero("occurred_on", item.sku, location, day, end)


def _find_row(places: dict[int, _Row], count: Count, lot: str) -> _Row:
    """The row of a count among those of its lot, which all share a spelling, date and block."""
    row = places.get(count.location_id)
    if row is None:
        sibling = next(iter(places.values()), None)
        lot, expires_on = (sibling.lot, sibling.expires_on) if sibling else (lot, count.expires_on)
        row = _Row(
            count.item_id,
            count.location_id,
            lot,
            expires_on,
            0,
            0,
            bool(sibling and sibling.blocked),
        )
        places[count.location_id] = row
    if count.expires_on and not lot:
        raise refusal("lot", _("Stock without a lot has no expiry date. Give its lot as well."))
    if count.expires_on and count.expires_on != row.expires_on:
        for each in places.values():
            each.expires_on, each.redated = count.expires_on, True
    return row
