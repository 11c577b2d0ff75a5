"""Comparing one item's counts in a sheet with its balances."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.models import MAX_QUANTITY, lookup_key
from inventory.spreadsheets.importing.codes import lost_zeros_message, padded_codes
from inventory.spreadsheets.importing.dating import CountTime
from inventory.spreadsheets.importing.history import History
from inventory.spreadsheets.importing.locations import LocationPlanner, PlannedLocation
from inventory.spreadsheets.importing.merge import Merger
from inventory.spreadsheets.importing.placing import Place, PlacedCount, RowPlacer
from inventory.spreadsheets.problems import CellError, printable
from inventory.spreadsheets.reading.parse import Cell, SheetCount, SheetItem

_ZERO = Decimal(0)


@dataclass(slots=True)
class Recount:
    """One balance whose quantity or expiry date is to change."""

    sku_key: str
    location: PlannedLocation
    lot: str
    before: Decimal
    after: Decimal
    old_expiry: date | None
    new_expiry: date | None
    moved_at: datetime | None
    counted_later: bool = False

    @property
    def gain(self) -> Decimal:
        """What it adds to today's stock. A later count stands."""
        return _ZERO if self.counted_later else self.after - self.before


class CountPlanner:
    def __init__(
        self, merger: Merger, locations: LocationPlanner, history: History, time: CountTime | None
    ) -> None:
        self._merger, self._sheet, self._cautions = merger, merger.sheet, merger.cautions
        self._locations, self._history, self._time = locations, history, time
        self.placer = RowPlacer(merger, locations, history)

    def plan(self, counts: list[SheetCount], item: Any, balances: list[Any]) -> list[Recount]:
        """`item` is the stored row, or None for a new item."""
        sheet_item, by_id = self._sheet.items[counts[0].sku_key], self._locations.by_id
        stored = {Place(by_id[b.location_id], b.lot and lookup_key(b.lot)): b for b in balances}
        placed = self.placer.place(counts, stored)
        old_expiries = {place.lot: b.expires_on for place, b in stored.items() if b.expires_on}
        expiries = old_expiries | self._expiries(sheet_item, item, placed, old_expiries)
        rows = self._one_row_per_balance(sheet_item, placed)
        lots = {place.lot for place in stored}
        padded = padded_codes(lots, named={place.lot for place in rows})
        # For each location, whether the stock there that no row names has a lot, has none, or both.
        unnamed = defaultdict(set)
        for place, balance in stored.items():
            if balance.quantity and place not in rows:
                unnamed[place.location].add(bool(place.lot))

        recounts = []
        for (location, lot), count in rows.items():
            balance = stored.get(Place(location, lot))
            before = balance.quantity if balance else _ZERO
            after = self._quantity(sheet_item, item, count, location, balance)
            if not balance and lot in padded:
                self._sheet.add_problem(count.row, "lot", lost_zeros_message(lot, padded[lot]))
            if after and not before and any(not (lot and other) for other in unnamed[location]):
                self._cautions["beside_lots"] += 1
            old, new = old_expiries.get(lot), expiries.get(lot)
            if after != before or (new != old and (after or lot in lots)):
                text, moved_at = (balance.lot, balance.moved_at) if balance else (count.lot, None)
                recount = Recount(count.sku_key, location, text, before, after, old, new, moved_at)
                if self._time and balance and after != before:
                    self._fit_into_history(self._time, recount, balance, count.row)
                recounts.append(recount)
        if recounts:
            self._check_totals(recounts, item, balances, counts[0].row)
        return recounts

    def _fit_into_history(self, time: CountTime, recount: Recount, balance: Any, row: int) -> None:
        recount.counted_later = time.has_later_count(balance)
        self._cautions["counted_later"] += recount.counted_later
        try:
            time.check_covers_what_left(balance, recount.after)
        except CellError as error:
            self._sheet.add_problem(row, "quantity", error.message)

    def _quantity(
        self,
        sheet_item: SheetItem,
        item: Any,
        count: SheetCount,
        location: PlannedLocation,
        balance: Any,
    ) -> Decimal:
        now = balance.quantity if balance else _ZERO
        if count.quantity is None or count.quantity == now:
            return now
        if not (item and sheet_item.exported_at):
            return count.quantity
        moment = count.exported_at or sheet_item.exported_at[0]
        exported = self._history.quantity(balance, moment) if balance else _ZERO
        if self._time and count.quantity != exported:
            return count.quantity  # Its time settles what to do with later movements.
        what = balance_label(sheet_item.sku, location, balance.lot if balance else count.lot)
        cells = [Cell(count.row, count.quantity)]
        return self._merger.merge(what, "quantity", cells, now, [exported])

    def _expiries(
        self, sheet_item: SheetItem, item: Any, placed: list[PlacedCount], stored: dict[str, date]
    ) -> dict[str, date]:
        """A lot has one expiry date, wherever it is."""
        rows = defaultdict(list)
        for place, count in placed:
            if count.expires_on:
                rows[place.lot].append(count)
        expiries = {}
        for lot, counts in rows.items():
            now = stored.get(lot)
            times = sheet_item.exported_at if item else ()
            exported = [self._history.expiry(item.id, lot, now, moment) for moment in times]
            cells = [Cell(count.row, count.expires_on) for count in counts]
            what = f"{sheet_item.sku} / {counts[0].lot}"
            expiries[lot] = self._merger.merge(what, "expires_on", cells, now, exported)
        return expiries

    def _one_row_per_balance(
        self, sheet_item: SheetItem, placed: list[PlacedCount]
    ) -> dict[Place, SheetCount]:
        found: dict[Place, SheetCount] = {}
        for place, count in placed:
            earlier = found.get(place)
            if earlier is None or earlier.quantity is None:
                found[place] = count
            elif count.quantity is None:
                continue
            elif self._merger.options.sum_duplicates:
                found[place] = earlier._replace(quantity=earlier.quantity + count.quantity)
            else:
                what = balance_label(sheet_item.sku, place.location, count.lot)
                message = _(
                    "Row %(row)s has a quantity for the same item, location and lot (%(what)s)."
                    " Delete one of the two, or have them added up."
                ) % {"row": earlier.row, "what": what}
                self._sheet.add_problem(count.row, "quantity", message, "sum_duplicates")
        return found

    def _check_totals(
        self, recounts: list[Recount], item: Any, balances: list[Any], row: int
    ) -> None:
        on_hand = item.seen_on_hand if item else 0
        if sum(r.gain for r in recounts) + on_hand > MAX_QUANTITY:
            message = _("This item's quantities add up to more than 11 digits. Check them.")
            self._sheet.add_problem(row, "quantity", message)
        if item and item.seen_reserved:
            blocked, today = {b.lot for b in balances if b.blocked}, timezone.localdate()
            gain = sum(
                r.gain
                for r in recounts
                if all(location.sellable for location in r.location.lineage())
                and r.lot not in blocked
                and (r.new_expiry or today) >= today
            )
            short = item.seen_sellable + gain < item.seen_reserved
            self._cautions["below_reserved"] += gain < 0 and short


def balance_label(sku: str, location: PlannedLocation, lot: str) -> str:
    return " / ".join(printable(part) for part in (sku, location.code, lot) if part)
