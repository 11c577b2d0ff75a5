"""Reports on what needs attention soon: reordering, expiry and holds."""

from datetime import date

from django.db.models import Count, F, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from inventory import summary
from inventory.access import Scope
from inventory.models import Balance, ExactSum, Hold, Item, lookup_key
from inventory.reports.selection import Filters, Row, Selection, cost_of, named, of_item
from inventory.summary.measures import suggested_quantity

EXPIRING_DAYS = 30


def reorder(filters: Filters) -> Selection:
    items = (
        Scope()
        .to_reorder(Item.objects.filter(filters.items()))
        .annotate(suggested=suggested_quantity())
    )
    if filters.items():
        totals = items.aggregate(
            count=Count("*"),
            suggested_quantity=ExactSum("suggested"),
            estimated_cost=ExactSum("suggested", "unit_cost"),
            uncosted_items=Count("pk", filter=Q(unit_cost=None)),
        )
    else:
        running = summary.totals()
        totals = {
            "count": running.reorder_items,
            "suggested_quantity": running.reorder_units,
            "estimated_cost": running.reorder_cost,
            "uncosted_items": running.reorder_uncosted_items,
        }

    def row(item: Row) -> Row:
        return named(item, "supplier", "available", "on_order", "reorder_point") | {
            "suggested_quantity": item["suggested"],
            "estimated_cost": cost_of(item["suggested"], item["unit_cost"]),
        }

    records = items.values(
        *("sku", "sku_key", "name", "unit", "supplier", "unit_cost"),
        *("on_order", "reorder_point", "suggested"),
        available=F("sellable") - F("reserved"),
    )
    note = "Active items whose available + on order is at or below the reorder point, by supplier."
    return Selection(records.order_by("supplier", "sku_key"), row, totals, note)


def expiring(filters: Filters) -> Selection:
    today, last_day = timezone.localdate(), filters.last_day(EXPIRING_DAYS)
    lots = Balance.objects.filter(filters.stock(), quantity__gt=0, expires_on__lte=last_day)
    totals = lots.aggregate(
        count=Count("*"),
        expired_quantity=ExactSum("quantity", filter=Q(expires_on__lt=today)),
        value=ExactSum("quantity", "item__unit_cost"),
        quantity=ExactSum("quantity"),
    )

    def row(lot: Row) -> Row:
        place = {"location": lot["location__code"]}
        expired = {"expired": lot["expires_on"] < today}
        return named(lot) | place | named(lot, "lot", "expires_on", "quantity") | expired

    records = lots.values("id", "location__code", "lot", "expires_on", "quantity", **of_item())
    note = f"Lots in stock that expire by {last_day}, expired ones included, earliest first."
    return Selection(records.order_by("expires_on", "id"), row, totals, note)


def holds(filters: Filters) -> Selection:
    today = timezone.localdate()
    open_holds = Hold.objects.filter(filters.items("item__"), status=Hold.Status.OPEN)
    hint = ""
    if filters.reference:
        hint = _reference_hint(open_holds, lookup_key(filters.reference))
        open_holds = open_holds.filter(reference_key=lookup_key(filters.reference))
    if filters.since:
        open_holds = open_holds.filter(due_on__gte=filters.since)
    if filters.until or filters.within_days is not None:
        open_holds = open_holds.filter(due_on__lte=filters.last_day(0))
    totals = open_holds.aggregate(
        count=Count("*"),
        reserved=ExactSum("quantity", filter=Q(kind=Hold.Kind.RESERVED)),
        expected=ExactSum("quantity", filter=Q(kind=Hold.Kind.EXPECTED)),
        overdue=Count("pk", filter=Q(due_on__lt=today)),
    )

    def row(hold: Row) -> Row:
        fields = named(hold, "kind", "quantity", "reference", "due_on")
        return {"hold_id": hold["id"], **fields, "overdue": hold["due"] < today}

    records = open_holds.values(
        *("id", "kind", "quantity", "reference", "due_on"),
        due=Coalesce("due_on", Value(date.max)),
        **of_item(),
    )
    note = f"{hint}Open holds with what is still to leave or arrive, soonest due first."
    return Selection(records.order_by("due", "id"), row, totals, note)


def _reference_hint(open_holds: QuerySet[Hold], key: str) -> str:
    """If no open hold has the reference, suggest some that exist: it may be mistyped."""
    if open_holds.filter(reference_key=key).exists():
        return ""
    references = (
        open_holds.exclude(reference="").order_by("-id").values_list("reference", flat=True)
    )
    found = references.filter(reference_key__contains=key)[:100] or references[:100]
    shown = ", ".join(list(dict.fromkeys(found))[:10])
    return "No open hold has this reference. " + (f"Some that are open: {shown}. " if shown else "")
