"""Which location a cell means."""

from collections import defaultdict
from collections.abc import Iterable

from django.utils.translation import gettext as _

from inventory.models import Location, lookup_key
from inventory.spreadsheets.importing.codes import lost_zeros_message, padded_codes
from inventory.spreadsheets.problems import CellError, printable
from inventory.spreadsheets.reading.fields import too_long_message

DEFAULT_CODE = "MAIN"


class LocationFinder:
    """Finds a location by its code, else by its name, else makes a new one (unsaved)."""

    def __init__(self, cells: Iterable[str]) -> None:
        self.new: list[Location] = []
        self._keys = {cell: lookup_key(cell or DEFAULT_CODE) for cell in set(cells)}
        self._by_code = {location.code_key: location for location in Location.objects.all()}
        self._by_name = defaultdict(list)
        for location in self._by_code.values():
            self._by_name[location.name_key].append(location)
        self._padded = padded_codes(self._by_code, named=set(self._keys.values()))

    def find(self, cell: str) -> Location:
        key = self._keys[cell]
        if key in self._by_code:
            return self._by_code[key]
        if not key:
            raise CellError(_("This location has no visible character. Retype it."))
        named = self._by_name.get(key, ())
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
        code = " ".join(cell.split()) or DEFAULT_CODE
        self._by_code[key] = location = Location(code=code, name=code).derive()
        self.new.append(location)
        return location
