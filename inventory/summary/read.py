"""Reading the running totals: a few rows, however large the inventory."""

from collections import Counter
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from django.db import connection
from django.utils import timezone

from inventory.models.quantity import from_scaled
from inventory.summary.measures import PLACES

LARGEST_LOCATIONS = 5


@dataclass(frozen=True)
class Totals:
    """Money is at current unit costs, and leaves out the `uncosted` items, which have none."""

    items: int
    active_items: int
    items_in_stock: int
    uncosted_items: int
    units: Decimal
    value: Decimal
    reorder_items: int
    reorder_uncosted_items: int
    reorder_units: Decimal
    reorder_cost: Decimal


@dataclass(frozen=True)
class Summary(Totals):
    largest_locations: list[dict[str, Any]]
    as_of: datetime


def totals() -> Totals:
    """Exact, as of the last committed write."""
    places = 2 * PLACES
    scaled: Counter[str] = Counter()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT measure, exponent, sum(amount) FROM inventory_total_now"
            f" WHERE measure IN {tuple(field.name for field in fields(Totals))} GROUP BY 1, 2"
        )
        for measure, exponent, amount in cursor.fetchall():
            scaled[measure] += int(amount) * 10 ** (exponent + places)
    figures: dict[str, Any] = {}
    for field in fields(Totals):
        figure = from_scaled(scaled[field.name], places)
        figures[field.name] = int(figure) if field.type is int else figure
    return Totals(**figures)


def values_in_use(field: Literal["category", "supplier"]) -> list[str]:
    """The categories or suppliers that items have, sorted, without the blank one."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT subject FROM inventory_total_now WHERE measure = %s AND subject <> ''"
            " GROUP BY subject HAVING sum(amount) > 0",
            [field],
        )
        return sorted(subject for (subject,) in cursor.fetchall())


def summary() -> Summary:
    as_of = timezone.localtime().replace(microsecond=0)
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT code, name, units FROM (
                SELECT CAST(subject AS bigint) AS location_id, sum(amount) AS units
                FROM inventory_total_now
                WHERE measure = 'location' GROUP BY subject ORDER BY 2 DESC, 1 LIMIT %s
            ) AS largest JOIN inventory_location ON id = location_id
            WHERE units > 0 ORDER BY units DESC, id""",
            [LARGEST_LOCATIONS],
        )
        largest = [
            {"location": code, "name": name, "quantity": from_scaled(int(units))}
            for code, name, units in cursor.fetchall()
        ]
    return Summary(**vars(totals()), largest_locations=largest, as_of=as_of)
