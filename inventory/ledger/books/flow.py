"""The flow of a period: what was there, what came and went, and what is left."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Min, QuerySet
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.costing import METHODS, VALUE_PLACES, Entry
from inventory.ledger.books.loading import Books
from inventory.ledger.books.valuation import Selection
from inventory.ledger.errors import listing, refusal
from inventory.ledger.storage import periods
from inventory.models import Item, Location, Movement, lookup_key
from inventory.models.quantity import PLACES, from_scaled

GROUPINGS = ("item", "category", "party", "location", "month", "supplier")
# Each figure, and the sign with which it adds to the stock.
_SIGNS = {"received": 1, "issued": -1, "discarded": -1, "counted": 1, "moved": 1, "revalued": 1}
_FIGURE_OF_ACTION = {
    **dict.fromkeys(("receive", "return_out", "reprice"), "received"),
    **dict.fromkeys(("issue", "return_in"), "issued"),
    **dict.fromkeys(("transfer", "consume", "produce"), "moved"),
    "discard": "discarded",
    "count": "counted",
}
FLOW_FIELDS = (
    *(
        name
        for figure in ("opening", "received", "issued", "discarded", "counted", "moved", "closing")
        for name in (figure, f"{figure}_value")
    ),
    "revalued_value",
)
_NO_PARTY = ""


@dataclass(frozen=True)
class Flow:
    rows: list[dict[str, Any]]
    totals: dict[str, Decimal]
    #: The ids of the items that had stock or movements whose cost is not known.
    uncosted: set[int]
    method: str

    @property
    def uncosted_items(self) -> int:
        return len(self.uncosted)


def flow(
    since: date,
    until: date,
    *,
    group_by: str = "item",
    items: QuerySet[Item] | None = None,
    scope: Scope | None = None,
    location: Location | None = None,
    party: str = "",
) -> Flow:
    """By party, or for one party, there is no opening or closing. Empty rows are left out."""
    if group_by not in GROUPINGS:
        raise refusal("group_by", _("Use one of: %(choices)s."), choices=listing(GROUPINGS))
    if since > until:
        raise refusal("since", _("This is after the last day. Swap the two."))
    selection = Selection(items, scope, location)
    # Nothing is dated in the future, so the months after this one would all be alike.
    until = min(until, max(since, periods.month_end(periods.today())))
    tally = _Tally(selection, group_by, lookup_key(party))
    spans = list(_months(since, until)) if group_by == "month" else [(since, until)]
    for books in selection.books(since - periods.ONE_DAY, until):
        for first_day, last_day in spans:
            tally.add_period(books, first_day, last_day)
    return tally.result(spans)


class _Tally:
    """Adds up the figures of each row, as the integers that `costing` works in."""

    def __init__(self, selection: Selection, group_by: str, party_key: str) -> None:
        self.selection, self.group_by, self.party_key = selection, group_by, party_key
        self.rows: dict[Any, dict[str, int]] = defaultdict(lambda: dict.fromkeys(FLOW_FIELDS, 0))
        self.parties = {_NO_PARTY: ""}
        self.uncosted: set[int] = set()
        self.month = date.min

    def add_period(self, books: Books, first_day: date, last_day: date) -> None:
        self.month = first_day
        self._add_stock(books, "opening")
        for entry in books.run_through(last_day):
            if self.selection.covers(entry.location) and entry.kind in _FIGURE_OF_ACTION:
                self._add_movement(entry, books.values[entry.id])
        self._add_stock(books, "closing")

    def result(self, spans: list[tuple[date, date]]) -> Flow:
        self._account_for_remainder()
        has_stock = self.group_by != "party" and not self.party_key
        fields = [f for f in FLOW_FIELDS if has_stock or not f.startswith(("opening", "closing"))]
        shown = {key: row for key, row in self.rows.items() if any(row[name] for name in fields)}
        totals = {name: sum(row[name] for row in shown.values()) for name in fields}
        if self.group_by == "month" and has_stock:
            for name in ("", "_value"):
                totals[f"opening{name}"] = self.rows[spans[0][0]][f"opening{name}"]
                totals[f"closing{name}"] = self.rows[spans[-1][0]][f"closing{name}"]
        rows = [label | _decimals(shown[key], fields) for key, label in self._labels(list(shown))]
        return Flow(rows, _decimals(totals, fields), self.uncosted, periods.method())

    def _key(self, item_id: int, location_id: int) -> Any:
        match self.group_by:
            case "item":
                return item_id
            case "category" | "supplier":
                return getattr(self.selection.items[item_id], self.group_by)
            case "location":
                return location_id
            case "month":
                return self.month
        return _NO_PARTY

    def _add_stock(self, books: Books, figure: str) -> None:
        if self.party_key:
            return
        for pk in books.items:
            if self.group_by == "location":
                parts = list(self.selection.by_location(books, pk))
            else:
                parts = [(0, *self.selection.held(books, pk))]
            for location, quantity, value in parts:
                if quantity:
                    row = self.rows[self._key(pk, location)]
                    row[figure] += quantity
                    row[f"{figure}_value"] += value
                    if books.pools[pk].uncosted:
                        self.uncosted.add(pk)

    def _add_movement(self, entry: Entry, value: int | None) -> None:
        if self.party_key and entry.party_key != self.party_key:
            return
        key = self._key(entry.item, entry.location)
        if self.group_by == "party" and entry.party_key and entry.party:
            key = entry.party_key
            self.parties.setdefault(key, entry.party)
        if value is None:
            self.uncosted.add(entry.item)
        figure, row = _FIGURE_OF_ACTION[entry.kind], self.rows[key]
        row[figure] += _SIGNS[figure] * entry.quantity
        row[f"{figure}_value"] += _SIGNS[figure] * (value or 0)

    def _account_for_remainder(self) -> None:
        """The change of value that no movement accounts for. It belongs to no party."""
        if self.party_key:
            return
        figure = METHODS[periods.method()].REMAINDER
        remainders: Counter[Any] = Counter()
        for key, row in self.rows.items():
            moved = sum(sign * row[f"{name}_value"] for name, sign in _SIGNS.items())
            remainder = row["closing_value"] - row["opening_value"] - moved
            remainders[_NO_PARTY if self.group_by == "party" else key] += remainder
        for key, remainder in remainders.items():
            self.rows[key][f"{figure}_value"] += _SIGNS[figure] * remainder

    def _labels(self, keys: list[Any]) -> list[tuple[Any, dict[str, Any]]]:
        """The rows in order, each with the fields that name it."""
        if self.group_by == "item":
            items = sorted(map(self.selection.items.__getitem__, keys), key=lambda i: i.sku_key)
            return [(i.pk, {"sku": i.sku, "name": i.name, "unit": i.unit}) for i in items]
        if self.group_by == "location":
            places = sorted(Location.objects.in_bulk(keys).values(), key=lambda p: p.code_key)
            return [(place.pk, {"location": place.code}) for place in places]
        if self.group_by == "month":
            return [(key, {"month": f"{key:%Y-%m}"}) for key in sorted(keys)]
        names = self.parties if self.group_by == "party" else {}
        return [(key, {self.group_by: names.get(key, key)}) for key in sorted(keys)]


def _months(since: date, until: date) -> Iterator[tuple[date, date]]:
    """The first and last day of each month in the period, but for those before any movement."""
    first = Movement.objects.aggregate(day=Min("occurred_on"))["day"] or until
    since = max(since, min(first, until).replace(day=1))
    while since <= until:
        last_day = min(periods.month_end(since), until)
        yield since, last_day
        since = last_day + periods.ONE_DAY


def _decimals(row: dict[str, int], fields: list[str]) -> dict[str, Decimal]:
    return {
        name: from_scaled(row[name], VALUE_PLACES if name.endswith("_value") else PLACES)
        for name in fields
    }
