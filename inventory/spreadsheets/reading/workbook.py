"""Reading a workbook: which sheet holds the table, and what each cell shows."""

import re
import zipfile
import zlib
from datetime import datetime
from functools import lru_cache
from typing import Any
from xml.parsers.expat import ExpatError

from django.utils.translation import gettext as _
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601

from inventory.spreadsheets.cells.text import MONTHS, UNCALCULATED, escape_text
from inventory.spreadsheets.options import HEADER_WITHIN_ROWS, MAX_ROWS, Progress
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.columns import ColumnMap, Row
from inventory.spreadsheets.reading.grid import Grid, too_many_rows
from inventory.spreadsheets.reading.xlsx import (
    Archive,
    Cell,
    SheetEntry,
    SheetReader,
    Style,
    too_complex,
)

# A prefix, then zeros: "A-"0000. Japanese Excel ends a format with "_ ", which is only padding.
_ZERO_PADDED = re.compile(r'((?:"[^"]*"|\\.)*)(0[0\\ -]*0)(?:_.)?(?:;.*)?')
_NOT_DATE_PARTS = re.compile(r'"[^"]*"|\[[^]]*]|\\.')
# Built-in formats, by number. openpyxl does not know that Japanese Excel's are dates.
_JAPANESE_DATES = frozenset((*range(27, 32), *range(34, 37), *range(50, 59)))
_JAPANESE_MONTHS = (34, 52, 55)
_WITHOUT_A_YEAR = (16, 35, 53, 56)
_MAX_SHEETS_SEARCHED = 100
_MAX_MERGED_CELLS = 2_000_000

# What zipfile, zlib and the XML parsers raise on a file that is not what it should be.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_workbook(data: bytes, sheet_name: str, column_map: ColumnMap, progress: Progress) -> Grid:
    try:
        archive = Archive(data)
        return _read(archive, _choose(archive, sheet_name, column_map), progress)
    except _DAMAGE as error:
        message = _("This is not an xlsx workbook, or it is damaged. Save it again as xlsx or CSV.")
        raise Refused(Problem(message)) from error


def _read(archive: Archive, sheet: SheetEntry, progress: Progress) -> Grid:
    expected = archive.estimate_rows(sheet)
    if expected > MAX_ROWS + HEADER_WITHIN_ROWS:
        raise too_many_rows()
    reader = SheetReader(archive, sheet)
    grid = Grid([], epoch=archive.epoch, hidden=reader.hidden_rows)
    filled = 0
    for number, cells in reader:
        row = _row(cells, archive.epoch)
        if row.count("") == len(row):
            continue
        grid.rows += [()] * (number - 1 - len(grid.rows))
        grid.rows.append(row)
        filled += 1
        if filled > MAX_ROWS + HEADER_WITHIN_ROWS:
            raise too_many_rows()
        if filled % 1000 == 0:
            progress("reading", filled, max(expected, filled))
    _fill_merged(grid, reader.merged_areas)
    return grid


def _choose(archive: Archive, name: str, column_map: ColumnMap) -> SheetEntry:
    sheets = archive.sheets
    message = _("Several sheets could hold the stock: %(sheets)s. Say which one to import.")
    if name:
        tables = [sheet for sheet in sheets if sheet.title.casefold() == name.strip().casefold()]
        message = _("No sheet is called “%(name)s”. The sheets are: %(sheets)s.")
    else:
        sheets = tables = [sheet for sheet in sheets if sheet.visible] or sheets
        if len(sheets) != 1 and len(sheets) <= _MAX_SHEETS_SEARCHED:
            scores = [column_map.find_header(_top(archive, sheet))[1] for sheet in sheets]
            if max(scores) < 2:
                return sheets[scores.index(max(scores))]
            sheets = tables = [s for s, score in zip(sheets, scores, strict=True) if score > 1]
    if len(tables) != 1:
        titles = ", ".join(f"“{printable(s.title)}”" for s in sheets[:_MAX_SHEETS_SEARCHED])
        values = {"name": printable(name), "sheets": titles}
        raise Refused(Problem(message % values, option="sheet"))
    return tables[0]


def _top(archive: Archive, sheet: SheetEntry) -> list[Row]:
    reader = SheetReader(archive, sheet, last_row=HEADER_WITHIN_ROWS)
    return [[cell.text for cell in cells] for _number, cells in reader]


def _row(cells: list[Cell], epoch: datetime) -> list[Any]:
    row: list[Any] = [""] * (cells[-1].column + 1)
    for cell in cells:
        row[cell.column] = _value(cell, epoch)
    return row


def _value(cell: Cell, epoch: datetime) -> Any:
    text, style = cell.text, cell.style
    if cell.type == "n":
        # A program that writes a formula may store no result, which must not be read as a blank.
        return _number(text, style, epoch) if text else UNCALCULATED
    if cell.type == "b":
        return "TRUE" if text in ("1", "true") else "FALSE"
    if cell.type == "d" and text:
        moment = from_ISO8601(text)
        return _date(moment, style) if isinstance(moment, datetime) else moment
    # quotePrefix is Excel's hidden apostrophe. Put it back, as a CSV export has it.
    return escape_text(text) if style.quote_prefix else text


def _number(text: str, style: Style, epoch: datetime) -> Any:
    value = float(text) if "." in text or "e" in text or "E" in text else int(text)
    if not style.format_id:
        return value
    if _is_date(style):
        try:
            moment = from_excel(value, epoch, timedelta=is_timedelta_format(style.format))
        except (OverflowError, ValueError):
            return "#VALUE!"
        return _date(moment, style) if isinstance(moment, datetime) else moment
    padded = isinstance(value, int) and value >= 0 and _ZERO_PADDED.fullmatch(style.format)
    if padded:
        # 4217 in the format 000000 is 004217 to the person who looks at it.
        prefix, pattern = (re.sub(r'["\\]', "", part) for part in padded.groups())
        digits = iter(str(value).zfill(pattern.count("0")))
        return prefix + "".join(next(digits) if c == "0" else c for c in pattern) + "".join(digits)
    return value


@lru_cache(maxsize=1024)
def _is_date(style: Style) -> bool:
    return style.format_id in _JAPANESE_DATES or is_date_format(style.format)


def _date(value: datetime, style: Style) -> datetime | str:
    """Excel makes up the year or day that was not typed, and hides it. Leave that part out."""
    month = MONTHS[value.month - 1]
    if style.format_id in _WITHOUT_A_YEAR:
        return f"{value.day}-{month}"
    parts = _NOT_DATE_PARTS.sub("", style.format).lower()
    is_month = style.format_id in _JAPANESE_MONTHS or ("y" in parts and "d" not in parts)
    return f"{month}-{value.year}" if is_month and value.day == 1 else value


def _fill_merged(grid: Grid, areas: list[str]) -> None:
    """A location or SKU that is merged down several rows belongs to each of them."""
    for area in areas:
        left, top, _right, bottom = range_boundaries(area)
        if top > len(grid.rows) or left > len(grid.rows[top - 1]):
            continue
        for number in range(top + 1, min(bottom, len(grid.rows)) + 1):
            if (number, left - 1) in grid.merged:
                raise ValueError("Merged cells overlap.")
            if len(grid.merged) >= _MAX_MERGED_CELLS:
                raise too_complex()
            grid.merged.add((number, left - 1))
            if row := list(grid.rows[number - 1]):
                row += [""] * (left - len(row))
                row[left - 1] = grid.rows[top - 1][left - 1]
                grid.rows[number - 1] = row
