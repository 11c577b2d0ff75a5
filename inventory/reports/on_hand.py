"""Reports on where the stock is, now or at the end of a past day, and on when it expires."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from inventory.models import Balance, ExactSum, Location
from inventory.reports.selection import Filters, Row, Selection, exact_sum, if_set, named, of_item
from inventory.reports.valuation import needs_books, stock_in_books

EXPIRING_DAYS = 30


def location(filters: Filters) -> Selection:
    if filters.location is None:
        return _locations(filters)
    records, totals = _contents_then(filters) if filters.as_of else _contents_now(filters)
    today, asked = timezone.localdate(), filters.location.code
    # The books do not record a lot's expiry date, or whether it was blocked.
    lot = ("lot",) if filters.as_of else ("lot", "expires_on")

    def row(record: Row) -> Row:
        expired = (record.get("expires_on") or today) < today
        below = record["code"] != asked
        return (
            named(record)
            | if_set(location=below and record["code"])
            | named(record, *lot, "quantity")
            | if_set(expired=expired, blocked=record.get("blocked"))
        )

    note = f"Stock in the location and all below it{filters.when}, by SKU."
    return Selection(records, row, totals, note)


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


def _contents_now(filters: Filters) -> tuple[Any, dict[str, Any]]:
    balances = Balance.objects.filter(filters.stock(), quantity__gt=0)
    totals = balances.aggregate(
        count=Count("*"),
        value=ExactSum("quantity", "item__unit_cost"),
        quantity=ExactSum("quantity"),
    )
    if needs_books(filters):
        totals["value"] = exact_sum(each.value for each in stock_in_books(filters))
    place = {"code": F("location__code"), "code_key": F("location__code_key")}
    records: Any = balances.values(
        "lot", "expires_on", "blocked", "quantity", **place, **of_item("sku_key")
    )
    return records.order_by("sku_key", "code_key", "lot"), totals


def _contents_then(filters: Filters) -> tuple[list[Row], dict[str, Any]]:
    stock = stock_in_books(filters)
    places = filters.scope.locations().values_list("pk", "code_key", "code")
    codes = {pk: (key, code) for pk, key, code in places}
    records = [
        named(vars(each)) | {"code": code, "lot": lot, "quantity": quantity}
        for each in stock
        for (_key, code), lot, quantity in sorted(
            (codes[pk], lot, quantity) for (pk, lot), quantity in each.balances.items()
        )
    ]
    return records, {
        "count": len(records),
        "quantity": exact_sum(each.quantity for each in stock),
        "value": exact_sum(each.value for each in stock),
    }


def _locations(filters: Filters) -> Selection:
    scope = filters.scope
    inside: dict[int, Decimal] = defaultdict(Decimal)
    total = Decimal(0)
    for pk, path, held in _held_in_each(filters):
        total += held
        for each in Location(pk=pk, path=path).lineage:
            inside[each] += held
    records: Any = scope.locations().select_related("parent").order_by("code_key")
    if filters.items():
        records = [place for place in records if place.pk in inside]

    def row(place: Location) -> Row:
        parent = place.parent and scope.covers(place.parent) and place.parent.code
        figures = {"sellable": place.for_sale, "quantity": inside[place.pk]}
        return {"location": place.code, "name": place.name} | if_set(parent=parent) | figures

    note = (
        f"Locations and the units in each{filters.when}. A parent's quantity includes those of"
        " the locations below it. Give location to see inside one."
    )
    count = len(records) if filters.items() else records.count()
    return Selection(records, row, {"count": count, "quantity": total}, note)


def _held_in_each(filters: Filters) -> Iterable[tuple[int, str, Decimal]]:
    """A location's id and path, with a quantity. One location may come several times."""
    if not filters.as_of:
        balances = Balance.objects.filter(filters.stock(), quantity__gt=0)
        return balances.values_list("location", "location__path").annotate(held=Sum("quantity"))
    stock = stock_in_books(filters)
    paths = dict(filters.scope.locations().values_list("pk", "path"))
    return [
        (pk, paths[pk], quantity)
        for each in stock
        for (pk, _lot), quantity in each.balances.items()
    ]
