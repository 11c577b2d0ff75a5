"""Reading CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from django.utils.translation import gettext as _

from inventory.spreadsheets.options import (
    COLUMNS_IN_A_SHEET,
    HEADER_WITHIN_ROWS,
    MAX_COLUMNS,
    MAX_ROWS,
    ROWS_IN_A_SHEET,
)
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.columns import ColumnMap, Row
from inventory.spreadsheets.reading.grid import Grid, too_many_columns, too_many_rows

_SEPARATORS = ",\t;|"


def read_delimited(data: bytes, encoding: str, column_map: ColumnMap) -> Grid:
    text = _decode(data, encoding)
    top = text[:200_000]
    separator = max(_SEPARATORS, key=lambda separator: _separator_score(top, separator, column_map))
    rows: list[Row] = []
    filled = 0
    try:
        for row in _rows(text, separator, strict=True):
            if len(row) > MAX_COLUMNS and any(row[MAX_COLUMNS:]):
                raise too_many_columns(len(rows) + 1)
            rows.append(row[:MAX_COLUMNS] if any(row) else ())
            filled += bool(rows[-1])
            if filled > MAX_ROWS + HEADER_WITHIN_ROWS or len(rows) > ROWS_IN_A_SHEET:
                raise too_many_rows()
    except csv.Error as error:
        message = _(
            "A quotation mark is not closed or is out of place, or a cell is too long (%s). Write"
            ' a " inside a quoted cell as "", or save the file again from a spreadsheet.'
        )
        raise Refused(Problem(message % printable(error), rows=[len(rows) + 1])) from None
    return Grid(rows, separator)


def _decode(data: bytes, encoding: str) -> str:
    # The encoding is never guessed, because a wrong guess garbles names with no error.
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        message = _(
            "The file's encoding is not %(encoding)s (line %(line)s cannot be decoded). Save it as"
            " “CSV UTF-8” or xlsx, or name its encoding: cp932 for CSV from Japanese Excel"
            " (Shift_JIS), cp1252 for Western Excel, utf-16 for “Unicode Text”, or utf-8."
        )
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        problem = Problem(message % {"encoding": encoding, "line": line}, option="encoding")
    except (LookupError, ValueError):
        problem = unknown_encoding(encoding)
    raise Refused(problem)


def unknown_encoding(encoding: str) -> Problem:
    message = _("“%s” is not an encoding. Usual ones are utf-8, cp932, cp1252 and utf-16.")
    return Problem(message % printable(encoding), option="encoding")


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    number, separators = 1, 0

    def lines() -> Iterator[str]:
        # Counted before parsing, since csv builds a row whole, however many cells it has.
        nonlocal separators
        for line in io.StringIO(text, newline=""):
            separators += line.count(separator)
            if separators > COLUMNS_IN_A_SHEET:
                raise too_many_columns(number)
            yield line

    for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict):
        yield row
        number, separators = number + 1, 0


def _separator_score(text: str, separator: str, column_map: ColumnMap) -> tuple[int, int]:
    """The right separator is the one that shows a header, or failing that the most columns."""
    rows: list[Row] = []
    with suppress(csv.Error, Refused):
        for row in islice(_rows(text, separator, strict=False), HEADER_WITHIN_ROWS):
            rows.append(row[:MAX_COLUMNS])
    index, score = column_map.find_header(rows)
    return score, len(rows[index]) if rows else 0
