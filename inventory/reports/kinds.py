"""Checking a report's arguments, and running it."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import QuerySet

from inventory import ledger, summary
from inventory.reports import activity, on_hand, upcoming
from inventory.reports.selection import Filters, Row, Selection
from inventory.search import normalize

_ALWAYS = ("sku", "supplier", "category")
_PERIOD = ("within_days", "since", "until")
_REPORTS: dict[str, tuple[Callable[[Filters], Selection], tuple[str, ...]]] = {
    "reorder": (upcoming.reorder, _ALWAYS),
    "expiring": (upcoming.expiring, (*_ALWAYS, "location", "within_days", "until")),
    "location": (on_hand.location, (*_ALWAYS, "location", "as_of")),
    "holds": (upcoming.holds, (*_ALWAYS, "reference", *_PERIOD)),
    "valuation": (on_hand.valuation, (*_ALWAYS, "location", "as_of")),
    "top_movers": (activity.top_movers, (*_ALWAYS, "location", "reference", *_PERIOD)),
    "idle": (activity.idle, (*_ALWAYS, "location", "within_days", "since")),
}
KINDS = tuple(_REPORTS)
_LOOKING_BACK = ("top_movers", "idle")


class ReportError(ValueError):
    """`problems` maps each bad argument to what is wrong with it."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {problem}" for name, problem in problems.items()))
        self.problems = problems


@dataclass(frozen=True)
class Report:
    count: int
    totals: dict[str, Any]
    rows: list[Row]
    note: str
    """What was counted, for which days and at which cost."""


def report(
    kind: str,
    *,
    limit: int = 10,
    paginate: Callable[[QuerySet[Any, Any]], Iterable[Row]] | None = None,
    **arguments: Any,
) -> Report:
    """The first `limit` rows, or those that `paginate` picks. Blank arguments are left out.

    Raises `ReportError`, or `ledger.NotFound` for an unknown `sku` or `location`.
    """
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    _check(kind, given)
    hints: list[str] = []
    if "sku" in given:
        given["item"] = ledger.find_item(given.pop("sku"))
    if "location" in given:
        given["location"] = ledger.find_location(given["location"])
    for field in ("supplier", "category"):
        if field in given:
            given[field] = _spellings(field, given[field], hints)
    selection = _REPORTS[kind][0](Filters(**given))
    records = paginate(selection.records) if paginate else selection.records[:limit]
    totals = dict(selection.totals)
    rows = [selection.row(record) for record in records]
    return Report(totals.pop("count"), totals, rows, " ".join([*hints, selection.note]))


def _check(kind: str, given: dict[str, Any]) -> None:
    if kind not in _REPORTS:
        raise ReportError({"kind": f"Use one of: {', '.join(KINDS)}."})
    takes = _REPORTS[kind][1]
    problems = {
        name: f"The {kind} report does not take this. It takes: {', '.join(takes)}."
        for name in given
        if name not in takes
    }
    other_end = "since" if kind in _LOOKING_BACK else "until"
    if "within_days" in given and other_end in given:
        problems.setdefault("within_days", f"Give this or {other_end}, not both.")
    if "since" in given and "until" in given and given["since"] > given["until"]:
        problems.setdefault("since", "This is later than until. Swap them.")
    if problems:
        raise ReportError(problems)


def _spellings(field: Literal["category", "supplier"], text: str, hints: list[str]) -> list[str]:
    """The stored names that `text` is a spelling of. If there are none, add a hint."""
    key = normalize(text)
    keys = {name: normalize(name) for name in summary.values_in_use(field)}
    found = [name for name in keys if keys[name] == key]
    if not found:
        close = difflib.get_close_matches(key, keys.values())
        near = [name for name in keys if key in keys[name] or keys[name] in close][:5]
        hints.append(f"No item has this {field}." + (f" Near: {', '.join(near)}." if near else ""))
    return found
