"""Reports on what is held, now or at the end of a past day."""

from decimal import Decimal
from typing import Any

from django.db.models import Count, F, FloatField, OuterRef, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Cast, Coalesce

from inventory import summary
from inventory.models import Balance, ExactSum, Item, Location, Movement, QuantityField
from inventory.reports.selection import Filters, Row, Selection, cost_of, end_of, named, of_item


def location(filters: Filters) -> Selection:
    if filters.location is None:
        return _locations(filters)
    # A movement does not record the lot's expiry date.
    lot = ("lot",) if filters.as_of else ("lot", "expires_on")
    records = _summed(_stock(filters).values(*lot, **of_item("sku_key", "unit_cost")))
    totals = records.aggregate(
        count=Count("*"), quantity=ExactSum("held"), value=ExactSum("held", "unit_cost")
    )
    return Selection(
        records.order_by("sku_key", "lot"),
        lambda record: named(record, *lot) | {"quantity": record["held"]},
        totals,
        f"Stock in the location{_when(filters)}, by SKU.",
    )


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
    note = (
        f"On hand{_when(filters)}, unsellable stock included, at each item's current unit cost;"
        " most valuable first. Uncosted items add nothing to the value."
    )
    return Selection(records, value_row, totals, note)


def items_held(filters: Filters) -> QuerySet[Any, Any]:
    """A record for each item in stock, with `held`, most valuable first."""
    records: QuerySet[Any, Any]
    if filters.location or filters.as_of:
        records = _summed(_stock(filters).values(item_pk=F("item"), **of_item("unit_cost")))
    else:
        records = Item.objects.filter(filters.items(), on_hand__gt=0).values(
            "sku", "name", "unit", "unit_cost", item_pk=F("pk"), held=F("on_hand")
        )
    # Floats only put the rows in order; every figure shown is exact.
    worth = Cast("held", FloatField()) * Coalesce(Cast("unit_cost", FloatField()), 0.0)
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
    stock = _stock(filters)
    here = stock.filter(location=OuterRef("pk")).values("location").annotate(sum=Sum("quantity"))
    held = Coalesce(Subquery(here.values("sum")), Value(Decimal(0), QuantityField()))
    records = Location.objects.annotate(held=held).values(
        "code", "code_key", "name", "sellable", "held"
    )
    if filters.items():
        records = records.filter(held__gt=0)
    totals = {"count": records.count(), **stock.aggregate(quantity=ExactSum("quantity"))}

    def row(place: Row) -> Row:
        return {
            "location": place["code"],
            "name": place["name"],
            "sellable": place["sellable"],
            "quantity": place["held"],
        }

    note = f"Locations and the units in each{_when(filters)}. Give location to see inside one."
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
