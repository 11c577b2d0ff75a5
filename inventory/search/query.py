"""Ranked search. It is the hottest path, so it is one statement of plain SQL."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from inventory.search.index import matches
from inventory.search.text import normalize

MAX_QUERY_LENGTH = 255
MAX_LOCATIONS = 20
_PARTIAL = 3  # The rank of a match that is not a whole SKU, barcode, name or alias.
_SCALE = Decimal(10_000)  # How a QuantityField is stored.

_PAGE = f"""
    WITH exact AS (
        SELECT 0 AS rank, id FROM inventory_item WHERE sku_key = %s
        UNION ALL SELECT 0, item_id FROM inventory_barcode WHERE key = %s
        UNION ALL SELECT 1, id FROM inventory_item WHERE name_key = %s
        UNION ALL SELECT 2, item_id FROM inventory_alias WHERE key = %s
    ), page AS (
        SELECT min(rank) AS rank, id
        FROM (SELECT * FROM exact UNION ALL SELECT {_PARTIAL}, id FROM ({{matches}}) AS m) AS hit
        GROUP BY id HAVING (min(rank), id) > (%s, %s) ORDER BY 1, 2 LIMIT %s
    )
    SELECT page.rank, item.id, item.sku, item.name, item.unit, item.active, item.on_hand,
        item.sellable - item.reserved, location.code, balance.quantity
    FROM page
    CROSS JOIN inventory_item AS item
    LEFT JOIN inventory_balance AS balance ON balance.item_id = item.id AND balance.quantity > 0
    LEFT JOIN inventory_location AS location ON location.id = balance.location_id
    WHERE item.id = page.id"""


@dataclass(frozen=True)
class SearchPage:
    rows: list[dict[str, Any]]
    next: tuple[int, int] | None = None
    """What to pass as `after` for the following page."""


def search(query: str, *, limit: int = 10, after: tuple[int, int] | None = None) -> SearchPage:
    """Items that contain every word: a whole SKU or barcode first, then name, then alias."""
    key, words = _parse(query)
    if not words:
        return SearchPage([])
    rank, last_id = after or (0, 0)
    # The exact matches are among the partial ones too, so that many more are asked for.
    sql, params = matches(
        words,
        after=last_id if rank == _PARTIAL else 0,
        limit=f"{limit + 1:d} + (SELECT count(*) FROM exact)",
    )
    with connection.cursor() as cursor:
        cursor.execute(_PAGE.format(matches=sql), [*[key] * 4, *params, rank, last_id, limit + 1])
        records = cursor.fetchall()

    found: dict[tuple[int, int], tuple[Any, dict[str, int]]] = {}
    for record in records:
        _, stock = found.setdefault(record[:2], (record[2:8], {}))
        location, quantity = record[8:]
        if quantity:
            stock[location] = stock.get(location, 0) + quantity
    order = sorted(found)
    rows = [_row(*found[position]) for position in order[:limit]]
    return SearchPage(rows, order[limit - 1] if len(order) > limit else None)


def matching(
    queryset: QuerySet[Any], query: str, *, field: str = "pk", limit: int | None = None
) -> QuerySet[Any]:
    """Keep the rows whose item contains every word, unranked; a blank query keeps them all.

    `field` names the item on other models: `matching(movements, text, field="item")`. With
    `limit`, only the oldest so many items match, and a common word costs no more than a rare one.
    """
    _, words = _parse(query)
    if not words:
        return queryset
    ids = matches(words) if limit is None else matches(words, limit=f"{limit:d}")
    return queryset.filter(**{f"{field}__in": RawSQL(*ids)})


def _parse(query: str) -> tuple[str, list[str]]:
    key = normalize(query[:MAX_QUERY_LENGTH])
    return key, list(dict.fromkeys(key.split()))


def _row(item: Any, stock: dict[str, int]) -> dict[str, Any]:
    sku, name, unit, active, on_hand, available = item
    largest = sorted(stock.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_LOCATIONS]
    row = {
        "sku": sku,
        "name": name,
        "unit": unit,
        "on_hand": on_hand / _SCALE,
        "available": available / _SCALE,
        "locations": [{"location": code, "quantity": held / _SCALE} for code, held in largest],
    }
    if len(stock) > MAX_LOCATIONS:
        row["more_locations"] = len(stock) - MAX_LOCATIONS
    if not active:
        row["inactive"] = True
    return row
