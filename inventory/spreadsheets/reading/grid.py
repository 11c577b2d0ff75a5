"""A file's cells, before any meaning is given to them."""

from dataclasses import dataclass, field
from datetime import datetime

from django.utils.translation import gettext as _

from inventory.spreadsheets.options import MAX_COLUMNS, MAX_ROWS
from inventory.spreadsheets.problems import Problem, Refused
from inventory.spreadsheets.reading.columns import Row


@dataclass
class Grid:
    # Row n of the file is rows[n - 1]. A cell is text, or from a workbook a number, date or bool.
    rows: list[Row]
    separator: str = ""  # Blank for a workbook.
    epoch: datetime = datetime(1899, 12, 30)  # Day 0 of dates that are written as numbers.
    # The row number and column index of each cell that is only the lower part of a merged one.
    merged: set[tuple[int, int]] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)  # Row numbers.


def too_many_rows() -> Refused:
    message = _("The file has more than %s rows. Split it, and import each part.")
    return Refused(Problem(message % f"{MAX_ROWS:,}"))


def too_many_columns(row: int) -> Refused:
    message = _("There are more than %s columns. Delete those that are not needed.")
    return Refused(Problem(message % MAX_COLUMNS, rows=[row]))
