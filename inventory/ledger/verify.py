"""Checking the stored balances and totals against the rows that they are derived from."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.db import connection

from inventory.ledger.books import verify as books
from inventory.ledger.storage.totals import BALANCES, BALANCES_OF_TOTAL
from inventory.models import Item, Location, format_quantity
from inventory.models.quantity import from_scaled

# One statement each, so that each sees one moment and writers may carry on meanwhile.
_BALANCES = """
    SELECT item_id, location_id, lot, SUM(kept), SUM(moved) FROM (
        SELECT item_id, location_id, lot, quantity AS kept, 0 AS moved FROM inventory_balance
        UNION ALL SELECT item_id, location_id, lot, 0, quantity FROM inventory_movement
    ) AS both_sides GROUP BY item_id, location_id, lot HAVING SUM(kept) <> SUM(moved)
"""
_TOTAL = """
    SELECT sku, {total}, COALESCE(parts.total, 0) FROM inventory_item
    LEFT JOIN (SELECT item_id, SUM(quantity) AS total FROM {source} GROUP BY item_id) AS parts
    ON parts.item_id = inventory_item.id WHERE {total} <> COALESCE(parts.total, 0)
"""
_MISPLACED = """
    SELECT place.code FROM inventory_location AS place
    LEFT JOIN inventory_location AS parent ON parent.id = place.parent_id
    WHERE place.path <> coalesce(parent.path || parent.id || '/', '')
        OR place.parent_sellable <> coalesce(parent.sellable AND parent.parent_sellable, true)
"""
_SOURCES = {
    **{total: f"{BALANCES} WHERE {condition}" for total, condition in BALANCES_OF_TOTAL.items()},
    "reserved": "inventory_hold WHERE status = 'open' AND kind = 'reserved'",
    "on_order": "inventory_hold WHERE status = 'open' AND kind = 'expected'",
}


def discrepancies() -> Iterator[str]:
    """A line for each balance, item total, checkpoint and closed month that is off."""
    for item_id, location_id, lot, kept, moved in _rows(_BALANCES):
        place = f"{Item.objects.get(pk=item_id).sku} in {Location.objects.get(pk=location_id)}"
        place += f", lot {lot}" if lot else ""
        yield f"{place}: the balance is {_show(kept)}, but its movements add up to {_show(moved)}."
    for total, source in _SOURCES.items():
        for sku, kept, added in _rows(_TOTAL.format(total=total, source=source)):
            yield f"{sku}: {total} is {_show(kept)}, but its parts add up to {_show(added)}."
    for (code,) in _rows(_MISPLACED):
        yield f"{code}: what it stores about the locations above it does not match them."
    yield from books.discrepancies()


def _rows(sql: str) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def _show(stored: int | Decimal) -> str:
    return format_quantity(from_scaled(int(stored)))
