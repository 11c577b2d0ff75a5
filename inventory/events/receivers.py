"""Turning the ledger's writes into events, inside their transaction.

Beside its public fields, a row may have `item_id`, and `places`: the ids of the locations whose
users it concerns. None among them stands for everyone. `reading` uses these and removes them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from typing import Any

from django.db import connection
from django.dispatch import receiver

from inventory.chunks import chunks
from inventory.events.outbox import add_rows
from inventory.events.subscriptions import announce
from inventory.ledger.history import Edited
from inventory.ledger.signals import edits_recorded, stock_written, totals_restated
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Balance, Change, Edit, EventType, Hold, Item
from inventory.models.quantity import PLACES

Row = dict[str, Any]
Places = dict[int, set[int | None]]

_SKUS = {"sku", "previous_sku"}
_ONE = 10**PLACES
_TOTALS = "SELECT id, sku, on_hand, sellable - reserved, needs_reorder FROM inventory_item"


@receiver(edits_recorded)
def record_edits(change: Change, edits: list[Edited], **kwargs: Any) -> None:
    if not edits:
        return
    of_items = [edit for edit in edits if edit.subject == Edit.Subject.ITEM]
    items = _item_rows(of_items)
    add_rows(EventType.ITEM_CHANGED, "items", items, change.pk)
    # So that a copy which is kept by SKU needs nothing but these events.
    renamed = [edit.item_id for edit in of_items if edit.field == "sku" and edit.item_id]
    figures = (_stock_row(*totals[:4]) for totals in _totals(renamed))
    add_rows(EventType.STOCK_CHANGED, "items", figures, change.pk)
    # A location's contents show its items' names, and an item its locations' codes.
    if any(edit.subject == Edit.Subject.LOCATION for edit in edits):
        announce(None, None)
    elif items:
        announce([row[key] for row in items for key in row.keys() & _SKUS], None)
    for type, blocked in ((EventType.LOT_BLOCKED, True), (EventType.LOT_UNBLOCKED, False)):
        lots = (e for e in edits if e.subject == Edit.Subject.LOT and e.new == blocked)
        add_rows(type, "lots", ({"sku": e.label, "lot": e.lot} for e in lots), change.pk)
    # An undo has locked its items, so `record_stock` knows whether they were low.
    if change.undoes_id or not (was_low := _low_before_edits(of_items)):
        return
    if change.kind == Change.Kind.STOCK:
        # An import, whose counts are still to come. `record_totals` judges the two together.
        vars(change)["was_low"] = was_low
    else:
        _record_low((pk for pk, was in was_low.items() if not was), {}, change.pk)


@receiver(stock_written)
def record_stock(change: Change, work: StockUnitOfWork, **kwargs: Any) -> None:
    """It works from what the ledger has in memory, since every movement comes this way."""
    if not work.items:
        return
    places: Places = defaultdict(set)
    expired: list[Balance] = []
    for pk, stock in work.stock.items():
        expired += stock.newly_expired
        if stock.changed:
            places[pk].update(balance.location_id for balance in stock.changed.values())
    holds = list(work.touched_holds.values())
    for hold, before in holds:
        if hold.kind == Hold.Kind.RESERVED:
            places[hold.item_id].update([hold.location_id, *before])
    for pk, ids in places.items():
        # What a site has available depends on how much of such a reservation other sites cover.
        if any(not hold.location_id for hold in work.stock[pk].open_holds(Hold.Kind.RESERVED)):
            ids.add(None)
    items = (work.items[pk] for pk in places)
    rows = (_stock_row(i.pk, i.sku, i.on_hand, i.available, places[i.pk]) for i in items)
    add_rows(EventType.STOCK_CHANGED, "items", rows, change.pk)
    add_rows(EventType.HOLD_CHANGED, "holds", (_hold_row(*each) for each in holds), change.pk)
    add_rows(EventType.LOT_EXPIRED, "lots", _lot_rows(expired), None)
    # `needs_reorder` is still as it was read, under the lock.
    fell = (item for item in work.items.values() if not item.needs_reorder and _is_low(item))
    add_rows(EventType.STOCK_LOW, "items", (_low_row(item, places) for item in fell), change.pk)
    locations = {row.location for stock in work.stock.values() for row in stock.changed.values()}
    announce([item.sku for item in work.items.values()], locations)


@receiver(totals_restated)
def record_totals(
    change: Change | None,
    item_ids: list[int],
    places: Iterable[tuple[int, int]] | None,
    were_low: set[int],
    expired_ids: list[int],
    **kwargs: Any,
) -> None:
    balances = Balance.objects.select_related("item").order_by("pk")
    expired = [balance for ids in chunks(expired_ids) for balance in balances.filter(pk__in=ids)]
    by_item: Places = defaultdict(set)
    if places is not None and item_ids:
        unplaced = Hold.objects.filter(
            status=Hold.Status.OPEN, kind=Hold.Kind.RESERVED, location=None
        ).values_list("item_id", "location_id")
        for pairs in (places, unplaced, [(each.item_id, each.location_id) for each in expired]):
            for pk, place in pairs:
                by_item[pk].add(place)
    was_low = vars(change).pop("was_low", {}) if change else {}
    fell = {pk for pk, was in was_low.items() if not was}
    rows = []
    for pk, sku, on_hand, available, is_low in _totals(item_ids):
        rows.append(_stock_row(pk, sku, on_hand, available, by_item.get(pk)))
        if is_low and not was_low.get(pk, pk in were_low):
            fell.add(pk)
    change_id = change.pk if change else None
    add_rows(EventType.STOCK_CHANGED, "items", rows, change_id)
    add_rows(EventType.LOT_EXPIRED, "lots", _lot_rows(expired), None)
    _record_low(fell, by_item, change_id)
    if rows:
        announce([row["sku"] for row in rows], None)


def _totals(item_ids: list[int]) -> Iterator[tuple[Any, ...]]:
    """In plain SQL, since the ORM's conversions would be most of what events add to an import."""
    for ids in chunks(item_ids, 10_000):
        with connection.cursor() as cursor:
            cursor.execute(f"{_TOTALS} WHERE id IN ({', '.join(['%s'] * len(ids))})", ids)
            rows = cursor.fetchall()
        for pk, sku, on_hand, available, is_low in rows:
            yield pk, sku, _number(on_hand), _number(available), is_low


def _number(stored: int) -> float:
    return stored / _ONE if stored % _ONE else stored // _ONE


def _stock_row(pk: int, sku: str, on_hand: Any, available: Any, places: Any = None) -> Row:
    figures = {"sku": sku, "on_hand": on_hand, "available": available}
    return figures | {"item_id": pk, "places": list(places or [None])}


def _is_low(item: Item) -> bool:
    point = item.reorder_point
    return item.active and point is not None and item.available + item.on_order <= point


def _low_row(item: Item, places: Places) -> Row:
    row = _stock_row(item.pk, item.sku, item.on_hand, item.available, places.get(item.pk))
    return row | {"on_order": item.on_order, "reorder_point": item.reorder_point}


def _record_low(were_not_low: Iterable[int], places: Places, change_id: int | None) -> None:
    low = Item.objects.filter(needs_reorder=True).order_by("pk")
    items = (item for ids in chunks(sorted(were_not_low)) for item in low.filter(pk__in=ids))
    add_rows(EventType.STOCK_LOW, "items", (_low_row(item, places) for item in items), change_id)


def _low_before_edits(edits: list[Edited]) -> dict[int, bool]:
    """Whether each item whose reorder point or `active` was edited was low before that."""
    old: dict[Any, Row] = defaultdict(dict)
    for edit in edits:
        if edit.field == "active":
            old[edit.item_id]["active"] = edit.old
        elif edit.field == "reorder_point":
            old[edit.item_id]["reorder_point"] = None if edit.old is None else Decimal(edit.old)
    items = Item.objects.only("active", "reorder_point", "sellable", "reserved", "on_order")
    was_low = {}
    for ids in chunks(old):
        for item in items.filter(pk__in=ids):
            vars(item).update(old[item.pk])
            was_low[item.pk] = _is_low(item)
    return was_low


def _item_rows(edits: list[Edited]) -> Collection[Row]:
    """The names of the fields, not their values: the item's own route has those."""
    rows: dict[int | None, Row] = {}
    for edit in edits:
        if edit.field in (Edit.CREATED, Edit.DELETED):
            rows[edit.item_id] = {"sku": edit.label, "action": edit.field}
            continue
        row = rows.setdefault(edit.item_id, {"sku": edit.label, "action": "updated"})
        row.setdefault("fields", []).append(edit.field)
        if edit.field == "sku":
            row.update(sku=edit.new, previous_sku=edit.old)
    return rows.values()


def _hold_row(hold: Hold, places_before: list[int | None]) -> Row:
    names = ("kind", "status", "quantity", "fulfilled", "reference", "due_on")
    fields = {name: getattr(hold, name) for name in names}
    places = list({hold.location_id, *places_before})
    return {"hold_id": hold.pk, "sku": hold.item.sku, **fields, "places": places}


def _lot_rows(balances: Iterable[Balance]) -> Iterable[Row]:
    rows: dict[tuple[int, str], Row] = {}
    for each in balances:
        if each.counted_expired and each.quantity:
            row: Row = {"sku": each.item.sku, "lot": each.lot, "expires_on": each.expires_on}
            row = rows.setdefault((each.item_id, each.lot), row)
            row.setdefault("places", []).append(each.location_id)
    return rows.values()
