"""The stock rules in their simplest form: dictionaries that are added up afresh on every read.

It shares no code with the ledger. It learns what a change did from the movements that it is
handed, after checking that the line allowed them.
"""

from collections import Counter
from decimal import Decimal

ZERO = Decimal(0)


class Model:
    def __init__(self, parents, today):
        self.parents, self.today = dict(parents), today
        self.unsellable = set()
        self.stock = Counter()  # By SKU, location and lot.
        self.expiry = {}  # By SKU and lot.
        self.blocked = set()
        self.holds = {}  # By id: SKU, kind, location and open quantity.
        self.costs = {}
        self.reorder_points = {}

    def within(self, place, area):
        """None is the whole company."""
        while place is not None and place != area:
            place = self.parents[place]
        return place == area

    def for_sale(self, place):
        return not any(self.within(place, other) for other in self.unsellable)

    def state(self, sku, place, lot):
        if (sku, lot) in self.blocked:
            return "blocked"
        if self.expiry.get((sku, lot), self.today) < self.today:
            return "expired"
        return "sellable" if self.for_sale(place) else "unsellable"

    def quantity(self, sku, state=None, area=None):
        return sum(
            (
                quantity
                for (own, place, lot), quantity in self.stock.items()
                if own == sku
                and self.within(place, area)
                and state in (None, self.state(sku, place, lot))
            ),
            ZERO,
        )

    def held(self, sku, kind, where=lambda place: True):
        holds = self.holds.values()
        return sum((n for own, k, at, n in holds if (own, k) == (sku, kind) and where(at)), ZERO)

    def unreserved(self, sku, area):
        reserved = self.held(sku, "reserved", lambda place: self.within(place, area))
        return self.quantity(sku, "sellable", area) - reserved

    def claimed(self, sku, area):
        """The reservations in an area, less what those of a place below it lack there."""
        below = [place for place, parent in self.parents.items() if parent == area]
        return self.held(sku, "reserved", lambda place: place == area) + sum(
            min(self.claimed(sku, place), self.quantity(sku, "sellable", place)) for place in below
        )

    def free(self, sku, area):
        return self.quantity(sku, "sellable", area) - self.claimed(sku, area)

    def totals(self, sku, site=None):
        """What a user sees who is limited to `site`, if one is given."""
        available = self.unreserved(sku, site)
        if site:
            # Reservations that name no location fall on this site if the others cannot serve them.
            unplaced = self.held(sku, "reserved", lambda place: place is None)
            spare = self.unreserved(sku, None) + unplaced - available
            available -= max(unplaced - max(spare, ZERO), ZERO)
        on_order = self.held(sku, "expected", lambda at: at is None or self.within(at, site))
        return {
            "on_hand": self.quantity(sku, area=site),
            "available": available,
            "expired": self.quantity(sku, "expired", site),
            "blocked": self.quantity(sku, "blocked", site),
            "on_order": on_order,
            "needs_reorder": available + on_order <= self.reorder_points[sku],
        }

    def summary(self, site=None):
        totals = {sku: self.totals(sku, site) for sku in self.costs}
        low = {sku: each for sku, each in totals.items() if each["needs_reorder"]}
        gaps = [self.reorder_points[s] - t["available"] - t["on_order"] for s, t in low.items()]
        return {
            "units": sum(each["on_hand"] for each in totals.values()),
            "value": sum(each["on_hand"] * self.costs[sku] for sku, each in totals.items()),
            "expired_units": sum(each["expired"] for each in totals.values()),
            "blocked_units": sum(each["blocked"] for each in totals.values()),
            "reorder_items": len(low),
            "reorder_units": sum(int(gap) + 1 for gap in gaps),
        }

    def check_leaving(self, line, movement):
        """Unusable stock leaves only when the line names it, or to be disposed of."""
        sku, place, lot = movement.item.sku, movement.location.code, movement.lot
        state = self.state(sku, place, lot)
        assert self.within(place, line.location) and line.lot in ("", lot or "-")
        if line.action in ("discard", "return_out"):
            return
        set_aside = line.to_location and not self.for_sale(line.to_location)
        assert self.for_sale(place) or (line.location and not self.for_sale(line.location))
        assert state != "blocked" or line.action == "transfer"
        assert state not in ("blocked", "expired") or line.lot or set_aside
        if line.min_days_left and (sku, lot) in self.expiry:
            assert (self.expiry[sku, lot] - self.today).days >= line.min_days_left

    def book(self, movement):
        key = movement.item.sku, movement.location.code, movement.lot
        self.stock[key] += movement.quantity
        assert self.stock[key] == movement.after >= 0
        if movement.hold_id:
            *about, left = self.holds[movement.hold_id]
            self.holds[movement.hold_id] = (*about, left - movement.hold_quantity)
