"""What stock and movements are worth on a day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.costing import VALUE_PLACES, share, split
from inventory.ledger.books.costs import cost_histories, cost_in
from inventory.ledger.books.loading import (
    Books,
    Snapshot,
    replayed_values,
    snapshots,
    stored_values,
)
from inventory.ledger.storage import periods
from inventory.models import Action, Balance, Item, Location, Movement, below
from inventory.models.locations import is_inside
from inventory.models.quantity import PLACES, from_scaled

EXACT = Context(prec=60)
_ITEMS_AT_ONCE = 1800  # Bounds the memory that a report takes.
_PLAIN = {
    *(Action.RECEIVE, Action.ISSUE, Action.DISCARD, Action.TRANSFER, Action.COUNT),
    *(Action.BLOCK, Action.UNBLOCK),
}


class Named(NamedTuple):
    pk: int
    sku: str
    name: str
    unit: str
    category: str
    sku_key: str
    supplier: str


@dataclass(frozen=True)
class Stock:
    item_id: int
    sku: str
    name: str
    unit: str
    category: str
    quantity: Decimal
    value: Decimal | None
    unit_cost: Decimal | None
    #: Whether any of it has no known cost.
    uncosted: bool
    #: Quantities by location id and lot.
    balances: dict[tuple[int, str], Decimal]


class Selection:
    """The items and locations that a report is about."""

    def __init__(
        self, items: QuerySet[Item] | None, scope: Scope | None, location: Location | None
    ) -> None:
        periods.check_method()
        scope = scope or Scope()
        places = scope.locations()
        balances = Balance.objects.filter(scope.where_joined(), item=OuterRef("pk"))
        if location:
            places = places.filter(below(location, "pk"))
            balances = balances.filter(is_inside([location], "location__"))
        everywhere = not location and not scope.limited
        self._places = None if everywhere else set(places.values_list("pk", flat=True))
        # A balance stays when it reaches zero, so these are the items that ever moved there.
        rows = (Item.objects.all() if items is None else items).filter(Exists(balances))
        self.items = {row[0]: Named(*row) for row in rows.order_by().values_list(*Named._fields)}

    def covers(self, location_id: int) -> bool:
        return self._places is None or location_id in self._places

    def books(self, start: date, until: date) -> Iterator[Books]:
        """A part of the items at a time, each replayed through `start`."""
        for ids in chunks(sorted(self.items), _ITEMS_AT_ONCE):
            books = Books(ids, start, until)
            books.run_through(start)
            yield books

    def by_location(self, books: Books | Snapshot, item_id: int) -> Iterator[tuple[int, int, int]]:
        """Each location with its quantity, and its share of the item's value by that quantity."""
        held: dict[int, int] = defaultdict(int)
        for (location, _lot), quantity in sorted(books.balances[item_id].items()):
            held[location] += quantity
        values = split(books.pools[item_id].value, (max(each, 0) for each in held.values()))
        for (location, quantity), value in zip(held.items(), values, strict=True):
            if self.covers(location):
                yield location, quantity, value

    def held(self, books: Books | Snapshot, item_id: int) -> tuple[int, int]:
        """An item's quantity and value in these locations."""
        if self._places is None:
            return books.pools[item_id].quantity, books.pools[item_id].value
        parts = list(self.by_location(books, item_id))
        return sum(part[1] for part in parts), sum(part[2] for part in parts)


def stock_on(
    day: date,
    *,
    items: QuerySet[Item] | None = None,
    scope: Scope | None = None,
    location: Location | None = None,
) -> list[Stock]:
    """The items in stock at the end of a day, by SKU."""
    selection, found = Selection(items, scope, location), {}
    for books in selection.books(day, day):
        for pk in books.items:
            quantity, value = selection.held(books, pk)
            if quantity <= 0:
                continue
            pool, item = books.pools[pk], selection.items[pk]
            unit_cost = share(value, 10**PLACES, quantity)
            found[item.sku_key] = Stock(
                *item[:5],
                from_scaled(quantity),
                as_money(value if pool.known else None),
                as_money(unit_cost if pool.known else None),
                pool.uncosted,
                {
                    key: from_scaled(each)
                    for key, each in books.balances[pk].items()
                    if selection.covers(key[0])
                },
            )
    return [found[key] for key in sorted(found)]


def value_by_month(months: int = 12, *, scope: Scope | None = None) -> list[tuple[date, Decimal]]:
    """Each month's first day with the value at its end, oldest first. The last is today's."""
    selection, days = Selection(None, scope, None), [periods.today()]
    while len(days) < months:
        days.append(periods.end_of_month_before(days[-1]))
    days.reverse()
    totals = dict.fromkeys(days, 0)
    for ids in chunks(sorted(selection.items)):
        for day, stock in zip(days, snapshots(ids, days), strict=True):
            totals[day] += sum(selection.held(stock, pk)[1] for pk in ids)
    return [(day.replace(day=1), as_money(total)) for day, total in totals.items()]


def set_values(movements: Iterable[Movement]) -> None:
    """Set `value` on stored movements."""
    movements = list(movements)
    plain = list(filter(is_plain, movements))
    histories = cost_histories({each.item_id for each in plain})
    for movement in plain:
        set_plain_value(movement, cost_in(histories[movement.item_id], movement.occurred_on))
    movements = [each for each in movements if not is_plain(each)]
    keys = [(each.pk, each.item_id, each.occurred_on) for each in movements]
    last_month = periods.end_of_month_before(periods.today())
    values = stored_values(key for key in keys if key[2] <= last_month)
    if rest := [key for key in keys if key[0] not in values]:
        values |= replayed_values(rest)
    for movement in movements:
        movement.value = as_money(values[movement.pk])


def is_plain(movement: Movement) -> bool:
    """Whether it is worth its quantity times a cost, whatever came before. That takes no replay."""
    return periods.method() == "standard" and movement.action in _PLAIN


def set_plain_value(movement: Movement, standard_cost: Decimal | None) -> None:
    paid = movement.unit_cost
    movement.value = value_of(movement.quantity, standard_cost if paid is None else paid)


def as_money(value: int | None) -> Any:
    return None if value is None else from_scaled(value, VALUE_PLACES)


def value_of(quantity: Decimal, unit_cost: Decimal | None) -> Decimal | None:
    if not quantity:
        return Decimal(0)
    return None if unit_cost is None else EXACT.multiply(quantity, unit_cost)
