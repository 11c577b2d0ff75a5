"""Reports on orders. An order is the holds that share a reference."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import ledger
from inventory.models import ExactSum, Hold, Item, lookup_key
from inventory.reports.hints import similar_references
from inventory.reports.selection import Filters, Row, Selection, cost_of, if_set, named, of_item

_OPEN = Q(status=Hold.Status.OPEN)


def holds(filters: Filters) -> Selection:
    today = timezone.localdate()
    open_holds = _holds(filters).filter(_OPEN)
    hint = ""
    if filters.reference:
        matching = open_holds.filter(reference_key=lookup_key(filters.reference))
        if not matching.exists():
            similar = similar_references(open_holds, filters.reference)
            hint = "No open hold has this reference. "
            hint += f"Some that are open: {similar}. " if similar else ""
        open_holds = matching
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
        more = if_set(party=hold["party"], location=hold["place"], backorder=hold["backorder"])
        return {"hold_id": hold["id"], **fields, "overdue": hold["due"] < today, **more}

    records = open_holds.values(
        *("id", "kind", "quantity", "reference", "due_on", "party", "backorder"),
        place=F("location__code"),
        due=Coalesce("due_on", Value(date.max)),
        **of_item(),
    )
    note = f"{hint}Open holds with what is still to leave or arrive, soonest due first."
    return Selection(records.order_by("due", "id"), row, totals, note)


def order(filters: Filters) -> Selection:
    lines, details = _holds(filters), {}
    if filters.reference:
        details = _order_details(filters)
        lines = lines.filter(reference_key=lookup_key(filters.reference))
    lines = lines.annotate(cost=Coalesce("unit_cost", "item__unit_cost"))
    bought = Q(kind=Hold.Kind.EXPECTED)
    cancelled = Q(status=Hold.Status.RELEASED)
    sums = lines.aggregate(
        count=Count("*"),
        sum_ordered=ExactSum(F("quantity") + F("fulfilled")),
        sum_fulfilled=ExactSum("fulfilled"),
        remaining=ExactSum("quantity", filter=_OPEN),
        value=ExactSum(F("quantity") + F("fulfilled"), "cost", filter=bought & ~cancelled),
        purchases=Count("pk", filter=bought),
    )
    totals = {name.removeprefix("sum_"): figure for name, figure in sums.items()}
    if not totals.pop("purchases"):
        del totals["value"]

    def row(hold: Any) -> Row:
        line = {
            **_of_order(hold),
            "kind": hold.kind,
            "ordered": hold.ordered,
            "fulfilled": hold.fulfilled,
            "remaining": hold.quantity if hold.status == Hold.Status.OPEN else Decimal(0),
            "status": hold.status,
            "due_on": hold.due_on,
        }
        place = hold.location and hold.location.code
        line |= if_set(overdue=hold.overdue, location=place, backorder=hold.backorder)
        if hold.kind == Hold.Kind.EXPECTED and hold.status != Hold.Status.RELEASED:
            line |= {"unit_cost": hold.cost, "value": cost_of(hold.ordered, hold.cost)}
        return line

    records = lines.select_related("item", "location").order_by("id" if details else "-id")
    note = (
        f"{'The lines of this order' if details else 'The lines of all orders, newest first'}."
        " reserved is for a customer, and expected from a supplier. The rest of a released line"
        " was cancelled."
    )
    return Selection(records, row, totals, note, details)


def pick(filters: Filters) -> Selection:
    assert filters.reference
    details = _order_details(filters)
    plan = ledger.pick(filters.reference, filters.user_scope, location=filters.location)
    rows = [
        {"location": each.location.code}
        | _of_item(each.item)
        | {"lot": each.lot, "expires_on": each.expires_on, "quantity": each.quantity}
        | {"hold_id": each.hold.pk}
        for each in plan.picks
    ]
    totals = {"count": len(rows), "quantity": sum(each.quantity for each in plan.picks)}
    note = "What to pick for the rest of this order, in walking order. Nothing is booked yet."
    if plan.short:
        note += " There is too little usable stock for the lines under short."
    return Selection(rows, dict, totals, note, details | {"short": shortfall_rows(plan.short)})


def shortfall_rows(shortfalls: Iterable[Any]) -> list[Row]:
    """The order lines that stock does not cover, each with the quantity that is missing."""
    return [_of_order(each.hold) | {"quantity": each.quantity} for each in shortfalls]


def _holds(filters: Filters) -> QuerySet[Hold]:
    return filters.scope.holds().filter(filters.items("item__"), filters.parties())


def _order_details(filters: Filters) -> dict[str, Any]:
    """The order's reference as it is stored, and its party. Raises NotFound if there is none."""
    assert filters.reference
    visible = filters.user_scope.holds()
    lines = visible.filter(reference_key=lookup_key(filters.reference))
    if found := lines.order_by("-party_key", "id").values("reference", "party").first():
        return dict(found)
    message = _("No order has the reference “%(reference)s”. Some that exist: %(choices)s.")
    choices = similar_references(visible, filters.reference) or _("none")
    text = message % {"reference": filters.reference, "choices": choices}
    raise ledger.NotFound(ledger.Problem(text, "reference"))


def _of_order(hold: Hold) -> Row:
    head = {"hold_id": hold.pk, "reference": hold.reference, "party": hold.party}
    return head | _of_item(hold.item)


def _of_item(item: Item) -> Row:
    return {"sku": item.sku, "name": item.name, "unit": item.unit}
