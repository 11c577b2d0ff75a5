"""Reports on what has been issued, and what has not."""

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery, Sum
from django.utils import timezone

from inventory.models import Action, Change, ExactSum, Movement, QuantityField, lookup_key
from inventory.reports.on_hand import items_held, value_row, value_totals
from inventory.reports.selection import (
    Filters,
    Row,
    Selection,
    cost_of,
    end_of,
    named,
    of_item,
    start_of,
)

TOP_MOVERS_DAYS = 30
IDLE_DAYS = 90


def top_movers(filters: Filters) -> Selection:
    first_day, last_day = filters.first_day(TOP_MOVERS_DAYS), filters.until or timezone.localdate()
    issues = _issues().filter(filters.stock(), at__gte=start_of(first_day), at__lt=end_of(last_day))
    if filters.reference:
        issues = issues.filter(reference_key=lookup_key(filters.reference))
    records = issues.values("item_id", **of_item("unit_cost")).annotate(
        issued=Sum(F("quantity") * -1, output_field=QuantityField())
    )
    totals = records.aggregate(
        count=Count("*"), quantity=ExactSum("issued"), value=ExactSum("issued", "unit_cost")
    )

    def row(record: Row) -> Row:
        value = cost_of(record["issued"], record["unit_cost"])
        return named(record) | {"quantity": record["issued"], "value": value}

    note = f"Issued from {first_day} to {last_day}, largest first; undone issues are left out."
    return Selection(records.order_by("-issued", "item_id"), row, totals, note)


def idle(filters: Filters) -> Selection:
    first_day = filters.first_day(IDLE_DAYS)
    issues = _issues().filter(item=OuterRef("item_pk"))
    if filters.location:
        issues = issues.filter(location=filters.location)
    records = items_held(filters).filter(~Exists(issues.filter(at__gte=start_of(first_day))))
    latest = Subquery(issues.order_by("-at").values("at")[:1])

    def row(record: Row) -> Row:
        at = record["last_issued"]
        day = at and at.astimezone(timezone.get_default_timezone()).date()
        return value_row(record) | {"last_issued_on": day}

    where = " from this location" if filters.location else ""
    note = f"In stock and not issued{where} since {first_day}, most valuable first."
    return Selection(records.annotate(last_issued=latest), row, value_totals(records), note)


def _issues() -> QuerySet[Movement]:
    undone = Change.objects.filter(undoes=OuterRef("change"))
    return Movement.objects.filter(~Exists(undone), action=Action.ISSUE)
