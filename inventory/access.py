"""What a user may see of the stock: their sites, whether they see costs, and their item totals.

    scope = scope_of(user)
    scope.movements().filter(item=item)
    scope.items().get(sku="BOLT").available

Item totals are stored for all sites, as of the item's last write. A scope recomputes them from the
balances where that is not the answer: for a user with sites, and for lots that expired since.
"""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db import connection
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, Value, When
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from inventory.chunks import chunks
from inventory.models import (
    Balance,
    Change,
    Edit,
    Hold,
    Item,
    Location,
    Movement,
    QuantityField,
    for_sale,
)
from inventory.models.locations import inside, is_inside

# The second half finds rows only after the clock or the time zone was set back.
_OUTDATED = """
    SELECT item_id FROM inventory_balance
    WHERE quantity > 0 AND counted_expired = false AND expires_on < %s
    UNION ALL SELECT item_id FROM inventory_balance
    WHERE quantity > 0 AND counted_expired = true AND expires_on >= %s"""
_ZERO = Value(Decimal(0), QuantityField())


class Scope:
    """Build one for each request: it remembers the user's sites and the date."""

    def __init__(self, user: Any = None) -> None:
        self.user = user

    @cached_property
    def sites(self) -> list[Location]:
        """Empty for a user who sees every site."""
        if self.user is None:
            return []
        # Plain SQL, because most requests run this and it nearly always finds nothing.
        sql = "SELECT location_id FROM inventory_usersite WHERE user_id = %s"
        with connection.cursor() as cursor:
            cursor.execute(sql, [self.user.pk])
            ids = [pk for (pk,) in cursor.fetchall()]
        return list(Location.objects.filter(pk__in=ids)) if ids else []

    def sites_given(self, user_has_sites: bool) -> list[Location]:
        """`sites`, without a query where the caller's own has shown that the user has none."""
        return self.sites if user_has_sites else vars(self).get("sites", [])

    @property
    def limited(self) -> bool:
        return bool(self.sites)

    @property
    def sees_cost(self) -> bool:
        return self.user is None or self.user.has_perm("inventory.view_cost")

    def covers(self, location: Location | None) -> bool:
        """None, the location of a hold that names none, is in every scope."""
        return not location or not self.sites or any(s.contains(location) for s in self.sites)

    def at(self, location: Location) -> "Scope":
        """The part of this scope that is in `location`."""
        narrower = Scope(self.user)
        if self.covers(location):
            narrower.sites = [location]
        else:
            narrower.sites = [site for site in self.sites if location.contains(site)]
            if not narrower.sites:
                raise ValueError(f"{location} is outside the user's sites.")
        return narrower

    def where(self, field: str = "location") -> Q:
        """The rows whose `field` is a location in scope."""
        return Q((f"{field}__in", inside(self.sites).values("pk"))) if self.limited else Q()

    def where_joined(self) -> Q:
        """`where()` for a subquery on each item's rows, where SQLite would try every bin."""
        return is_inside(self.sites, "location__") if self.limited else Q()

    def locations(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        return _all(Location, rows).filter(self.where("pk"))

    def balances(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        return _all(Balance, rows).filter(self.where())

    def movements(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        return _all(Movement, rows).filter(self.where())

    def holds(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        return _all(Hold, rows).filter(self._where_or_nowhere("location"))

    def edits(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        """Show their values with `shown_edit`."""
        rows = _all(Edit, rows).filter(
            self._where_or_nowhere("location"), self._where_or_nowhere("hold__location")
        )
        if self.limited:
            # A block names no location, but a lot that was never here is another site's affair.
            of_lot = Balance.objects.filter(item=OuterRef("item"), lot=OuterRef("lot"))
            was_here = Exists(of_lot.filter(self.where_joined()))
            rows = rows.filter(~Q(subject=Edit.Subject.LOT) | was_here | Q(change__user=self.user))
        return rows if self.sees_cost else rows.exclude(field="unit_cost")

    def shown_edit(self, edit: Edit) -> tuple[Any, Any]:
        """The old and new value, without a cost or another site that this user may not see."""
        old, new = (self._shown(edit.field, value) for value in (edit.old, edit.new))
        return old, new

    def changes(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        """Changes of every kind that have a movement or an edit in scope."""
        rows = _all(Change, rows)
        if not self.limited:
            return rows
        moved = Exists(self.movements().filter(change=OuterRef("pk")))
        edited = Exists(self.edits().filter(change=OuterRef("pk")))
        return rows.filter(moved | edited)

    def items(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        """Items with today's totals in this scope. In a query, each is `seen_` and its name."""
        rows = _all(Item, rows).annotate(
            **{f"seen_{name}": total for name, total in self._totals().items()}
        )
        needs_reorder: Any = F("needs_reorder")
        if not self.uses_stored_totals:
            position = F("seen_sellable") - F("seen_reserved") + F("seen_on_order")
            low = When(active=True, reorder_point__gte=position, then=True)
            needs_reorder = Case(low, default=False)
        return rows.annotate(
            seen_available=F("seen_sellable") - F("seen_reserved"),
            seen_needs_reorder=needs_reorder,
        )

    def to_reorder(self, rows: QuerySet[Any] | None = None) -> QuerySet[Any]:
        """The `items()` that are at or below their reorder point."""
        items = self.items(rows)
        if self.uses_stored_totals:
            return items.filter(needs_reorder=True)
        if self.limited:
            return items.filter(reorder_point__isnull=False, seen_needs_reorder=True)
        sql = f"SELECT id FROM inventory_item WHERE needs_reorder UNION ALL {_OUTDATED}"
        return items.filter(pk__in=RawSQL(sql, _today_twice()), seen_needs_reorder=True)

    def present(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """The items that ever had stock in scope, or have an open hold. Others' totals are 0."""
        held = Hold.objects.filter(status=Hold.Status.OPEN).order_by().values("item")
        return rows.filter(pk__in=self.balances().values("item").union(held, all=True))

    def refresh(self, item: Item) -> Item:
        """Give an item that was loaded some other way the totals of this scope."""
        self.refresh_all([item])
        return item

    def refresh_all(self, items: Iterable[Item]) -> None:
        if self.uses_stored_totals:
            return
        by_id = {item.pk: item for item in items}
        names = [f"seen_{name}" for name in (*Item.TOTALS, "needs_reorder")]
        for ids in chunks(by_id):
            for pk, *totals in self.items().filter(pk__in=ids).values_list("pk", *names):
                for name, total in zip(names, totals, strict=True):
                    setattr(by_id[pk], name, total)

    @cached_property
    def uses_stored_totals(self) -> bool:
        """Whether the totals stored on every item are right for this scope, today."""
        if self.limited:
            return False
        with connection.cursor() as cursor:
            cursor.execute(f"{_OUTDATED} LIMIT 1", _today_twice())
            return cursor.fetchone() is None

    def _totals(self) -> dict[str, Any]:
        totals: dict[str, Any] = {name: F(name) for name in Item.TOTALS}
        if self.uses_stored_totals:
            return totals
        stock = Balance.objects.filter(self.where_joined(), quantity__gt=0)
        today = timezone.localdate()
        usable = for_sale("location__") & Q(blocked=False) & ~Q(expires_on__lt=today)
        parts = {
            "on_hand": _sum(stock),
            "sellable": _sum(stock.filter(usable)),
            "expired": _sum(stock.filter(blocked=False, expires_on__lt=today)),
            "blocked": _sum(stock.filter(blocked=True)),
        }
        if not self.limited:
            for name in ("sellable", "expired"):
                recomputed = When(pk__in=outdated_items(), then=parts[name])
                totals[name] = Case(recomputed, default=F(name))
            return totals
        holds = Hold.objects.filter(status=Hold.Status.OPEN)
        reservations = holds.filter(kind=Hold.Kind.RESERVED)
        here = _sum(reservations.filter(self.where_joined()))
        # A reservation that names no location counts here as far as other sites cannot cover it.
        elsewhere = Balance.objects.exclude(self.where_joined()).filter(usable)
        here_or_nowhere = self.where_joined() | Q(location=None)
        placed_elsewhere = reservations.exclude(here_or_nowhere)
        spare = Greatest(_sum(elsewhere) - _sum(placed_elsewhere), _ZERO)
        unplaced = _sum(reservations.filter(location=None))
        return parts | {
            "reserved": _if_any("reserved", here + Greatest(unplaced - spare, _ZERO)),
            "on_order": _if_any(
                "on_order", _sum(holds.filter(here_or_nowhere, kind=Hold.Kind.EXPECTED))
            ),
        }

    def _where_or_nowhere(self, field: str) -> Q:
        return self.where(field) | Q((f"{field}__isnull", True)) if self.limited else Q()

    def _shown(self, field: str, value: Any) -> Any:
        if field in (Edit.CREATED, Edit.DELETED) and value:
            names = [name for name in value if name != "unit_cost" or self.sees_cost]
            return {name: self._shown(name, value[name]) for name in names}
        if field in ("location", "parent") and value and self.limited:
            return value if self.locations().filter(code=value).exists() else "…"
        return value


def scope_of(user: Any) -> Scope:
    """With None, as for a command or a task, the scope has every site and costs."""
    return Scope(user)


def request_scope(request: Any) -> Scope:
    """The scope of the request's user, built once for the request."""
    scope = vars(request).get("inventory_scope")
    if scope is None or scope.user is not request.user:
        scope = request.inventory_scope = Scope(request.user)
    return scope


def outdated_items() -> RawSQL:
    """The ids of the items that have a lot which expired after their totals were stored."""
    return RawSQL(_OUTDATED, _today_twice())


def _sum(rows: QuerySet[Any]) -> Any:
    of_item = rows.filter(item=OuterRef("pk")).values("item").annotate(total=Sum("quantity"))
    return Coalesce(Subquery(of_item.values("total")), _ZERO)


def _if_any(stored: str, total: Any) -> Case:
    """Spares the subqueries for the many items that have none of it at any site."""
    return Case(When(Q((stored, 0)), then=_ZERO), default=total)


def _all(model: Any, rows: QuerySet[Any] | None) -> QuerySet[Any]:
    return model._default_manager.all() if rows is None else rows


def _today_twice() -> list[Any]:
    return [connection.ops.adapt_datefield_value(timezone.localdate())] * 2
