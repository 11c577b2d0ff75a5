"""Choosing between a file's cells, what an export showed, and what is stored now."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory.models import Pack, format_quantity
from inventory.spreadsheets.cells.packs import pack_text
from inventory.spreadsheets.cells.text import tidy
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import printable
from inventory.spreadsheets.reading.parse import Cell, Sheet


class Merger:
    def __init__(self, sheet: Sheet, options: Options) -> None:
        self.sheet, self.options = sheet, options
        # How often each thing happened that the report warns of.
        self.cautions: Counter[str] = Counter()

    def merge(
        self, what: str, name: str, cells: list[Cell], now: Any, exported: Sequence[Any] = ()
    ) -> Any:
        """The value to store in the field `name` of `what`; `now` itself if it is to stay.

        `exported` is what the export showed, oldest first, and is empty for other files. A cell
        that still shows that was not edited, so it neither changes anything nor disputes an edit.
        """
        edited = [cell for cell in cells if not any(same(cell.value, old) for old in exported)]
        if not edited:
            self.cautions["kept"] += not same(cells[0].value, now)
            return now
        chosen = self._choose(what, name, edited)
        if same(chosen.value, now):
            return now
        if exported and not any(old == now for old in exported):
            self._ask(what, name, chosen, exported[0], now)
        return chosen.value

    def _choose(self, what: str, name: str, cells: list[Cell]) -> Cell:
        first = cells[0]
        if self.options.on_conflict:
            return first if self.options.on_conflict == "first" else cells[-1]
        for cell in cells[1:]:
            if not same(cell.value, first.value):
                message = _(
                    "%(what)s has “%(value)s” here, but “%(earlier)s” on row %(row)s. Make them"
                    " agree, or say which row wins."
                ) % {
                    "what": printable(what, 200),
                    "value": printable(as_text(cell.value)),
                    "earlier": printable(as_text(first.value)),
                    "row": first.row,
                }
                self.sheet.add_problem(cell.row, name, message, "on_conflict")
        return first

    def _ask(self, what: str, name: str, cell: Cell, exported: Any, now: Any) -> None:
        if self.options.overwrite:
            self.cautions["overwritten"] += 1
            return
        if name == "quantity":
            message = _(
                "%(what)s has moved since this file was exported, from %(exported)s to %(now)s,"
                " and the file changes it to %(value)s. Clear the cell, export again, or overwrite"
                " it."
            )
        else:
            message = _(
                "Someone changed this for %(what)s after the export, from “%(exported)s” to"
                " “%(now)s”, and the file changes it to “%(value)s”. Clear the cell, export again,"
                " or overwrite it."
            )
        values = {"exported": exported, "now": now, "value": cell.value}
        texts = {key: printable(as_text(value)) for key, value in values.items()}
        texts["what"] = printable(what, 200)
        self.sheet.add_problem(cell.row, name, message % texts, "overwrite")


def same(cell: Any, stored: Any) -> bool:
    """Whether a cell shows this stored value. An export tidies text."""
    if isinstance(stored, Pack):
        return tidy(pack_text(stored)) == tidy(pack_text(cell))
    return cell == stored or (isinstance(stored, str) and tidy(stored) == cell)


def as_text(value: Any) -> str:
    if isinstance(value, Decimal):
        return format_quantity(value)
    if isinstance(value, bool | date):
        return str(value).lower()
    if isinstance(value, Pack):
        return pack_text(value)
    return "" if value is None else str(value)
