"""Reading the running totals: a few rows, however large the inventory.

They cover all sites. For a user who is limited to some, the items there are added up instead.
"""

from collections import Counter
from dataclasses import dataclass, field, fields
from datetime import datetime
from decimal import Decimal, localcontext
from typing import Any, Literal

from django.db import connection
from django.db.models import Count, F, Q, QuerySet, Sum
from django.utils import timezone

from inventory.access import Scope, outdated_items
from inventory.models import ExactSum, Item
from inventory.models.quantity import from_scaled
from inventory.summary.measures import PLACES, as_if_none_held, corrected, suggested_quantity
from inventory.summary.triggers import LARGEST_LOCATIONS


@dataclass(frozen=True)
class Totals:
    """Money is at current unit costs, and leaves out the `uncosted` items, which have none.

    It is None for a user who may not see costs.
    """

    items: int
    active_items: int
    items_in_stock: int
    uncosted_items: int
    units: Decimal
    value: Decimal | None
    reorder_items: int
    reorder_uncosted_items: int
    reorder_units: Decimal
    reorder_cost: Decimal | None
    expired_units: Decimal = field(default=Decimal(0), kw_only=True)
    blocked_units: Decimal = field(default=Decimal(0), kw_only=True)


@dataclass(frozen=True)
class Summary(Totals):
    largest_locations: list[dict[str, Any]]
    as_of: datetime


def totals(scope: Scope | None = None) -> Totals:
    """Exact, as of the last committed write and today's date."""
    scope = scope or Scope()
    if scope.limited:
        figures = _running_totals() | _stock_in(scope) | _reorder_in(scope)
    elif scope.uses_stored_totals:
        figures = _running_totals()
    else:
        figures = _totals_with_newly_expired(scope)
    if not scope.sees_cost:
        figures |= {"value": None, "reorder_cost": None}
    return Totals(**figures)


def values_in_use(field: Literal["category", "supplier"]) -> list[str]:
    """The categories or suppliers that items have, sorted, without the blank one."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT subject FROM inventory_total_now WHERE measure = %s AND subject <> ''"
            " GROUP BY subject HAVING sum(amount) > 0",
            [field],
        )
        return sorted(subject for (subject,) in cursor.fetchall())


def summary(scope: Scope | None = None) -> Summary:
    scope = scope or Scope()
    as_of = timezone.localtime().replace(microsecond=0)
    return Summary(**vars(totals(scope)), largest_locations=_largest_locations(scope), as_of=as_of)


def _running_totals() -> dict[str, Any]:
    places = 2 * PLACES
    scaled: Counter[str] = Counter()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT measure, exponent, sum(amount) FROM inventory_total_now"
            f" WHERE measure IN {tuple(each.name for each in fields(Totals))} GROUP BY 1, 2"
        )
        for measure, exponent, amount in cursor.fetchall():
            scaled[measure] += int(amount) * 10 ** (exponent + places)
    figures: dict[str, Any] = {}
    for each in fields(Totals):
        figure = from_scaled(scaled[each.name], places)
        figures[each.name] = int(figure) if each.type is int else figure
    return figures


def _totals_with_newly_expired(scope: Scope) -> dict[str, Any]:
    """Swap what the outdated items add to the running totals for what they add today."""
    outdated: QuerySet[Any] = Item.objects.filter(pk__in=outdated_items())
    as_stored = outdated.annotate(
        seen_available=F("sellable") - F("reserved"), seen_on_order=F("on_order")
    )
    while True:
        figures = _running_totals()
        old = _reorder_totals(_suggesting(as_stored.filter(needs_reorder=True)))
        new = _reorder_totals(_suggesting(scope.items(outdated).filter(seen_needs_reorder=True)))
        newly_expired = ExactSum(F("seen_expired") - F("expired"))
        expired = scope.items(outdated).aggregate(units=newly_expired)["units"]
        # A write between these queries may have brought some of the items up to date.
        if figures["expired_units"] == _running_totals()["expired_units"]:
            break
    with localcontext(prec=60):
        figures["expired_units"] += expired
    return corrected(figures, old, new)


def _reorder_in(scope: Scope) -> dict[str, Any]:
    """Only the items that are present in the scope are worked out one by one."""
    everything = Item.objects.all()
    present = scope.present(everything)
    return corrected(
        _reorder_totals(as_if_none_held(everything)),
        old=_reorder_totals(as_if_none_held(present)),
        new=_reorder_totals(_suggesting(scope.to_reorder(present))),
    )


def _suggesting(items: QuerySet[Any]) -> QuerySet[Any]:
    return items.annotate(suggested=suggested_quantity())


def _reorder_totals(items: QuerySet[Any]) -> dict[str, Any]:
    return items.aggregate(
        reorder_items=Count("*"),
        reorder_uncosted_items=Count("pk", filter=Q(unit_cost=None)),
        reorder_units=ExactSum("suggested"),
        reorder_cost=ExactSum("suggested", "unit_cost"),
    )


def _stock_in(scope: Scope) -> dict[str, Any]:
    expired = Q(blocked=False, expires_on__lt=timezone.localdate())
    stock = scope.balances().filter(quantity__gt=0)
    return stock.aggregate(
        items_in_stock=Count("item", distinct=True),
        uncosted_items=Count("item", distinct=True, filter=Q(item__unit_cost=None)),
        units=ExactSum("quantity"),
        value=ExactSum("quantity", "item__unit_cost"),
        expired_units=ExactSum("quantity", filter=expired),
        blocked_units=ExactSum("quantity", filter=Q(blocked=True)),
    )


def _largest_locations(scope: Scope) -> list[dict[str, Any]]:
    if scope.limited:
        stock = scope.balances().filter(quantity__gt=0)
        sums = stock.values_list("location__code", "location__name").annotate(units=Sum("quantity"))
        rows = list(sums.order_by("-units", "location_id")[:LARGEST_LOCATIONS])
    else:
        with connection.cursor() as cursor:
            cursor.execute(
                """SELECT code, name, amount FROM inventory_total_largest
                JOIN inventory_location ON id = CAST(subject AS bigint)
                WHERE amount > 0 ORDER BY amount DESC, id LIMIT %s""",
                [LARGEST_LOCATIONS],
            )
            rows = [(code, name, from_scaled(int(units))) for code, name, units in cursor]
    return [{"location": code, "name": name, "quantity": units} for code, name, units in rows]
