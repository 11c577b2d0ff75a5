"""Reports on what has been issued, and what has not."""

from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery, Sum
from django.utils import timezone

from inventory.models import Action, ExactSum, QuantityField, of_reference
from inventory.reports.on_hand import items_held, value_row, value_totals
from inventory.reports.selection import (
    Filters,
    Row,
    Selection,
    cost_of,
    day_of,
    end_of,
    named,
    not_undone,
    of_item,
    start_of,
    sum_for_item,
)

TOP_MOVERS_DAYS = 30
IDLE_DAYS = 90


def top_movers(filters: Filters) -> Selection:
    sales = not_undone(Action.ISSUE, Action.RETURN_IN).filter(filters.stock(), filters.parties())
    last_day = filters.until or timezone.localdate()
    period = f"up to {last_day}"
    if filters.reference:
        sales = sales.filter(of_reference(filters.reference))
    # An order is found however old it is, unless a period is given.
    if not filters.reference or filters.since or filters.within_days is not None:
        first_day = filters.first_day(TOP_MOVERS_DAYS)
        sales = sales.filter(at__gte=start_of(first_day))
        period = f"from {first_day} to {last_day}"
    records: QuerySet[Any, Any] = (
        sales.filter(at__lt=end_of(last_day))
        .values("item_id")
        .annotate(**of_item("unit_cost"))
        .annotate(issued=Sum(F("quantity") * -1, output_field=QuantityField()))
        .exclude(issued=0)
    )
    totals = records.aggregate(
        count=Count("*"), quantity=ExactSum("issued"), value=ExactSum("issued", "unit_cost")
    )

    def row(record: Row) -> Row:
        value = cost_of(record["issued"], record["unit_cost"])
        return named(record) | {"quantity": record["issued"], "value": value}

    note = f"Issued {period}, less customers' returns, largest first; undone issues are left out."
    return Selection(records.order_by("-issued", "item_id"), row, totals, note)


def idle(filters: Filters) -> Selection:
    first_day = filters.first_day(IDLE_DAYS)
    start = start_of(first_day)
    uses = filters.scope.movements(not_undone(Action.ISSUE, Action.CONSUME))
    uses = uses.filter(item=OuterRef("item_pk"))
    # What is held now, less what moved in the period, is what was there when the period began.
    moved = sum_for_item(filters.scope.movements().filter(at__gte=start), "item_pk")
    records = items_held(filters).filter(~Exists(uses.filter(at__gte=start)), held__gt=moved)
    latest = Subquery(uses.order_by("-at").values("at")[:1])

    def row(record: Row) -> Row:
        at = record["last_issued"]
        return value_row(record) | {"last_issued_on": at and day_of(at)}

    where = " from this location" if filters.location else ""
    first = "most valuable" if filters.scope.sees_cost else "largest"
    note = f"In stock before {first_day}, and not issued or repacked{where} since; {first} first."
    return Selection(records.annotate(last_issued=latest), row, value_totals(records), note)
