"""The books of a period: what was there, what came and went, and what is left (受払表)."""

from datetime import date
from decimal import Decimal, localcontext

from django.utils import timezone

from inventory.ledger import books
from inventory.reports.costs import is_cost
from inventory.reports.selection import UNROUNDED, Filters, Row, Selection, if_set

_TENTH = Decimal("0.1")
_GROUPING_NOTES = {
    "party": "The row without a party has all that was booked without one; group_by supplier goes"
    " by each item's usual supplier instead.",
    "supplier": "supplier is each item's usual one, as it is set now; group_by party goes by who"
    " really delivered.",
}


def flow(filters: Filters) -> Selection:
    since, until = _period(filters)
    found = books.flow(
        since,
        until,
        group_by=filters.group_by,
        items=filters.chosen_items(),
        scope=filters.scope,
        party=filters.party or "",
    )
    rows = found.rows
    if not filters.scope.sees_cost:
        quantities = [name for name in found.totals if not is_cost(name)]
        rows = [row for row in rows if any(row[name] for name in quantities)]
    if filters.sort:
        rows = _ranked(rows, filters.sort)
    totals = {"count": len(rows), **found.totals, "uncosted_items": found.uncosted_items}
    details = {"since": since, "until": until, "group_by": filters.group_by}
    details |= {"costing": found.method, **if_set(closed=is_closed(until))}
    return Selection(rows, dict, totals, _note(filters, since, until), details)


def is_closed(day: date) -> bool:
    return day <= (books.closed_through() or date.min)


def _period(filters: Filters) -> tuple[date, date]:
    today = timezone.localdate()
    until = filters.until or max(today, filters.since or today)
    if filters.since or filters.within_days is not None:
        return filters.first_day(0), until
    return until.replace(day=1), until


def _ranked(rows: list[Row], figure: str) -> list[Row]:
    """Largest first, whichever the sign, with the running share that an ABC analysis needs."""
    with localcontext(UNROUNDED):
        rows = sorted(rows, key=lambda row: -abs(row[figure]))
        whole, so_far = sum(abs(row[figure]) for row in rows), Decimal(0)
        for row in rows if whole else ():
            so_far += abs(row[figure])
            row["cumulative_percent"] = (100 * so_far / whole).quantize(_TENTH)
    return rows


def _note(filters: Filters, since: date, until: date) -> str:
    sentences = [
        f"From {since} to {until}, by {filters.group_by}. received and issued are net of returns,"
        " counted is what counts gained or lost, and moved is transfers and repacking."
    ]
    if filters.scope.sees_cost:
        sentences.append(
            f"Values are by {books.method()} costing. issued_value is the cost of goods sold, and"
            " received_value is purchases. Uncosted items add nothing to them."
        )
    return " ".join([*sentences, _GROUPING_NOTES.get(filters.group_by, "")]).strip()
