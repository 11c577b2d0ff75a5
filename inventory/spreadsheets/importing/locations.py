"""Which location a cell means, and the locations that a sheet adds or edits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise
from typing import Any

from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.models import Location, lookup_key
from inventory.models.locations import MAX_DEPTH
from inventory.spreadsheets.importing.codes import lost_zeros_message, padded_codes
from inventory.spreadsheets.importing.history import History
from inventory.spreadsheets.importing.merge import Merger
from inventory.spreadsheets.problems import CellError, printable
from inventory.spreadsheets.reading.fields import too_long_message
from inventory.spreadsheets.reading.parse import Cell

DEFAULT_CODE = "MAIN"
_WORD_OR_NUMBER = re.compile(r"\d+|[^\W\d_]+")


@dataclass(slots=True, eq=False)
class PlannedLocation:
    """A location as it will be after the import."""

    code: str
    key: str
    stored: Location | None = None
    parent: "PlannedLocation | None" = None
    sellable: bool = True
    pk: int | None = None  # A new one gets this when it is saved.
    row: int = 0  # The row that adds or edits it.

    def __str__(self) -> str:
        return self.code

    def lineage(self) -> Iterator["PlannedLocation"]:
        """Itself and those above it. Stops just past the deepest level, in case of a circle."""

        def upwards(location: PlannedLocation | None) -> Iterator[PlannedLocation]:
            while location:
                yield location
                location = location.parent

        return islice(upwards(self), MAX_DEPTH + 1)


@dataclass(slots=True)
class LocationChange:
    location: PlannedLocation
    field: str
    old: Any  # A parent is its code.
    new: Any


class LocationPlanner:
    """Finds a location by its code, else by its name, else plans a new one."""

    def __init__(self, merger: Merger, history: History, scope: Scope) -> None:
        self._merger, self._sheet = merger, merger.sheet
        self._history, self._scope = history, scope
        self.new: list[PlannedLocation] = []
        self.changes: list[LocationChange] = []

        stored = list(Location.objects.all())
        self.by_id = {
            s.pk: PlannedLocation(s.code, s.code_key, s, None, s.sellable, s.pk) for s in stored
        }
        self._by_code = {s.code_key: self.by_id[s.pk] for s in stored}
        self._by_name = defaultdict(list)
        for location in stored:
            if location.parent_id:
                self.by_id[location.pk].parent = self.by_id[location.parent_id]
            if scope.covers(location):
                self._by_name[location.name_key].append(self.by_id[location.pk])
        for key, pk in history.renamed_locations.items():
            if pk in self.by_id:
                self._by_code[key] = self.by_id[pk]

        cells = {count.location for count in self._sheet.counts}
        cells.update(cell for row in self._sheet.locations for cell in (row.location, *row.parents))
        self._keys = {cell: lookup_key(cell) for cell in (*cells, DEFAULT_CODE)}
        visible = (s.code_key for s in stored if scope.covers(s))
        self._padded = padded_codes(visible, named=set(self._keys.values()))
        self._plan_fields()
        self.parents = {loc.parent for loc in (*self.by_id.values(), *self.new) if loc.parent}

    def has_code(self, key: str) -> bool:
        return key in self._by_code

    def find(self, cell: str, row: int) -> PlannedLocation:
        """Raises `CellError`, also for a location outside the user's sites."""
        location = self._find(cell, row)
        if not self._is_in_scope(location):
            raise CellError(self._outside_message(cell))
        return location

    def default(self, row: int) -> PlannedLocation:
        """Where stock goes if neither its row nor its item's balances give a location."""
        main = self._by_code.get(self._keys[DEFAULT_CODE])
        if not self._scope.limited or (main and self._is_in_scope(main)):
            main = self.find(DEFAULT_CODE, row)
            if not main.stored:
                main.code = DEFAULT_CODE  # Also if another row has spelled it "main".
            return main
        if len(self._scope.sites) == 1:
            return self.by_id[self._scope.sites[0].pk]
        raise CellError(_("Give this row a location in one of your sites: %s.") % self._sites())

    def notes(self) -> list[str]:
        """Warn of a new location that may be a slip for another, such as "A3" beside "A-3"."""
        if not self.new:
            return []
        first: dict[tuple[str, ...], PlannedLocation] = {}
        pairs = []
        for location in (*filter(self._is_in_scope, self.by_id.values()), *self.new):
            other = first.setdefault(tuple(_WORD_OR_NUMBER.findall(location.key)), location)
            if other is not location and not location.stored:
                pairs.append(f"{location.code} ({other.code})")
        message = _("New locations that differ from another only in punctuation: %s.")
        return [message % printable(", ".join(pairs), 200)] if pairs else []

    def _find(self, cell: str, row: int) -> PlannedLocation:
        key = self._keys[cell]
        found = self._by_code.get(key)
        named = self._by_name.get(key, ())
        if found and (not named or self._is_in_scope(found)):
            return found
        if not key:
            raise CellError(_("This location has no visible character. Retype it."))
        if len(named) == 1:
            return named[0]
        if named:
            message = _("Several locations are called “%(name)s”. Write the code: %(codes)s.")
            codes = ", ".join(printable(location.code) for location in named)
            raise CellError(message % {"name": printable(cell), "codes": codes})
        if key in self._padded:
            raise CellError(lost_zeros_message(key, self._padded[key]))
        limit = Location._meta.get_field("code").max_length or 0
        if len(cell) > limit:
            raise CellError(too_long_message(cell, limit))
        self._by_code[key] = location = PlannedLocation(" ".join(cell.split()), key, row=row)
        self.new.append(location)
        return location

    def _is_in_scope(self, location: PlannedLocation) -> bool:
        """A new location is in scope if it is put inside one that is."""
        if not self._scope.limited:
            return True
        nearest = next((above.stored for above in location.lineage() if above.stored), None)
        return nearest is not None and self._scope.covers(nearest)

    def _outside_message(self, cell: str) -> str:
        message = _(
            "Your sites (%(sites)s) have no location “%(code)s”. Correct it or, to add it, give it"
            " a location_parent in your sites."
        )
        return message % {"sites": self._sites(), "code": printable(cell)}

    def _sites(self) -> str:
        return ", ".join(printable(site.code) for site in self._scope.sites)

    def _plan_fields(self) -> None:
        """Apply the columns location_parent and location_sellable."""
        cells: dict[tuple[PlannedLocation, str], list[Cell]] = defaultdict(list)
        times: dict[PlannedLocation, set[datetime]] = defaultdict(set)
        named: dict[tuple[PlannedLocation, str], int] = {}
        for row, code, parents, sellable, exported_at in self._sheet.locations:
            try:
                chain = [self._find(cell, row) for cell in (*parents, code)]
            except CellError as error:
                self._sheet.add_problem(row, "location", error.message)
                continue
            for parent, child in pairwise(chain):
                cells[child, "parent"].append(Cell(row, parent))
            if sellable is not None:
                cells[chain[-1], "sellable"].append(Cell(row, sellable))
            for location, cell in zip(chain, (*parents, code), strict=True):
                named.setdefault((location, cell), row)
                if moment := exported_at or self._sheet.exported_at:
                    times[location].add(moment)
        for (location, name), of_field in cells.items():
            if not location.stored or self._scope.covers(location.stored):
                self._plan_field(location, name, of_field, sorted(times[location]))
        for (location, cell), row in named.items():
            if not self._is_in_scope(location):
                self._sheet.add_problem(row, "location", self._outside_message(cell))
        self._check_nesting()

    def _plan_field(
        self, location: PlannedLocation, name: str, cells: list[Cell], times: list[datetime]
    ) -> None:
        now, column = getattr(location, name), f"location_{name}"
        exported = []
        for moment in times if location.pk else ():
            old = self._history.location_value(location.pk or 0, name, now, moment)
            exported.append(self._by_code.get(lookup_key(old)) if isinstance(old, str) else old)
        new = self._merger.merge(location.code, column, cells, now, exported)
        if new is now:
            return
        setattr(location, name, new)
        if location.stored is None:
            return
        location.row = next(cell.row for cell in cells if cell.value is new)
        user = self._scope.user
        is_own_site = name == "parent" and location.stored in self._scope.sites
        if is_own_site or (user and not user.has_perm("inventory.change_location")):
            message = _("You may not make this change to %s. Leave the cell as it was, or blank.")
            self._sheet.add_problem(location.row, column, message % printable(location.code))
        if name == "parent":
            now, new = now and now.code, new.code
        self.changes.append(LocationChange(location, name, now, new))

    def _check_nesting(self) -> None:
        for location in (*self.by_id.values(), *self.new) if self._sheet.locations else ():
            lineage = list(location.lineage())
            if len(lineage) <= MAX_DEPTH:
                continue
            if len(set(lineage)) < len(lineage):
                message = _("%s would be inside itself. Give it a parent that is outside it.")
                message %= printable(min(lineage[lineage.index(lineage[-1]) :], key=str).code)
            else:
                message = (
                    _("Locations nest at most %s deep. Choose a parent higher up.") % MAX_DEPTH
                )
            row = max(above.row for above in lineage)
            self._sheet.add_problem(row, "location_parent", message)
