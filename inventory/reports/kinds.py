"""The kinds of report, the arguments that each takes, and running one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inventory import ledger
from inventory.access import Scope
from inventory.ledger import books
from inventory.reports import (
    activity,
    changes,
    flow,
    hints,
    on_hand,
    orders,
    purchasing,
    trace,
    valuation,
)
from inventory.reports.costs import is_cost, without_costs
from inventory.reports.selection import Filters, Row, Selection


class _Kind(NamedTuple):
    select: Callable[[Filters], Selection]
    takes: tuple[str, ...]
    #: An argument that must be given.
    needs: str = ""
    permission: str = "view_balance"


_ITEMS = ("sku", "supplier", "category")
_STOCK = (*_ITEMS, "location")
_ORDER = ("reference", "party")
_PERIOD = ("within_days", "since", "until")
_KINDS = {
    "reorder": _Kind(purchasing.reorder, _STOCK),
    "expiring": _Kind(on_hand.expiring, (*_STOCK, "within_days", "until")),
    "location": _Kind(on_hand.location, (*_STOCK, "as_of")),
    "holds": _Kind(orders.holds, (*_STOCK, *_ORDER, *_PERIOD)),
    "valuation": _Kind(valuation.valuation, (*_STOCK, "as_of")),
    "top_movers": _Kind(activity.top_movers, (*_STOCK, *_ORDER, *_PERIOD)),
    "idle": _Kind(activity.idle, (*_STOCK, "within_days", "since")),
    "items": _Kind(purchasing.items, _STOCK, permission="view_item"),
    "order": _Kind(orders.order, (*_STOCK, *_ORDER), permission="view_hold"),
    "pick": _Kind(orders.pick, ("reference", "location"), "reference", "view_hold"),
    "trace": _Kind(trace.trace, ("sku", "lot"), "lot", "view_movement"),
    "changes": _Kind(
        changes.changes, (*_ITEMS, *_ORDER, "user", "mine", *_PERIOD), permission="view_change"
    ),
    "flow": _Kind(
        flow.flow, (*_STOCK, "party", *_PERIOD, "group_by", "sort"), permission="view_movement"
    ),
}
KINDS = tuple(_KINDS)
#: What a user needs for each kind. `report` does not check it: the caller does.
PERMISSIONS = {name: f"inventory.{kind.permission}" for name, kind in _KINDS.items()}
_LOOKING_BACK = ("top_movers", "idle", "changes", "flow")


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
    details: dict[str, Any] = field(default_factory=dict)
    """Facts about the whole report, such as an order's `party`, or the period of a flow."""


def report(
    kind: str,
    *,
    scope: Scope | None = None,
    limit: int = 10,
    paginate: Callable[[Any], Iterable[Any]] | None = None,
    **arguments: Any,
) -> Report:
    """The first `limit` rows, or those that `paginate` picks. Blank arguments are left out.

    `scope` limits the report to a user's sites, and removes costs that they may not see.
    Raises `ReportError`, or `ledger.NotFound` for an unknown item, location, lot or order.
    """
    scope = scope or Scope()
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    _check(kind, given)
    _check_sort(scope, given)
    filters, notes = _resolve(scope, given)
    selection = _KINDS[kind].select(filters)
    records = paginate(selection.records) if paginate else selection.records[:limit]
    totals, details = dict(selection.totals), selection.details
    rows = [selection.row(record) for record in records]
    if not scope.sees_cost:
        totals, rows, details = map(without_costs, (totals, rows, details))
    notes.append(selection.note)
    if scope.limited:
        notes.append(f"Only your sites: {', '.join(site.code for site in scope.sites)}.")
    note = " ".join(filter(None, notes))
    return Report(totals.pop("count"), totals, rows, note, details)


def _check(kind: str, given: dict[str, Any]) -> None:
    if kind not in _KINDS:
        raise ReportError({"kind": f"Use one of: {', '.join(KINDS)}."})
    takes, needs = _KINDS[kind].takes, _KINDS[kind].needs
    problems = {
        name: f"The {kind} report does not take this. It takes: {', '.join(takes)}."
        for name in given
        if name not in takes
    }
    if kind == "valuation" and "group_by" in problems:
        problems["group_by"] += " For value by group, use flow with until: see closing_value."
    if needs and needs not in given:
        problems[needs] = f"The {kind} report needs this."
    other_end = "since" if kind in _LOOKING_BACK else "until"
    if "within_days" in given and other_end in given:
        problems.setdefault("within_days", f"Give this or {other_end}, not both.")
    if "since" in given and "until" in given and given["since"] > given["until"]:
        problems.setdefault("since", "This is later than until. Swap them.")
    if problems:
        raise ReportError(problems)


def _check_sort(scope: Scope, given: dict[str, Any]) -> None:
    """The order of the rows must not reveal costs, and a party has no stock."""
    figures = [name for name in books.FLOW_FIELDS if scope.sees_cost or not is_cost(name)]
    if "party" in given or given.get("group_by") == "party":
        figures = [name for name in figures if not name.startswith(("opening", "closing"))]
    if given.get("sort", figures[0]) not in figures:
        raise ReportError({"sort": f"Use one of: {', '.join(figures)}."})


def _resolve(scope: Scope, given: dict[str, Any]) -> tuple[Filters, list[str]]:
    """The filters with their names looked up, and hints for the names that match nothing."""
    values, notes = dict(given), []
    if "sku" in given:
        values["item"] = ledger.find_item(values.pop("sku"))
    if "location" in given:
        values["location"] = ledger.find_location(given["location"], scope=scope)
    for name in hints.ITEM_NAMES:
        if name in given:
            values[name], hint = hints.spellings(name, given[name])
            notes.append(hint)
    if "party" in given:
        notes.append(hints.party_hint(scope, given["party"]))
    return Filters(scope, **values), notes
