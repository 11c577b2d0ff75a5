"""What the stock is worth: today from the items' totals, and otherwise from the books."""

from decimal import Decimal
from typing import Any

from django.db.models import Count, F, FloatField, QuerySet, Sum
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from inventory import summary
from inventory.ledger import books
from inventory.models import Balance, ExactSum, Item
from inventory.reports.selection import Filters, Row, Selection, cost_of, exact_sum, named, of_item


def valuation(filters: Filters) -> Selection:
    note = f"On hand{filters.when}, with expired, blocked and unsellable stock"
    if not filters.scope.sees_cost:
        note += "; largest first. You may not see costs or values."
    else:
        note += f", {_basis(filters)}; most valuable first."
        note += " Uncosted items add nothing to the value."
    if needs_books(filters):
        return _from_books(filters, note)
    records = items_held(filters)
    if filters.stock():
        totals = value_totals(records)
    else:
        running = summary.totals()
        totals = {
            "count": running.items_in_stock,
            "quantity": running.units,
            "value": running.value,
            "uncosted_items": running.uncosted_items,
        }
    return Selection(records, value_row, totals, note, {"costing": books.method()})


def needs_books(filters: Filters) -> bool:
    """Otherwise stock is worth its quantity times the item's cost, which SQL adds up quicker."""
    return bool(filters.as_of) or (filters.scope.sees_cost and books.method() != "standard")


def stock_in_books(filters: Filters) -> list[books.Stock]:
    day = min(filters.as_of or timezone.localdate(), timezone.localdate())
    return books.stock_on(day, items=filters.chosen_items(), scope=filters.scope)


def items_held(filters: Filters) -> QuerySet[Any, Any]:
    """A record for each item that is in stock now, with `held`. The most valuable come first."""
    records: QuerySet[Any, Any]
    if filters.scope.limited:
        balances = Balance.objects.filter(filters.stock(), quantity__gt=0)
        records = balances.values(item_pk=F("item"), **of_item("unit_cost"))
        records = records.annotate(held=Sum("quantity"))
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


def _from_books(filters: Filters, note: str) -> Selection:
    stock = stock_in_books(filters)

    def size(each: books.Stock) -> Decimal:
        return (each.value or Decimal(0)) if filters.scope.sees_cost else each.quantity

    def row(each: books.Stock) -> Row:
        return named(vars(each), "quantity", "unit_cost", "value")

    stock.sort(key=lambda each: (-size(each), each.item_id))
    totals = {
        "count": len(stock),
        "quantity": exact_sum(each.quantity for each in stock),
        "value": exact_sum(each.value for each in stock),
        "uncosted_items": sum(each.uncosted for each in stock),
    }
    return Selection(stock, row, totals, note, {"costing": books.method()})


def _basis(filters: Filters) -> str:
    if books.method() != "standard":
        return f"by {books.method()} costing"
    if filters.as_of and filters.as_of < timezone.localdate():
        return "at each item's unit cost on that day"
    return "at each item's current unit cost"
