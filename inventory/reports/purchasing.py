"""Reports for a buyer: what to order, a supplier's range, and how long stock will last."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, ExpressionWrapper, F, Q, QuerySet
from django.db.models.functions import Cast, Coalesce, Greatest
from django.utils import timezone

from inventory import summary
from inventory.access import Scope, outdated_items
from inventory.models import Action, ExactSum, Hold, Item, Movement, QuantityField
from inventory.reports.selection import (
    ZERO,
    Filters,
    Row,
    Selection,
    cost_of,
    if_set,
    named,
    not_undone,
    sum_for_item,
)
from inventory.summary.measures import as_if_none_held, corrected, suggested_quantity

# The rate of use is the average of this many days, today included.
USAGE_DAYS = 30
_COVER = (
    f"days_of_cover is how long what is available lasts, at the use of the last {USAGE_DAYS} days."
)
_REORDER_COLUMNS = (
    *("sku", "sku_key", "name", "unit", "supplier", "unit_cost", "reorder_point", "lead_days"),
    *("seen_available", "seen_on_order", "seen_expired", "seen_blocked"),
    *("used", "late", "suggested"),
)


def reorder(filters: Filters) -> Selection:
    scope, chosen = filters.scope, filters.chosen_items()
    if scope.limited:
        records, totals = _reorder_in_sites(scope, chosen)
    else:
        records, totals = _reorder_everywhere(filters, chosen)

    def row(item: Row) -> Row:
        return (
            named(item, "supplier")
            | {"available": item["seen_available"]}
            | if_set(expired=item["seen_expired"], blocked=item["seen_blocked"])
            | {
                "on_order": item["seen_on_order"],
                "overdue": bool(item["late"]),
                "reorder_point": item["reorder_point"],
                "days_of_cover": _days_of_cover(item["seen_available"], item["used"]),
                "lead_days": item["lead_days"],
                "suggested_quantity": item["suggested"],
                "estimated_cost": cost_of(item["suggested"], item["unit_cost"]),
            }
        )

    note = (
        "Active items whose available + on order is at or below the reorder point, or will run out"
        " within lead_days, by supplier. Suggestions are rounded up to packs and the minimum order,"
        f" and do not count on an overdue delivery: ask about it before ordering again. {_COVER}"
    )
    return Selection(records.order_by("supplier", "sku_key"), row, totals, note)


def items(filters: Filters) -> Selection:
    scope, chosen = filters.scope, filters.chosen_items()
    count = chosen.count() if filters.items() else summary.totals().items

    def row(item: Any) -> Row:
        packs = [{"name": pack.name, "size": pack.size} for pack in item.pack_list]
        return (
            named(vars(item), "supplier", "category")
            | {"on_hand": item.on_hand, "available": item.available}
            | if_set(expired=item.expired, blocked=item.blocked)
            | {
                "on_order": item.on_order,
                "reorder_point": item.reorder_point,
                "days_of_cover": _days_of_cover(item.available, item.used),
                "pack_size": item.pack_size,
                "unit_cost": item.unit_cost,
            }
            | if_set(packs=packs, min_order=item.min_order, lead_days=item.lead_days)
            | if_set(inactive=not item.active)
        )

    records = scope.items(chosen).annotate(used=_used(scope)).order_by("sku_key")
    where = " Quantities are those of the location." if filters.location else ""
    note = f"Items by SKU, those without stock too.{where} {_COVER}"
    return Selection(records, row, {"count": count}, note)


def _reorder_in_sites(scope: Scope, chosen: QuerySet[Item]) -> tuple[Any, dict[str, Any]]:
    """For the totals, only the items that are present in the scope are worked out one by one."""
    candidates = chosen.filter(Q(reorder_point__gte=0) | Q(lead_days__gt=0))
    present = scope.present(candidates)
    totals = corrected(
        _reorder_totals(as_if_none_held(chosen)),
        old=_reorder_totals(as_if_none_held(present)),
        new=_reorder_totals(_running_out(scope, present)),
    )
    return _running_out(scope, candidates).values(*_REORDER_COLUMNS), totals


def _reorder_everywhere(filters: Filters, chosen: QuerySet[Item]) -> tuple[Any, dict[str, Any]]:
    """The records and totals for all sites.

    Most items are listed by their stored `needs_reorder`, which has an index and running totals.
    Only the few for which that is not the whole answer are worked out one by one.
    """
    scope = filters.scope
    special = _special_items(scope)
    flagged = scope.items(chosen.filter(needs_reorder=True)).annotate(
        used=_used(scope), late=ZERO, suggested=suggested_quantity()
    )
    if filters.items():
        totals = _reorder_totals(scope.to_reorder(chosen).annotate(suggested=suggested_quantity()))
    else:
        running = summary.totals()
        totals = {
            "count": running.reorder_items,
            "suggested_quantity": running.reorder_units,
            "estimated_cost": running.reorder_cost,
            "uncosted_items": running.reorder_uncosted_items,
        }
    if not chosen.filter(special).exists():
        return flagged.values(*_REORDER_COLUMNS), totals

    listed = _running_out(scope, chosen.filter(special))
    counted = scope.items(chosen.filter(special)).filter(seen_needs_reorder=True)
    old = _reorder_totals(counted.annotate(suggested=suggested_quantity()))
    new = _reorder_totals(listed)
    parts = [rows.values(*_REORDER_COLUMNS) for rows in (flagged.exclude(special), listed)]
    return _FilterableUnion.of(*parts), corrected(totals, old, new)


def _special_items(scope: Scope) -> Q:
    """The items that have an overdue delivery, a lead time, or a lot that has just expired."""
    overdue = _overdue(scope).values("item")
    with_lead_time = Item.objects.filter(lead_days__gt=0).values("pk")
    outdated = Item.objects.filter(pk__in=outdated_items()).values("pk")
    # One list of ids. Given OR between two, PostgreSQL would test every item.
    return Q(pk__in=overdue.union(with_lead_time, outdated, all=True))


def _running_out(scope: Scope, candidates: QuerySet[Item]) -> QuerySet[Any]:
    """The candidates that need ordering, counting lead times and not overdue deliveries."""
    # Quantities are stored as integers, so this rounds to the smallest one.
    during_lead_time = F("used") * Coalesce("lead_days", 0) / USAGE_DAYS
    needed = Cast(ExpressionWrapper(during_lead_time, QuantityField()), QuantityField())
    position = F("seen_available") + F("seen_on_order") - F("late")
    level = Greatest(Coalesce("reorder_point", ZERO), F("needed"))
    return (
        scope.items(candidates.filter(active=True))
        .annotate(used=_used(scope), late=sum_for_item(_overdue(scope)))
        .alias(needed=needed)
        .filter(Q(reorder_point__gte=position) | Q(needed__gt=Greatest(position, ZERO)))
        .annotate(suggested=suggested_quantity(level - position))
    )


def _reorder_totals(listed: QuerySet[Any]) -> dict[str, Any]:
    return listed.aggregate(
        count=Count("*"),
        suggested_quantity=ExactSum("suggested"),
        estimated_cost=ExactSum("suggested", "unit_cost"),
        uncosted_items=Count("pk", filter=Q(unit_cost=None)),
    )


def _overdue(scope: Scope) -> QuerySet[Hold]:
    expected = scope.holds().filter(status=Hold.Status.OPEN, kind=Hold.Kind.EXPECTED)
    return expected.filter(due_on__lt=timezone.localdate())


def _used(scope: Scope) -> Any:
    """What each item lost to issues and repacking lately, less what customers returned."""
    first_day = timezone.localdate() - timedelta(USAGE_DAYS - 1)
    uses: QuerySet[Movement] = not_undone(Action.ISSUE, Action.CONSUME, Action.RETURN_IN)
    return ZERO - sum_for_item(scope.movements(uses).filter(occurred_on__gte=first_day))


def _days_of_cover(available: Any, used: Any) -> int | None:
    return int(max(available, 0) * USAGE_DAYS // used) if used > 0 else None


class _FilterableUnion(QuerySet[Any, Any]):
    """A UNION ALL that takes `filter()`, which paging needs, by filtering each of its parts.

    One query with OR would sort all of its rows for each page. A union reads them in index order.
    """

    @classmethod
    def of(cls, first: QuerySet[Any, Any], second: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        union = first.union(second, all=True)
        union.__class__ = cls
        return union

    def filter(self, *conditions: Any, **lookups: Any) -> Any:
        filtered = self.all()
        for part in filtered.query.combined_queries:
            part.add_q(Q(*conditions, **lookups))
        return filtered
