"""Reports on the stock on hand, now or at the end of a past day."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

from django.db.models import Count, F, FloatField, Q, QuerySet, Sum
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from inventory import summary
from inventory.models import Balance, ExactSum, Item, Location, Movement
from inventory.reports.selection import (
    Filters,
    Row,
    Selection,
    cost_of,
    end_of,
    if_set,
    named,
    of_item,
)

EXPIRING_DAYS = 30


def location(filters: Filters) -> Selection:
    if filters.location is None:
        return _locations(filters)
    # A movement does not record the lot's expiry date, or whether it is blocked.
    lot = ("lot",) if filters.as_of else ("lot", "expires_on", "blocked")
    place = {"code": F("location__code"), "code_key": F("location__code_key")}
    records = _summed(
        _stock(filters).values(*lot, **place).annotate(**of_item("sku_key", "unit_cost"))
    )
    totals = records.aggregate(
        count=Count("*"), quantity=ExactSum("held"), value=ExactSum("held", "unit_cost")
    )
    today, asked = timezone.localdate(), filters.location.code

    def row(record: Row) -> Row:
        expired = (record.get("expires_on") or today) < today
        below = record["code"] != asked
        return (
            named(record)
            | if_set(location=below and record["code"])
            | named(record, *lot[:2])
            | {"quantity": record["held"]}
            | if_set(expired=expired, blocked=record.get("blocked"))
        )

    note = f"Stock in the location and all below it{_when(filters)}, by SKU."
    return Selection(records.order_by("sku_key", "code_key", "lot"), row, totals, note)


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
        flags = {"expired": lot["expires_on"] < today} | if_set(blocked=lot["blocked"])
        return named(lot) | place | named(lot, "lot", "expires_on", "quantity") | flags

    records = lots.values(
        "id", "location__code", "lot", "expires_on", "quantity", "blocked", **of_item()
    )
    note = f"Lots in stock that expire by {last_day}, expired ones included, earliest first."
    return Selection(records.order_by("expires_on", "id"), row, totals, note)


def valuation(filters: Filters) -> Selection:
    records = items_held(filters)
    if filters.stock() or filters.as_of:
        totals = value_totals(records)
    else:
        running = summary.totals()
        totals = {
            "count": running.items_in_stock,
            "quantity": running.units,
            "value": running.value,
            "uncosted_items": running.uncosted_items,
        }
    note = f"On hand{_when(filters)}, with expired, blocked and unsellable stock"
    if filters.scope.sees_cost:
        note += (
            ", at each item's current unit cost; most valuable first."
            " Uncosted items add nothing to the value."
        )
    else:
        note += "; largest first. You may not see costs or values."
    return Selection(records, value_row, totals, note)


def items_held(filters: Filters) -> QuerySet[Any, Any]:
    """A record for each item in stock, with `held`. The most valuable come first."""
    records: QuerySet[Any, Any]
    if filters.scope.limited or filters.as_of:
        records = _summed(
            _stock(filters).values(item_pk=F("item")).annotate(**of_item("unit_cost"))
        )
    else:
        records = Item.objects.filter(filters.items(), on_hand__gt=0).values(
            "sku", "name", "unit", "unit_cost", item_pk=F("pk"), held=F("on_hand")
        )
    # Floats only put the rows in order; every figure shown is exact.
    worth: Any = Cast("held", FloatField())
    # Without the right to see costs, the order and the cursor must not reveal them.
    if filters.scope.sees_cost:
        worth *= Coalesce(Cast("unit_cost", FloatField()), 0.0)
    return records.annotate(worth=worth).order_by("-worth", "item_pk")


def value_totals(records: QuerySet[Any, Any]) -> dict[str, Any]:
    totals = records.aggregate(
        count=Count("*"),
        quantity=ExactSum("held"),
        value=ExactSum("held", "unit_cost"),
        costed=Count("unit_cost"),
    )
    totals["uncosted_items"] = totals["count"] - totals.pop("costed")
    return totals


def value_row(record: Row) -> Row:
    return named(record) | {
        "quantity": record["held"],
        "unit_cost": record["unit_cost"],
        "value": cost_of(record["held"], record["unit_cost"]),
    }


def _locations(filters: Filters) -> Selection:
    scope = filters.scope
    sums = _summed(_stock(filters).values("location"))
    inside: dict[int, Decimal] = defaultdict(Decimal)
    parents: set[int] = set()
    total = Decimal(0)
    for pk, path, held in sums.values_list("location", "location__path", "held"):
        above = Location(pk=pk, path=path).lineage[:-1]
        parents.update(above)
        total += held
        for each in (*above, pk):
            inside[each] += held
    records = scope.locations().select_related("parent")
    if filters.items():
        records = records.filter(Q(pk__in=sums.values("location")) | Q(pk__in=parents))

    def row(place: Location) -> Row:
        parent = place.parent and scope.covers(place.parent) and place.parent.code
        figures = {"sellable": place.for_sale, "quantity": inside[place.pk]}
        return {"location": place.code, "name": place.name} | if_set(parent=parent) | figures

    note = (
        f"Locations and the units in each{_when(filters)}. A parent's quantity includes those of"
        " the locations below it. Give location to see inside one."
    )
    totals = {"count": records.count(), "quantity": total}
    return Selection(records.order_by("code_key"), row, totals, note)


def _stock(filters: Filters) -> QuerySet[Any]:
    """Rows whose quantities add up to what is, or was, held."""
    if filters.as_of:
        return Movement.objects.filter(filters.stock(), at__lt=end_of(filters.as_of))
    return Balance.objects.filter(filters.stock(), quantity__gt=0)


def _summed(groups: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
    return groups.annotate(held=Sum("quantity")).filter(held__gt=0)


def _when(filters: Filters) -> str:
    return f" at the end of {filters.as_of}" if filters.as_of else ""
