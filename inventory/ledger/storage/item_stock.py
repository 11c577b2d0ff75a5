"""One item's balances and open holds in memory, indexed so that no line has to scan them all.

An *area* is a location with all below it, by its id, or `EVERYWHERE`. Usable stock and reservations
are totalled for each area, because a reservation that names a site can be served only from there.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from inventory.models import Balance, Hold, Item, Location, lookup_key

Area = int | None
EVERYWHERE: Area = None
HOLD_TOTALS: dict[str, str] = {Hold.Kind.RESERVED: "reserved", Hold.Kind.EXPECTED: "on_order"}
ZERO = Decimal(0)


@dataclass(frozen=True)
class Shortfall:
    """How much of a reservation there is no usable stock for."""

    hold: Hold
    quantity: Decimal


def areas_of(location: Location | None) -> list[Area]:
    """Every area that a location is in, the widest first."""
    return [EVERYWHERE, *(location.lineage if location else ())]


def serving_order(hold: Hold) -> tuple[bool, float]:
    """Backorders wait behind the other reservations, oldest first."""
    return hold.backorder, hold.pk or float("inf")


class ItemStock:
    """Change balances and holds only through `update` and `update_hold`: they keep the totals."""

    def __init__(
        self, item: Item, balances: Iterable[Balance], holds: Iterable[Hold], today: date
    ) -> None:
        self.item, self.today = item, today
        self.balances: list[Balance] = []
        self.holds: list[Hold] = []
        #: Balances to save, by `id()`, since a new one has no primary key yet.
        self.changed: dict[int, Balance] = {}
        #: Stored balances that the totals did not count as expired until now.
        self.newly_expired: list[Balance] = []
        #: The usable balances in each area, in the order in which they leave.
        self.usable: dict[Area, list[Balance]] = defaultdict(list)
        #: The usable quantity in each location itself, without those below it.
        self.usable_at: dict[Location, Decimal] = {}
        #: While the balances are set back to a past day, how much more each area has today.
        self.hidden: dict[Area, Decimal] = {}
        self._usable_total: dict[Area, Decimal] = defaultdict(Decimal)
        self._reserved: dict[Area, Decimal] = defaultdict(Decimal)
        self._lots: dict[str, dict[int, Balance]] = defaultdict(dict)
        self._age: dict[int, int] = {}
        for name in Item.TOTALS:
            setattr(item, name, ZERO)
        for balance in balances:
            self._add(balance)
        for hold in holds:
            self.add_hold(hold)

    def in_stock(self) -> list[Balance]:
        return [balance for balance in self.balances if balance.quantity]

    def of_lot(self, lot: str) -> list[Balance]:
        return list(self._lots.get(lookup_key(lot), {}).values())

    def balance(self, location: Location, lot: str) -> Balance:
        """Find or start one. A lot has the same spelling, expiry date and block everywhere."""
        places = self._lots[lookup_key(lot)]
        if location.pk not in places:
            balance = Balance(item=self.item, location=location, lot=lot)
            if other := next(iter(places.values()), None):
                balance.lot, balance.expires_on = other.lot, other.expires_on
                balance.blocked = other.blocked
            self._add(balance)
        return places[location.pk]

    def update(self, balance: Balance, **values: Any) -> None:
        self._count(balance, -1)
        for name, value in values.items():
            setattr(balance, name, value)
        self._note_expiry(balance)
        self._count(balance, 1)
        self.changed[id(balance)] = balance

    def set_today(self, day: date) -> None:
        """Count as expired only what had expired by this day."""
        first, last = sorted([self.today, day])
        self.today, newly_expired = day, list(self.newly_expired)
        for balance in self.balances:
            if balance.expires_on and first <= balance.expires_on < last:
                self.update(balance)
        self.newly_expired = newly_expired

    def is_usable(self, balance: Balance) -> bool:
        return balance.location.for_sale and not balance.blocked and not balance.counted_expired

    def leaving_order(self, balance: Balance) -> tuple[date, int]:
        """Earliest expiry first, then the oldest balance."""
        return balance.expires_on or date.max, self._age[id(balance)]

    def open_holds(self, kind: str) -> list[Hold]:
        return [h for h in self.holds if h.kind == kind and h.status == Hold.Status.OPEN]

    def add_hold(self, hold: Hold) -> None:
        hold.item = self.item
        self.holds.append(hold)
        self._count_hold(hold, 1)

    def update_hold(self, hold: Hold, **values: Any) -> None:
        self._count_hold(hold, -1)
        for name, value in values.items():
            setattr(hold, name, value)
        self._count_hold(hold, 1)

    def usable_in(self, area: Area) -> Decimal:
        return self._usable_total.get(area, ZERO)

    def reserved_in(self, area: Area) -> Decimal:
        return self._reserved.get(area, ZERO)

    def unreserved(self, area: Area) -> Decimal:
        """Below zero if the reservations that the area could serve are short."""
        return self.usable_in(area) - self.reserved_in(area) + self._short_below(area)

    def reserved_areas(self) -> list[Area]:
        return [area for area, quantity in self._reserved.items() if quantity]

    def allowance(self, area: Area, hold: Hold | None) -> Decimal:
        """How much may leave an area: what is unreserved, and what is reserved for `hold`."""
        free = self.usable_in(area) + self.hidden.get(area, ZERO) - self.reserved_in(area)
        free = max(free + self._short_below(area, lambda other: other is not hold), ZERO)
        if hold is None or area not in areas_of(hold.location):
            return free
        if not hold.backorder:
            return free + hold.quantity

        def is_ahead(other: Hold) -> bool:
            return serving_order(other) < serving_order(hold)

        ahead = sum(
            other.quantity
            for other in self.open_holds(Hold.Kind.RESERVED)
            if is_ahead(other) and area in areas_of(other.location)
        ) - self._short_below(area, is_ahead)
        return free + min(hold.quantity, max(self.usable_in(area) - ahead, ZERO))

    def shortfalls(self) -> list[Shortfall]:
        """Share out the usable stock in serving order, and list the reservations left short."""
        left, short = self._usable_total.copy(), []
        for hold in sorted(self.open_holds(Hold.Kind.RESERVED), key=serving_order):
            areas = areas_of(hold.location)
            share = min(hold.quantity, *(left[area] for area in areas))
            for area in areas:
                left[area] -= share
            if share < hold.quantity:
                short.append(Shortfall(hold, hold.quantity - share))
        return short

    def _short_below(self, area: Area, counts: Callable[[Hold], bool] = bool) -> Decimal:
        """What the reservations of places below the area lack there.

        The rest of the area cannot serve them, so it does not keep stock back for them.
        """
        others = self._reserved.keys() - {area, EVERYWHERE}
        if all(self.usable_in(each) >= self._reserved[each] for each in others):
            return ZERO
        taken: dict[Area, Decimal] = defaultdict(Decimal)
        short = ZERO
        for hold in sorted(self.open_holds(Hold.Kind.RESERVED), key=serving_order):
            areas = areas_of(hold.location)
            if area not in areas[:-1]:
                continue
            below = areas[areas.index(area) + 1 :]
            left = (self.usable_in(a) + self.hidden.get(a, ZERO) - taken[a] for a in below)
            share = min(hold.quantity, *left)
            for each in below:
                taken[each] += share
            if counts(hold):
                short += hold.quantity - share
        return short

    def _add(self, balance: Balance) -> None:
        balance.item = self.item
        self._age[id(balance)] = len(self.balances)
        self.balances.append(balance)
        self._lots[lookup_key(balance.lot)][balance.location_id] = balance
        if self._note_expiry(balance) and balance.pk:
            self.changed[id(balance)] = balance
        self._count(balance, 1)

    def _note_expiry(self, balance: Balance) -> bool:
        """Bring `counted_expired` up to today, and say whether it changed."""
        was = balance.counted_expired
        balance.counted_expired = bool(balance.expires_on and balance.expires_on < self.today)
        if balance.pk and balance.counted_expired and not was:
            self.newly_expired.append(balance)
        return balance.counted_expired != was

    def _count(self, balance: Balance, sign: int) -> None:
        """Add a balance to the totals and the indexes, or with -1, take it out."""
        if not balance.quantity:
            return
        item, location, quantity = self.item, balance.location, sign * balance.quantity
        item.on_hand += quantity
        if balance.blocked:
            item.blocked += quantity
        elif balance.counted_expired:
            item.expired += quantity
        if not self.is_usable(balance):
            return
        item.sellable += quantity
        if total := self.usable_at.get(location, ZERO) + quantity:
            self.usable_at[location] = total
        else:
            del self.usable_at[location]
        for area in areas_of(location):
            self._usable_total[area] += quantity
            queue = self.usable[area]
            if sign > 0:
                insort(queue, balance, key=self.leaving_order)
            else:
                del queue[bisect_left(queue, self.leaving_order(balance), key=self.leaving_order)]

    def _count_hold(self, hold: Hold, sign: int) -> None:
        if hold.status != Hold.Status.OPEN:
            return
        total = HOLD_TOTALS[hold.kind]
        setattr(self.item, total, getattr(self.item, total) + sign * hold.quantity)
        if hold.kind == Hold.Kind.RESERVED:
            for area in areas_of(hold.location):
                self._reserved[area] += sign * hold.quantity
