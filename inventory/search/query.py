"""Ranked search. It is the most frequent call, so it is one statement of plain SQL."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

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
    SELECT page.rank, item.id, item.sku, item.name, item.unit, item.active, item.reserved,
        location.code, balance.quantity, location.path || location.id || '/',
        CASE WHEN balance.blocked THEN 'blocked' WHEN balance.expires_on < %s THEN 'expired'
            WHEN location.sellable AND location.parent_sellable THEN 'sellable' END,
        {{has_sites}}
    FROM page
    CROSS JOIN inventory_item AS item
    LEFT JOIN inventory_balance AS balance ON balance.item_id = item.id AND balance.quantity > 0
    LEFT JOIN inventory_location AS location ON location.id = balance.location_id
    WHERE item.id = page.id"""
_HAS_SITES = "EXISTS (SELECT 1 FROM inventory_usersite WHERE user_id = {:d})"


@dataclass(frozen=True)
class SearchPage:
    rows: list[dict[str, Any]]
    next: tuple[int, int] | None = None
    """What to pass as `after` for the following page."""


@dataclass
class _Hit:
    """An item, with the quantities of its balances as the database stores them."""

    sku: str
    name: str
    unit: str
    active: bool
    reserved: int
    by_location: Counter[str] = field(default_factory=Counter)
    by_state: Counter[str | None] = field(default_factory=Counter)


def search(
    query: str, *, limit: int = 10, after: tuple[int, int] | None = None, scope: Any = None
) -> SearchPage:
    """Items that contain every word: a whole SKU or barcode first, then name, then alias.

    With an `inventory.access.Scope`, the quantities are those of its sites.
    """
    key, words = _parse(query)
    if not words:
        return SearchPage([])
    rank, last_id = after or (0, 0)
    # The partial matches include the exact ones, so the limit grows by their number.
    sql, params = matches(
        words,
        after=last_id if rank == _PARTIAL else 0,
        limit=f"{limit + 1:d} + (SELECT count(*) FROM exact)",
    )
    today = connection.ops.adapt_datefield_value(timezone.localdate())
    params = [*[key] * 4, *params, rank, last_id, limit + 1, today]
    has_sites = _HAS_SITES.format(scope.user.pk) if scope and scope.user else "false"
    with connection.cursor() as cursor:
        cursor.execute(_PAGE.format(matches=sql, has_sites=has_sites), params)
        records = cursor.fetchall()

    seen = scope.sites_given(records[0][-1]) if scope and records else []
    sites = tuple(site.child_path for site in seen)
    found: dict[tuple[int, int], _Hit] = {}
    for record in records:
        if (hit := found.get(record[:2])) is None:
            hit = found[record[:2]] = _Hit(*record[2:7])
        location, quantity, path, state = record[7:-1]
        if quantity and (not sites or path.startswith(sites)):
            hit.by_location[location] += quantity
            hit.by_state[state] += quantity
    if sites:
        hits = {pk: hit for (_rank, pk), hit in found.items() if hit.reserved}
        for pk, reserved in scope.items().filter(pk__in=hits).values_list("pk", "seen_reserved"):
            hits[pk].reserved = int(reserved * _SCALE)
    order = sorted(found)
    rows = [_row(found[position]) for position in order[:limit]]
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


def _row(hit: _Hit) -> dict[str, Any]:
    stock = hit.by_location
    largest = sorted(stock.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_LOCATIONS]
    unusable = [state for state in ("expired", "blocked") if state in hit.by_state]
    row: dict[str, Any] = {
        "sku": hit.sku,
        "name": hit.name,
        "unit": hit.unit,
        "on_hand": stock.total() / _SCALE,
        "available": (hit.by_state["sellable"] - hit.reserved) / _SCALE,
        **{state: hit.by_state[state] / _SCALE for state in unusable},
        "locations": [{"location": code, "quantity": held / _SCALE} for code, held in largest],
    }
    if len(stock) > MAX_LOCATIONS:
        row["more_locations"] = len(stock) - MAX_LOCATIONS
    if not hit.active:
        row["inactive"] = True
    return row
