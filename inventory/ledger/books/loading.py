"""Reading what a replay needs: each item's checkpoint, and its movements since."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from operator import attrgetter
from typing import Any, NamedTuple

from inventory.chunks import chunks
from inventory.costing import METHODS, Entry, Pool, Replay
from inventory.costing.methods import Layer
from inventory.ledger.books.costs import cost_histories
from inventory.ledger.storage import periods
from inventory.ledger.storage.sql import select_in
from inventory.models import Checkpoint

#: Quantities by location id and lot.
Balances = dict[tuple[int, str], int]

_ORDER = attrgetter("day", "id")
# In the order of `Entry`'s fields. Plain SQL, since a month has thousands of rows.
_MOVEMENTS = """
    SELECT id, item_id, occurred_on, action, quantity, unit_cost, origin_id, change_id,
        location_id, lot, party, party_key FROM inventory_movement WHERE """
_LATEST_CHECKPOINTS = """
    SELECT id, item_id, day, CAST(state AS text) FROM inventory_checkpoint WHERE id IN (
        SELECT (
            SELECT id FROM inventory_checkpoint
            WHERE item_id = item.id AND method = %s AND day <= %s ORDER BY day DESC LIMIT 1
        ) FROM inventory_item AS item WHERE item.id IN ({ids}))"""
# Each item's last checkpoint on or before a day, and all of its later ones. As a single join,
# PostgreSQL would read every checkpoint that the items ever had.
_CHECKPOINTS_FROM = f"""
    {_LATEST_CHECKPOINTS} UNION ALL
    SELECT id, item_id, day, CAST(state AS text) FROM inventory_checkpoint
    WHERE method = %s AND day > %s AND item_id IN ({{ids}}) ORDER BY day"""


class MonthEnd(NamedTuple):
    """The fields of a `Checkpoint`, but for its method."""

    item_id: int
    day: date
    state: dict[str, Any]
    movement_values: dict[str, int | None]


class Snapshot(NamedTuple):
    """Some items' stock at the end of a day, by item id."""

    pools: dict[int, Pool]
    balances: dict[int, Balances]


class Books:
    """Some items, replayed from their last checkpoints on or before `start`, up to `until`.

    What a product is worth depends on what it was made of, so those items are replayed too.
    """

    def __init__(self, item_ids: Iterable[int], start: date, until: date) -> None:
        self.items = set(item_ids)
        self.starts: dict[int, date] = {}
        self.balances: dict[int, Balances] = {}
        self.pools: dict[int, Pool] = {}
        self._entries: dict[int, Entry] = {}
        sources: dict[int, Entry] = {}
        wanted = self.items
        while wanted:
            entries = self._load(wanted, start, until)
            sources |= _link_origins(entries, self._entries) | _link_products(entries)
            wanted = {source.item for source in sources.values()} - self.pools.keys()
        earlier = [source for source in sources.values() if source.day <= self.starts[source.item]]
        self.values = stored_values((each.id, each.item, each.day) for each in earlier)
        if dropped := [each for each in earlier if each.id not in self.values]:
            # A back-dated change has dropped their checkpoints meanwhile.
            self.values |= replayed_values((each.id, each.item, each.day) for each in dropped)
        costs = cost_histories(self.pools)
        self._replay = Replay(self.pools, self.starts, costs, self._entries.values(), self.values)

    def run_through(self, day: date) -> list[Entry]:
        """Go on to the end of a day, and give the movements of `items` that were passed."""
        passed = [entry for entry in self._replay.run_through(day) if entry.item in self.items]
        for entry in passed:
            balances, key = self.balances[entry.item], (entry.location, entry.lot)
            if quantity := balances.get(key, 0) + entry.quantity:
                balances[key] = quantity
            else:
                balances.pop(key, None)
        return passed

    def checkpoints(self, last_day: date) -> Iterator[MonthEnd]:
        """Go on through each month that ends by `last_day`, and give its checkpoints."""
        while (day := self._replay.next_day) and (day := periods.month_end(day)) <= last_day:
            moved: dict[int, dict[str, int | None]] = defaultdict(dict)
            for entry in self.run_through(day):
                moved[entry.item][str(entry.id)] = self.values[entry.id]
            for pk, values in moved.items():
                yield MonthEnd(pk, day, _as_state(self.pools[pk], self.balances[pk]), values)

    def _load(self, item_ids: Collection[int], start: date, until: date) -> list[Entry]:
        method, used = periods.method(), {}
        for pk in item_ids:
            self.starts[pk], self.pools[pk], self.balances[pk] = date.min, METHODS[method](), {}
        for ids in chunks(item_ids):
            for checkpoint, pk, day, state in select_in(_LATEST_CHECKPOINTS, ids, method, start):
                used[checkpoint], self.starts[pk] = pk, day
                self.balances[pk] = _restore(self.pools[pk], json.loads(state))
        by_start = defaultdict(list)
        for pk in item_ids:
            by_start[self.starts[pk]].append(pk)
        since = "occurred_on > %s AND occurred_on <= %s AND item_id IN ({ids})"
        entries = [e for day, ids in by_start.items() for e in _read(since, ids, day, until)]
        # Each statement sees what was committed by then. Start again if a checkpoint has gone.
        if stale := {used[checkpoint] for checkpoint in _gone(used)}:
            entries = [entry for entry in entries if entry.item not in stale]
            entries += self._load(stale, start, until)
        self._entries.update((entry.id, entry) for entry in entries)
        return entries


def snapshots(item_ids: list[int], days: list[date]) -> Iterator[Snapshot]:
    """For ascending days, of which all but the last end a month. Use each before taking the next.

    Only what follows an item's last checkpoint is replayed.
    """
    method, first, last = periods.method(), days[0], days[-1]
    rows = select_in(_CHECKPOINTS_FROM, item_ids, method, first)
    stored = deque(row[1:] for row in rows if row[2] <= last)
    books = Books(item_ids, last, last)
    starts = dict.fromkeys(item_ids, date.min)
    if any(books.starts[pk] != day for pk, day in (starts | {r[0]: r[1] for r in stored}).items()):
        # A write has made or dropped a checkpoint between the two reads.
        yield from snapshots(item_ids, days)
        return
    past = Snapshot({pk: METHODS[method]() for pk in item_ids}, {pk: {} for pk in item_ids})
    # In a month without a checkpoint nothing moved, and only a new cost can change the value.
    cost_changes = Replay(past.pools, starts, cost_histories(item_ids), [], {})
    for day in days:
        while stored and stored[0][1] <= day:
            pk, month_end, state = stored.popleft()
            cost_changes.run_through(month_end)
            past.balances[pk] = _restore(past.pools[pk], json.loads(state))
            past.pools[pk].set_standard(past.pools[pk].standard)
        cost_changes.run_through(day)
        books.run_through(day)
        source: dict[int, Books | Snapshot] = {
            pk: books if books.starts[pk] <= day else past for pk in item_ids
        }
        yield Snapshot(
            {pk: each.pools[pk] for pk, each in source.items()},
            {pk: each.balances[pk] for pk, each in source.items()},
        )


def stored_values(movements: Iterable[tuple[int, int, date]]) -> dict[int, int | None]:
    """For each id, item and day whose month has a checkpoint, the value that it holds."""
    by_month: dict[date, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for pk, item, day in movements:
        by_month[periods.month_end(day)][item].append(pk)
    values: dict[int, int | None] = {}
    for day, by_item in by_month.items():
        stored = Checkpoint.objects.filter(method=periods.method(), day=day)
        for ids in chunks(by_item):
            for item, held in stored.filter(item__in=ids).values_list("item_id", "movement_values"):
                values |= {pk: held[str(pk)] for pk in by_item[item] if str(pk) in held}
    return values


def replayed_values(movements: Iterable[tuple[int, int, date]]) -> dict[int, int | None]:
    ids, items, days = zip(*movements, strict=True)
    books = Books(items, min(days) - periods.ONE_DAY, max(days))
    books.run_through(max(days))
    return {pk: books.values[pk] for pk in ids}


def _read(condition: str, ids: Iterable[int], *params: Any) -> list[Entry]:
    sql = _MOVEMENTS + condition
    return [Entry(*row) for part in chunks(ids) for row in select_in(sql, part, *params)]


def _gone(checkpoints: Collection[int]) -> set[int]:
    sql = "SELECT id FROM inventory_checkpoint WHERE id IN ({ids})"
    return set(checkpoints) - {pk for ids in chunks(checkpoints) for (pk,) in select_in(sql, ids)}


def _link_origins(entries: list[Entry], loaded: dict[int, Entry]) -> dict[int, Entry]:
    """Tell entries about their origins, and give the movements whose values they take."""
    # A restated count is a gain or loss of its own.
    linked = [entry for entry in entries if entry.origin and entry.action != "count"]
    ids = {entry.origin for entry in linked if entry.origin}
    origins = {pk: loaded[pk] for pk in ids if pk in loaded}
    origins |= {entry.id: entry for entry in _read("id IN ({ids})", ids - origins.keys())}
    receipts = {pk: receipt for pk, each in origins.items() if (receipt := _receipt_of(each))}
    reprices: dict[int | None, list[Entry]] = defaultdict(list)
    returns = []
    for entry in sorted(_read("origin_id IN ({ids})", set(receipts.values())), key=_ORDER):
        if entry.action == "reprice":
            reprices[entry.origin].append(entry)
        elif entry.action == "return_out":
            returns.append(entry)
    _link_returns([entry for entry in linked if entry.action == "reprice"], returns)
    needed: dict[int, Entry] = {}
    for entry in linked:
        origin = origins[entry.origin or 0]
        sources = [origin] + [
            each
            for each in reprices[origin.id]
            if each.day == origin.day or _ORDER(each) < _ORDER(entry)
        ]
        # A late reprice's value leaves out what was returned, so only its cost gives the price.
        for each in reprices[receipts.get(origin.id)]:
            is_late = each.day > origin.day or origin.action == "return_out"
            if is_late and each.cost is not None and _ORDER(origin) < _ORDER(each) < _ORDER(entry):
                entry.repriced_to = each.cost
        entry.origin_action, entry.origin_quantity = origin.action, origin.quantity
        entry.sources = tuple(source.id for source in sources)
        needed.update((source.id, source) for source in sources)
    return needed


def _receipt_of(movement: Entry) -> int | None:
    """Its own id if it is a receipt, or that of the receipt which it sent back."""
    return {"receive": movement.id, "return_out": movement.origin}.get(movement.action)


def _link_returns(reprices: list[Entry], returns: list[Entry]) -> None:
    """Tell reprices how much of their receipts had gone back to the supplier before them."""
    by_receipt = defaultdict(list)
    for each in returns:
        by_receipt[each.origin].append(each)
    pairs = [
        (reprice, each)
        for reprice in reprices
        for each in by_receipt[reprice.origin]
        if _ORDER(each) < _ORDER(reprice)
    ]
    undos = {undo.origin: undo for undo in _read("origin_id IN ({ids})", {e.id for _, e in pairs})}
    for reprice, each in pairs:
        undo = undos.get(each.id)
        if not undo or (undo.day > each.day and _ORDER(undo) > _ORDER(reprice)):
            reprice.returned -= each.quantity


def _link_products(entries: list[Entry]) -> dict[int, Entry]:
    """Tell products what they were made of, and give those movements."""
    products = [entry for entry in entries if entry.action == "produce"]
    consumed: dict[int, list[Entry]] = defaultdict(list)
    produced: dict[int, list[Entry]] = defaultdict(list)
    for entry in _read("change_id IN ({ids}) ORDER BY id", {each.change for each in products}):
        if entry.action in ("consume", "produce"):
            (consumed if entry.action == "consume" else produced)[entry.change].append(entry)
    for entry in products:
        siblings = produced[entry.change]
        by_cost = all(each.cost for each in siblings)
        entry.weights = {e.id: e.quantity * ((by_cost and e.cost) or 1) for e in siblings}
        entry.sources = tuple(source.id for source in consumed[entry.change])
    return {source.id: source for sources in consumed.values() for source in sources}


def _as_state(pool: Pool, balances: Balances) -> dict[str, Any]:
    return {
        "balances": sorted([*key, quantity] for key, quantity in balances.items()),
        "value": pool.value,
        "uncosted": pool.uncosted,
        "purchases": [list(layer) for layer in pool.purchases],
        "last_issue": pool.last_issue and list(pool.last_issue),
        "layers": [list(layer) for layer in pool.layers],
    }


def _restore(pool: Pool, state: dict[str, Any]) -> Balances:
    balances = {(location, lot): quantity for location, lot, quantity in state["balances"]}
    pool.quantity, pool.value = sum(balances.values()), state["value"]
    pool.uncosted = state["uncosted"]
    pool.purchases = list(map(Layer._make, state["purchases"]))
    pool.last_issue = state["last_issue"] and Layer._make(state["last_issue"])
    pool.layers = list(map(Layer._make, state["layers"]))
    return balances
