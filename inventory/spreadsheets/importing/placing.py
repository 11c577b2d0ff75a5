"""Which balance each row of an item means, so that stock that is already there is not doubled."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from inventory.models import format_quantity, lookup_key
from inventory.spreadsheets.importing.history import History
from inventory.spreadsheets.importing.locations import LocationPlanner, PlannedLocation
from inventory.spreadsheets.importing.merge import Merger
from inventory.spreadsheets.problems import CellError, printable, ranges
from inventory.spreadsheets.reading.parse import SheetCount

_ZERO = Decimal(0)
_MAX_NAMED = 10


class Place(NamedTuple):
    location: PlannedLocation
    lot: str  # Its lookup key.


class PlacedCount(NamedTuple):
    place: Place
    cells: SheetCount


class RowPlacer:
    def __init__(self, merger: Merger, locations: LocationPlanner, history: History) -> None:
        self._sheet, self._options = merger.sheet, merger.options
        self._locations, self._history = locations, history
        self._has_lots = not {"lot", "expires_on"}.isdisjoint(self._sheet.headers)
        self._defaulted: dict[str, list[int]] = {}
        codes = {count.location for count in self._sheet.counts}
        self._codes_in_file = set(map(lookup_key, codes))

    def place(self, counts: list[SheetCount], balances: dict[Place, Any]) -> list[PlacedCount]:
        """`counts` and `balances` are those of one item."""
        rows: list[tuple[SheetCount, PlannedLocation | None]] = []
        for count in counts:
            try:
                cell = count.location
                rows.append((count, self._locations.find(cell, count.row) if cell else None))
            except CellError as error:
                self._sheet.add_problem(count.row, "location", error.message)
        named = {Place(location, _key(count.lot)) for count, location in rows if location}
        placed = []
        for count, location in rows:
            try:
                if place := self._place(count, location, balances, named):
                    placed.append(PlacedCount(place, count))
            except CellError as error:
                self._sheet.add_problem(count.row, "quantity", error.message)
        if balances and self._sheet.exported_at and self._options.relocated != "add":
            placed += self._emptied_by_moves(placed, balances)
        return placed

    def notes(self) -> list[str]:
        """List rows without a location, since their author may have meant that of the row above."""
        message = _("Rows without a location, whose quantity goes to %(code)s: %(rows)s.")
        return [
            message % {"code": printable(code), "rows": printable(ranges(rows), 200)}
            for code, rows in self._defaulted.items()
            if "location" in self._sheet.headers
        ]

    def _place(
        self,
        count: SheetCount,
        location: PlannedLocation | None,
        balances: dict[Place, Any],
        named: set[Place],
    ) -> Place | None:
        """What the row leaves out is taken from the item's stock, if only one balance fits."""
        lot = _key(count.lot)
        is_exact = self._sheet.exported_at or location not in self._locations.parents
        if location and (not balances or (self._has_lots and is_exact)):
            return Place(location, lot)

        def fits(place: Place) -> bool:
            if place.location is location:
                return True
            # Another row speaks for this balance.
            if (place if self._has_lots else place._replace(lot="")) in named:
                return False
            return not location or location in place.location.lineage()

        known = list(filter(fits, balances))
        stocked = [place for place in known if balances[place].quantity]
        stocked = [place for place in stocked if place.location is location] or stocked
        choices = stocked
        if self._has_lots:
            stocked = [place for place in stocked if place.lot == lot] or stocked
            choices = list({Place(place.location, lot) for place in stocked})
        if len(choices) == 1 or (choices and count.quantity is None):
            return choices[0]
        if choices:
            message = _(
                "%(sku)s is in several places or lots: %(places)s. Give each a row with its"
                " location and lot."
            )
            places = _describe((balances[p], p, balances[p].quantity) for p in stocked)
            raise CellError(message % {"sku": self._sku(count), "places": places})
        if location:
            return Place(location, lot)
        earlier = {place.location for place in known}
        if len(earlier) == 1 or (earlier and not count.quantity):
            return Place(known[0].location, lot)
        if not count.quantity:
            return None
        default = self._locations.default(count.row)
        self._defaulted.setdefault(default.code, []).append(count.row)
        return Place(default, lot)

    def _emptied_by_moves(
        self, placed: list[PlacedCount], balances: dict[Place, Any]
    ) -> list[PlacedCount]:
        """Ask about exported rows whose location or lot was edited; if moved, empty the old one."""
        exported = [row for row in placed if row.cells.exported_at and row.cells.quantity]
        named = {row.place for row in placed}
        if not exported or named.issuperset(balances):
            return []
        moment = min(filter(None, (row.cells.exported_at for row in exported)))
        then = {place: self._history.quantity(b, moment) for place, b in balances.items()}
        missing = {place: then[place] for place in balances if then[place] and place not in named}
        emptied = []
        for place, count in self._edited_rows(exported, then, missing):
            if not missing:
                break
            if not self._options.relocated:
                if place not in balances or balances[place].quantity != count.quantity:
                    self._ask_if_moved(count, missing, balances)
                continue
            related = [old for old in missing if _share_location_or_lot(old, place)] or [*missing]
            sources = [old for old in related if missing[old] == count.quantity] or related
            if len(sources) > 1:
                message = _(
                    "This row of %(sku)s could have moved from any of %(places)s. Add a row with"
                    " quantity 0 for the one that it left, and treat this row as added."
                )
                places = _describe((balances[old], old, missing[old]) for old in sources)
                values = {"sku": self._sku(count), "places": places}
                self._sheet.add_problem(count.row, "location", message % values, "relocated")
                continue
            del missing[sources[0]]
            emptied.append(PlacedCount(sources[0], count._replace(quantity=_ZERO, expires_on=None)))
        return emptied

    def _edited_rows(
        self, exported: list[PlacedCount], then: dict[Place, Decimal], missing: dict[Place, Decimal]
    ) -> list[PlacedCount]:
        """The rows that the export cannot have had at their place."""
        # An export of one location lacks the others, so those are not taken for a row's origin.
        origins: dict[Decimal, list[Place]] = {}
        for old, quantity in missing.items():
            if old.location.key in self._codes_in_file:
                origins.setdefault(quantity, []).append(old)
        edited, seen = [], set()
        # Of two rows at one place, the one with the exported quantity is the original.
        for row in sorted(exported, key=lambda row: row.cells.quantity != then.get(row.place)):
            place, quantity = row.place, row.cells.quantity or _ZERO
            has_anothers_quantity = quantity != then.get(place) and any(
                _share_location_or_lot(old, place) for old in origins.get(quantity, ())
            )
            if not then.get(place) or place in seen or has_anothers_quantity:
                edited.append(row)
            seen.add(place)
        return edited

    def _ask_if_moved(
        self, count: SheetCount, missing: dict[Place, Decimal], balances: dict[Place, Any]
    ) -> None:
        message = _(
            "The location or lot of this row of %(sku)s seems to have been changed, and the file"
            " has no row for %(places)s. Say whether that stock moved here, or stays there too."
        )
        places = _describe((balances[old], old, quantity) for old, quantity in missing.items())
        values = {"sku": self._sku(count), "places": places}
        self._sheet.add_problem(count.row, "location", message % values, "relocated")

    def _sku(self, count: SheetCount) -> str:
        return printable(self._sheet.items[count.sku_key].sku)


def _key(lot: str) -> str:
    return lot and lookup_key(lot)


def _share_location_or_lot(one: Place, other: Place) -> bool:
    return one.location is other.location or one.lot == other.lot


def _describe(balances: Iterable[tuple[Any, Place, Decimal]]) -> str:
    """Like "A-3 (40), B-1 / L7 (5)"."""
    texts: list[str] = []
    for balance, place, quantity in balances:
        if len(texts) == _MAX_NAMED:
            return ", ".join([*texts, "…"])
        name = " / ".join(map(printable, filter(None, (place.location.code, balance.lot))))
        texts.append(f"{name} ({format_quantity(quantity)})")
    return ", ".join(texts)
