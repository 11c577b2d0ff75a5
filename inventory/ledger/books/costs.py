"""The history of each item's own cost."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal

from inventory.chunks import chunks
from inventory.costing import CostHistory
from inventory.ledger.storage.sql import select_in
from inventory.models.quantity import from_scaled


def cost_histories(item_ids: Iterable[int]) -> dict[int, CostHistory]:
    """In one statement, so that an edit is seen whole or not at all."""
    sql = """
        SELECT item.id, item.unit_cost, past.replaced_on, past.unit_cost FROM inventory_item AS item
        LEFT JOIN inventory_pastcost AS past ON past.item_id = item.id
        WHERE item.id IN ({ids}) ORDER BY past.replaced_on, past.id"""
    current: dict[int, int | None] = {}
    replaced: dict[int, dict[date, int | None]] = defaultdict(dict)
    for ids in chunks(item_ids):
        for pk, cost, day, old in select_in(sql, ids):
            current[pk] = cost
            if day:
                # Of several edits in a day, the first replaced the cost of the day before.
                replaced[pk].setdefault(day, old)
    return {pk: _history(replaced.get(pk, {}), cost) for pk, cost in current.items()}


def cost_on(item_id: int, day: date) -> Decimal | None:
    return cost_in(cost_histories([item_id])[item_id], day)


def cost_in(history: CostHistory, day: date) -> Decimal | None:
    cost = [cost for since, cost in history if since <= day][-1]
    return None if cost is None else from_scaled(cost)


def _history(replaced: Mapping[date, int | None], current: int | None) -> CostHistory:
    return list(zip([date.min, *replaced], [*replaced.values(), current], strict=True))
