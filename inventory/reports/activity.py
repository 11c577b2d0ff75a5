"""Reports on what has been issued, and what has not."""

from datetime import timedelta
from typing import Any

from django.db.models import OuterRef, Subquery, Sum
from django.utils import timezone

from inventory.chunks import chunks
from inventory.models import Action, Item, of_reference
from inventory.reports.selection import (
    Filters,
    Row,
    Selection,
    cost_of,
    exact_sum,
    named,
    not_undone,
    start_of,
    sum_for_item,
    with_undos,
)
from inventory.reports.valuation import items_held, value_row, value_totals

TOP_MOVERS_DAYS = 30
IDLE_DAYS = 90
_SALES = (Action.ISSUE, Action.RETURN_IN)


def top_movers(filters: Filters) -> Selection:
    if filters.reference:
        # An undo does not have its original's reference.
        sales = not_undone(*_SALES).filter(of_reference(filters.reference))
    else:
        sales = with_undos(*_SALES)
    last_day = filters.until or timezone.localdate()
    sales = sales.filter(filters.stock(), filters.parties(), occurred_on__lte=last_day)
    period = f"up to {last_day}"
    # An order is found however old it is, unless a period is given.
    if not filters.reference or filters.since or filters.within_days is not None:
        first_day = filters.first_day(TOP_MOVERS_DAYS)
        sales = sales.filter(occurred_on__gte=first_day)
        if filters.party:
            # The index of parties is by booking time, which is never before the day. One day is
            # spared for a change of time zone.
            sales = sales.filter(at__gte=start_of(first_day - timedelta(1)))
        period = f"from {first_day} to {last_day}"
    # One pass over the movements, with no join, serves the totals and every page.
    sums: Any = sales.values_list("item").annotate(Sum("quantity"))
    issued = {pk: -net for pk, net in sums if net}
    items = Item.objects.values("pk", "sku", "name", "unit", "unit_cost")
    records: list[Row] = [
        item | {"quantity": issued[item["pk"]]}
        for ids in chunks(issued)
        for item in items.filter(pk__in=ids)
    ]
    records.sort(key=lambda record: (-record["quantity"], record["pk"]))

    def value(record: Row) -> Row:
        return {"value": cost_of(record["quantity"], record["unit_cost"])}

    def row(record: Row) -> Row:
        return named(record, "quantity") | value(record)

    totals = {
        "count": len(records),
        "quantity": exact_sum(issued.values()),
        "value": exact_sum(value(record)["value"] for record in records),
    }
    note = f"Issued {period}, less customers' returns and undone issues, largest first."
    if filters.scope.sees_cost:
        note += " Values are at current unit costs; kind flow has the cost of goods sold."
    return Selection(records, row, totals, note)


def idle(filters: Filters) -> Selection:
    first_day = filters.first_day(IDLE_DAYS)
    uses = filters.scope.movements(not_undone(Action.ISSUE, Action.CONSUME))
    # One range of an index, where asking item by item would visit pages from all of history.
    used = uses.filter(filters.items("item__"), occurred_on__gte=first_day).values("item")
    # What is held now, less what moved in the period, is what was there when the period began.
    moved = sum_for_item(filters.scope.movements().filter(occurred_on__gte=first_day), "item_pk")
    records = items_held(filters).exclude(item_pk__in=used).filter(held__gt=moved)
    own_uses = uses.filter(item=OuterRef("item_pk"))
    latest = Subquery(own_uses.order_by("-occurred_on").values("occurred_on")[:1])

    def row(record: Row) -> Row:
        return value_row(record) | named(record, "last_issued_on")

    where = " from this location" if filters.location else ""
    first = "most valuable" if filters.scope.sees_cost else "largest"
    note = f"In stock before {first_day}, and not issued or repacked{where} since; {first} first."
    return Selection(records.annotate(last_issued_on=latest), row, value_totals(records), note)
