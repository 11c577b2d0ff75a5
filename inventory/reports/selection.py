"""What a report is asked for, and what it selects before it is paged."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal, localcontext
from functools import cached_property
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from inventory.access import Scope
from inventory.ledger import Actor
from inventory.models import Action, Change, Item, Location, Movement, QuantityField, lookup_key

Row = dict[str, Any]

ZERO = Value(Decimal(0), QuantityField())
UNROUNDED = Context(prec=60)


@dataclass(frozen=True)
class Filters:
    user_scope: Scope
    item: Item | None = None
    location: Location | None = None
    # Every stored spelling of the name that was asked for.
    supplier: list[str] | None = None
    category: list[str] | None = None
    reference: str | None = None
    party: str | None = None
    lot: str | None = None
    user: Any = None
    #: Only what this actor's connection did.
    mine: Actor | None = None
    within_days: int | None = None
    since: date | None = None
    until: date | None = None
    as_of: date | None = None
    group_by: str = "item"
    sort: str | None = None

    @cached_property
    def scope(self) -> Scope:
        """What the user may see, narrowed to `location` if there is one."""
        return self.user_scope.at(self.location) if self.location else self.user_scope

    def items(self, prefix: str = "") -> Q:
        """The conditions on an item; empty when there are none."""
        lookups = {"pk": self.item and self.item.pk}
        names = {"supplier__in": self.supplier, "category__in": self.category}
        return Q(*((prefix + k, v) for k, v in (lookups | names).items() if v is not None))

    def chosen_items(self) -> QuerySet[Item]:
        return Item.objects.filter(self.items())

    def stock(self) -> Q:
        """The conditions on a balance or movement."""
        return self.items("item__") & self.scope.where()

    def parties(self) -> Q:
        """The condition on a movement's or hold's customer or supplier."""
        return Q(party_key=lookup_key(self.party)) if self.party else Q()

    @property
    def when(self) -> str:
        """For a note."""
        return f" at the end of {self.as_of}" if self.as_of else ""

    def first_day(self, default_days: int) -> date:
        return self.since or (self.until or timezone.localdate()) - self._span(default_days)

    def last_day(self, default_days: int) -> date:
        return self.until or timezone.localdate() + self._span(default_days)

    def _span(self, default_days: int) -> timedelta:
        return timedelta(default_days if self.within_days is None else self.within_days)


@dataclass(frozen=True)
class Selection:
    records: QuerySet[Any, Any] | list[Any]
    """A queryset is ordered by columns that it selects, that are non-null and unique together."""
    row: Callable[[Any], Row]
    totals: dict[str, Any]
    """With `count`, the number of records."""
    note: str
    details: dict[str, Any] = field(default_factory=dict)


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_default_timezone())


def end_of(day: date) -> datetime:
    """Midnight at the end of the day."""
    return start_of(day + timedelta(1))


def of_item(*fields: str) -> dict[str, F]:
    """Arguments for `values()` that give a related item's fields their own names."""
    return {name: F(f"item__{name}") for name in ("sku", "name", "unit", *fields)}


def named(record: Row, *fields: str) -> Row:
    """The SKU, name and unit that begin an item's row, then `fields`."""
    return {name: record[name] for name in ("sku", "name", "unit", *fields)}


def if_set(**values: Any) -> Row:
    """The values that are not empty, false or 0. Most rows have none of them."""
    return {name: value for name, value in values.items() if value}


def exact_sum(amounts: Iterable[Decimal | None]) -> Decimal:
    """An amount that is not known adds nothing."""
    with localcontext(UNROUNDED):
        return sum(filter(None, amounts), Decimal(0))


def cost_of(quantity: Decimal, unit_cost: Decimal | None) -> Decimal | None:
    return None if unit_cost is None else UNROUNDED.multiply(quantity, unit_cost)


def not_undone(*actions: str) -> QuerySet[Movement]:
    """The movements of these actions that still stand."""
    undone = Change.log.filter(undoes=OuterRef("change"))
    return Movement.objects.filter(~Exists(undone), action__in=actions)


def with_undos(*actions: str) -> QuerySet[Movement]:
    """The movements of these actions, and their undos. Their sum for any period fits the books.

    An undo has its original's day, unless that was closed. Then each counts in its own month.
    """
    original = Movement.objects.filter(pk=OuterRef("origin"), action__in=actions)
    movements = Movement.objects.filter(action__in=[*actions, Action.UNDO])
    return movements.filter(~Q(action=Action.UNDO) | Exists(original))


def sum_for_item(rows: QuerySet[Any], item: str = "pk") -> Coalesce:
    """A subquery: the total quantity of the `rows` of the outer query's item."""
    total = rows.filter(item=OuterRef(item)).values("item").annotate(total=Sum("quantity"))
    return Coalesce(Subquery(total.values("total")), ZERO)
