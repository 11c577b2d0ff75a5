"""What is wrong with a file, collected so that all of it is reported at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.translation import gettext as _


@dataclass
class Problem:
    message: str
    column: str = ""
    rows: list[int] = field(default_factory=list)
    # The field of `Options` that resolves it. The command shows its flag, and the page its field.
    option: str = ""

    @property
    def row_ranges(self) -> str:
        return ranges(self.rows)

    def __str__(self) -> str:
        place = []
        if self.rows:
            label = _("Row %s") if len(self.rows) == 1 else _("Rows %s")
            place.append(label % self.row_ranges)
        if self.column:
            place.append(_("column “%s”") % self.column)
        return f"{', '.join(place)}: {self.message}" if place else self.message


class Column(NamedTuple):
    """A column of the file, for the page where a person says what it is."""

    source: str  # What a mapping rule calls it.
    header: str
    example: str
    field: str  # Blank if it is ignored.


class Refused(Exception):
    """Nothing was changed, for these reasons."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__()
        self.problems = problems
        self.columns: list[Column] = []  # Empty if the file was refused before they were known.

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class CellError(Exception):
    """A cell is invalid or ambiguous."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.message, self.option = message, option


class Problems:
    """Collects problems, and merges the same one on many rows into one."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Problem] = {}

    def add(self, row: int, column: str, message: str, option: str = "") -> None:
        problem = self._found.setdefault((column, message), Problem(message, column, [], option))
        problem.rows.append(row)

    def refuse_if_any(self) -> None:
        if self._found:
            raise Refused(*sorted(self._found.values(), key=lambda problem: min(problem.rows)))


def ranges(rows: Iterable[int]) -> str:
    """2, 3, 4 and 9 are "2-4, 9"."""
    runs: list[list[int]] = []
    for row in sorted(set(rows)):
        if runs and runs[-1][1] == row - 1:
            runs[-1][1] = row
        else:
            runs.append([row, row])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def printable(value: object, limit: int = 64) -> str:
    """A cell as a message quotes it: short, on one line, and harmless to a terminal."""
    text = str(value)
    short = text if len(text) <= limit else text[: limit - 1] + "…"
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in short)
