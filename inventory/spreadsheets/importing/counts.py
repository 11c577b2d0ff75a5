"""Comparing one item's counts in a sheet with its balances."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory.models import MAX_QUANTITY, Location, format_quantity, lookup_key
from inventory.spreadsheets.importing.codes import lost_zeros_message, padded_codes
from inventory.spreadsheets.importing.locations import LocationFinder
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import CellError, printable
from inventory.spreadsheets.reading.parse import Sheet, SheetCount

_ZERO = Decimal(0)


@dataclass(slots=True)
class Recount:
    """One balance whose quantity or expiry date is to change."""

    sku_key: str
    location: Location
    lot: str
    before: Decimal
    after: Decimal
    old_expiry: date | None
    new_expiry: date | None
    moved_at: datetime | None


class CountPlanner:
    def __init__(self, sheet: Sheet, options: Options) -> None:
        self._sheet, self._options = sheet, options
        self.locations = LocationFinder(count.location for count in sheet.counts)
        # Rows that were added to an export have no time of their own, and use this one.
        self._exported_at = min(filter(None, (c.exported_at for c in sheet.counts)), default=None)
        self.cautions: Counter[str] = Counter()

    def plan(self, counts: list[SheetCount], item: Any, balances: list[Any]) -> list[Recount]:
        """`item` is the stored row, or None for a new item."""
        stored = {(b.location_id, b.lot and lookup_key(b.lot)): b for b in balances}
        old_expiries = {lot: b.expires_on for (_place, lot), b in stored.items() if b.expires_on}
        expiries = self._expiries(counts)
        rows = list(self._one_row_per_balance(counts))
        named = {(location.pk, lot) for location, lot, _count in rows}
        padded = padded_codes((lot for _place, lot in stored), named={lot for _place, lot in named})
        unnamed = [key for key, b in stored.items() if b.quantity and key not in named]
        recounts = []
        for location, lot, count in rows:
            balance = stored.get((location.pk, lot))
            before = balance.quantity if balance else _ZERO
            after = before if count.quantity is None else count.quantity
            if not balance and lot in padded:
                self._sheet.add_problem(count.row, "lot", lost_zeros_message(lot, padded[lot]))
            if (
                after
                and not before
                and any(place == location.pk and not (lot and other) for place, other in unnamed)
            ):
                self.cautions["beside_lots"] += 1
            old = old_expiries.get(lot)
            new = expiries.get(lot, old)
            is_stocked = after or any(key[1] == lot for key in stored)
            if after != before or (new != old and is_stocked):
                if balance:
                    self._check_not_moved(count, location, balance)
                text, moved_at = (balance.lot, balance.moved_at) if balance else (count.lot, None)
                recounts.append(
                    Recount(count.sku_key, location, text, before, after, old, new, moved_at)
                )
        if recounts:
            self._check_totals(recounts, item, counts[0].row)
        return recounts

    def _expiries(self, counts: list[SheetCount]) -> dict[str, date]:
        """A lot has one expiry date, wherever it is."""
        chosen: dict[str, tuple[date, int]] = {}
        for count in counts:
            if not count.expires_on:
                continue
            lot = lookup_key(count.lot)
            day, row = chosen.setdefault(lot, (count.expires_on, count.row))
            if self._options.on_conflict == "last":
                chosen[lot] = (count.expires_on, count.row)
            elif day != count.expires_on and not self._options.on_conflict:
                message = _(
                    "Lot %(lot)s expires on %(day)s here, but on %(earlier)s on row %(row)s. Make"
                    " them agree, or say which row wins."
                ) % {
                    "lot": printable(count.lot),
                    "day": count.expires_on,
                    "earlier": day,
                    "row": row,
                }
                self._sheet.add_problem(count.row, "expires_on", message, "on_conflict")
        return {lot: day for lot, (day, _row) in chosen.items()}

    def _one_row_per_balance(
        self, counts: list[SheetCount]
    ) -> Iterator[tuple[Location, str, SheetCount]]:
        found: dict[tuple[str, str], tuple[Location, SheetCount]] = {}
        for count in counts:
            try:
                location = self.locations.find(count.location)
            except CellError as error:
                self._sheet.add_problem(count.row, "location", error.message)
                continue
            key = (location.code_key, count.lot and lookup_key(count.lot))
            earlier = found[key][1] if key in found else None
            if earlier is None or earlier.quantity is None:
                found[key] = (location, count)
            elif count.quantity is None:
                continue
            elif self._options.sum_duplicates:
                found[key] = (
                    location,
                    earlier._replace(quantity=earlier.quantity + count.quantity),
                )
            else:
                message = _(
                    "Row %(row)s has a quantity for the same item, location and lot (%(what)s)."
                    " Delete one of the two, or have them added up."
                ) % {"row": earlier.row, "what": balance_label(self._sheet, count, location)}
                self._sheet.add_problem(count.row, "quantity", message, "sum_duplicates")
        return ((location, lot, count) for (_code, lot), (location, count) in found.items())

    def _check_not_moved(self, count: SheetCount, location: Location, balance: Any) -> None:
        exported_at: datetime | None = count.exported_at or self._exported_at
        if not exported_at or balance.moved_at <= exported_at:
            return
        if self._options.overwrite:
            self.cautions["overwritten"] += 1
            return
        message = _(
            "%(what)s has moved since this file was exported (%(time)s), and is now %(now)s."
            " Export again, or overwrite it."
        ) % {
            "what": balance_label(self._sheet, count, location),
            "time": f"{exported_at:%Y-%m-%d %H:%M}",
            "now": format_quantity(balance.quantity),
        }
        self._sheet.add_problem(count.row, "quantity", message, "overwrite")

    def _check_totals(self, recounts: list[Recount], item: Any, row: int) -> None:
        if sum(r.after - r.before for r in recounts) + (item.on_hand if item else 0) > MAX_QUANTITY:
            message = _("This item's quantities add up to more than 11 digits. Check them.")
            self._sheet.add_problem(row, "quantity", message)
        if item and item.reserved:
            gain = sum(r.after - r.before for r in recounts if r.location.sellable)
            self.cautions["below_reserved"] += gain < 0 and item.sellable + gain < item.reserved


def balance_label(sheet: Sheet, count: SheetCount | Recount, location: Location) -> str:
    parts = (sheet.items[count.sku_key].sku, location.code, count.lot)
    return " / ".join(printable(part) for part in parts if part)
