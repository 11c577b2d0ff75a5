"""What a report is asked for, and what it selects before it is paged."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from inventory.models import Item, Location

Row = dict[str, Any]

_UNROUNDED = Context(prec=60)


@dataclass(frozen=True)
class Filters:
    item: Item | None = None
    location: Location | None = None
    # Every stored spelling of the name that was asked for.
    supplier: list[str] | None = None
    category: list[str] | None = None
    reference: str | None = None
    within_days: int | None = None
    since: date | None = None
    until: date | None = None
    as_of: date | None = None

    def items(self, prefix: str = "") -> Q:
        """The conditions on an item; empty when there are none."""
        lookups = {"pk": self.item and self.item.pk}
        names = {"supplier__in": self.supplier, "category__in": self.category}
        return Q(*((prefix + k, v) for k, v in (lookups | names).items() if v is not None))

    def stock(self) -> Q:
        """The conditions on a balance or movement."""
        return self.items("item__") & (Q(location=self.location) if self.location else Q())

    def first_day(self, default_days: int) -> date:
        return self.since or (self.until or timezone.localdate()) - self._span(default_days)

    def last_day(self, default_days: int) -> date:
        return self.until or timezone.localdate() + self._span(default_days)

    def _span(self, default_days: int) -> timedelta:
        return timedelta(default_days if self.within_days is None else self.within_days)


@dataclass(frozen=True)
class Selection:
    records: QuerySet[Any, Any]
    """Ordered by columns that it selects, that are never null and that together are unique."""
    row: Callable[[Row], Row]
    totals: dict[str, Any]
    """With `count`, the number of records."""
    note: str


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_default_timezone())


def end_of(day: date) -> datetime:
    """Midnight at the end of the day."""
    return start_of(day + timedelta(1))


def of_item(*fields: str) -> dict[str, F]:
    """Arguments for `values()` that give a related item's fields their own names."""
    return {field: F(f"item__{field}") for field in ("sku", "name", "unit", *fields)}


def named(record: Row, *fields: str) -> Row:
    """The SKU, name and unit that begin an item's row, then `fields`."""
    return {field: record[field] for field in ("sku", "name", "unit", *fields)}


def cost_of(quantity: Decimal, unit_cost: Decimal | None) -> Decimal | None:
    return None if unit_cost is None else _UNROUNDED.multiply(quantity, unit_cost)
