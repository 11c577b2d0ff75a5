"""Giving each movement its value, by going through them in order: by day, then as booked."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import attrgetter

from inventory.costing.methods import Layer, Pool
from inventory.costing.rounding import share, split

#: An item's own cost from each day on, oldest first. The first day is `date.min`.
CostHistory = list[tuple[date, int | None]]

_CORRECTIONS = ("undo", "count", "reprice")
_DAY = attrgetter("day")


@dataclass(slots=True)
class Entry:
    """A movement."""

    id: int
    item: int
    day: date
    action: str
    quantity: int
    cost: int | None = None
    #: The movement that this undoes, restates, reprices or returns.
    origin: int | None = None
    change: int = 0
    location: int = 0
    lot: str = ""
    party: str | None = None
    party_key: str | None = None
    #: The origin's action and quantity.
    origin_action: str = ""
    origin_quantity: int = 0
    #: The movements whose value this one takes: its origin and reprices, or what was consumed.
    sources: tuple[int, ...] = ()
    #: The unit cost that the receipt behind this was last given on a day after its own.
    repriced_to: int | None = None
    #: For a reprice, how much of the receipt had gone back to the supplier by then.
    returned: int = 0
    #: For a product, the weights of all the products of its change, by their ids.
    weights: Mapping[int, int] | None = None

    @property
    def kind(self) -> str:
        """The action that it counts under. An undo counts against what it undoes."""
        return self.origin_action if self.action == "undo" else self.action


class Replay:
    """Carries each item's pool forward from the end of its day in `starts`.

    `values` has the values of earlier movements that are sources, and gains those of the entries.
    """

    def __init__(
        self,
        pools: dict[int, Pool],
        starts: Mapping[int, date],
        costs: Mapping[int, CostHistory],
        entries: Iterable[Entry],
        values: dict[int, int | None],
    ) -> None:
        self.pools, self.values = pools, values
        self._entries = sorted(entries, key=attrgetter("day", "id"))
        self._done = 0
        changes = []
        for item, history in costs.items():
            past = bisect_right(history, starts[item], key=lambda change: change[0])
            pools[item].set_standard(history[past - 1][1])
            changes += [(day, item, cost) for day, cost in history[past:]]
        self._cost_changes = sorted(changes, key=lambda change: change[0], reverse=True)

    @property
    def next_day(self) -> date | None:
        return self._entries[self._done].day if self._done < len(self._entries) else None

    def run_through(self, last_day: date) -> list[Entry]:
        """Go on to the end of a day, and give the entries that were passed."""
        end = bisect_right(self._entries, last_day, lo=self._done, key=_DAY)
        passed, self._done = self._entries[self._done : end], end
        for day, entries in groupby(passed, _DAY):
            self._change_costs(day)
            self._run_day(list(entries))
        self._change_costs(last_day)
        return passed

    def _change_costs(self, last_day: date) -> None:
        while self._cost_changes and self._cost_changes[-1][0] <= last_day:
            _day, item, cost = self._cost_changes.pop()
            self.pools[item].set_standard(cost)

    def _run_day(self, entries: list[Entry]) -> None:
        """A correction on its origin's own day counts as if the origin had been right at once."""
        ids = {entry.id for entry in entries}
        corrections: dict[int | None, list[Entry]] = defaultdict(list)
        waiting: list[Entry] = []
        for entry in entries:
            is_correction = entry.origin in ids and entry.action in _CORRECTIONS
            (corrections[entry.origin] if is_correction else waiting).append(entry)
        # Only a day's end is sure to be above zero, so goods may have to wait for a later receipt.
        while waiting:
            later = []
            for entry in waiting:
                own = corrections.get(entry.id, [])
                if self._is_ready(entry, own):
                    self._book_corrected(entry, own)
                else:
                    later.append(entry)
            if len(later) == len(waiting):
                first = later.pop(0)
                self._book_corrected(first, corrections.get(first.id, []))
            waiting = later

    def _is_ready(self, entry: Entry, corrections: list[Entry]) -> bool:
        if entry.sources and not all(source in self.values for source in entry.sources):
            return False
        quantity = entry.quantity
        for correction in corrections:
            quantity += correction.quantity
        enough = self.pools[entry.item].quantity + quantity >= 0
        return enough or quantity >= 0 or entry.kind == "transfer"

    def _book_corrected(self, entry: Entry, corrections: list[Entry]) -> None:
        """The entry keeps the value that it has alone. Each correction is worth its difference."""
        pool = self.pools[entry.item]
        if not corrections:
            self.values[entry.id] = self._book(pool, entry, entry.quantity, entry.cost)
            return
        quantity, cost, before = 0, entry.cost, None
        for each in [entry, *corrections]:
            quantity += each.quantity
            cost = each.cost if each.action == "reprice" else cost
            trial = pool if each is corrections[-1] else pool.copy()
            total = self._book(trial, entry, quantity, cost)
            unknown = (not before and total is None) or (each is not entry and before is None)
            self.values[each.id] = None if unknown and not total else (total or 0) - (before or 0)
            before = total

    def _book(self, pool: Pool, entry: Entry, quantity: int, cost: int | None) -> int | None:
        """Change the pool, and give the value of the movement, with the sign of its quantity."""
        if entry.action == "reprice":
            return self._reprice(pool, entry, cost)
        if not quantity:
            return 0
        value = self._from_sources(entry, abs(quantity)) if entry.sources else None
        if entry.kind == "transfer":
            value = value if entry.sources else _at_average(pool, abs(quantity))
        elif quantity > 0:
            value = _arrive(pool, entry, quantity, cost, value)
        else:
            value = _leave(pool, entry, -quantity, value)
        return -value if value and quantity < 0 else value

    def _from_sources(self, entry: Entry, quantity: int) -> int | None:
        if entry.repriced_to is not None:
            return quantity * entry.repriced_to
        values = [self.values.get(source) for source in entry.sources]
        if all(value is None for value in values):
            return None
        total = abs(sum(filter(None, values)))
        if entry.weights is None:
            return share(total, quantity, abs(entry.origin_quantity))
        return dict(zip(entry.weights, split(total, entry.weights.values()), strict=True))[entry.id]

    def _reprice(self, pool: Pool, entry: Entry, cost: int | None) -> int | None:
        if cost is None:
            return None
        quantity = entry.origin_quantity
        difference = quantity * cost - (self._from_sources(entry, quantity) or 0)
        kept = max(quantity - entry.returned, 0)
        pool.reprice(entry.origin or 0, quantity, difference, kept)
        return share(difference, kept, quantity)


def _at_average(pool: Pool, quantity: int) -> int | None:
    return Pool.current(pool, quantity) if pool.quantity > 0 else pool.current(quantity)


def _arrive(
    pool: Pool, entry: Entry, quantity: int, cost: int | None, value: int | None
) -> int | None:
    if entry.action == "receive":
        value = pool.at_standard(quantity) if cost is None else quantity * cost
    elif entry.action == "return_in" and value is None and pool.last_issue:
        value = pool.last_issue.worth(quantity)
    # An undo and a product are worth what their sources were, even if that is not known.
    if value is None and entry.action not in ("undo", "produce"):
        value = pool.current(quantity)
    if entry.action in ("receive", "produce"):
        pool.buy(entry.id, quantity, value)
    else:
        pool.put(entry.id, quantity, value, back=entry.action != "count")
    return value


def _leave(pool: Pool, entry: Entry, quantity: int, value: int | None) -> int | None:
    if entry.action == "undo":
        pool.forget_purchase(entry.origin or 0)
    if entry.action == "undo" or value is not None:
        pool.withdraw(entry.origin or 0, quantity, value)
        return value
    value = pool.take(quantity)
    if entry.action == "issue" and value is not None:
        pool.last_issue = Layer(entry.id, quantity, value)
    return value
