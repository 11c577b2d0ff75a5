"""Reading xlsx."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from inventory.spreadsheets.cells.text import MONTHS, UNCALCULATED, escape_text
from inventory.spreadsheets.options import (
    HEADER_WITHIN_ROWS,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_UNPACKED_MB,
    ROWS_IN_A_SHEET,
    Progress,
)
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.columns import ColumnMap, Row
from inventory.spreadsheets.reading.grid import Grid, too_many_columns, too_many_rows

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_ROW_WITH_VALUES = re.compile(rb"</(?:\w+:)?(?:v|is)></(?:\w+:)?c>(?:<[^>]*/>)*</(?:\w+:)?row>")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row r=["'](\d+)["'][^>]* hidden=["'](?:1|true)""")
# A prefix, then zeros: "A-"0000. Japanese Excel ends a format with "_ ", which is only padding.
_ZERO_PADDED = re.compile(r'((?:"[^"]*"|\\.)*)(0[0\\ -]*0)(?:_.)?(?:;.*)?')
_NOT_DATE_PARTS = re.compile(r'"[^"]*"|\[[^]]*]|\\.')
# Built-in formats, by number. openpyxl does not know that Japanese Excel's are dates.
_JAPANESE_DATES = frozenset((*range(27, 32), *range(34, 37), *range(50, 59)))
_JAPANESE_MONTHS = (34, 52, 55)
_WITHOUT_A_YEAR = (16, 35, 53, 56)


def read_workbook(data: bytes, sheet_name: str, column_map: ColumnMap, progress: Progress) -> Grid:
    try:
        _refuse_if_too_large(data)
        with warnings.catch_warnings():
            # openpyxl warns of features that it would drop on saving. We never save.
            warnings.simplefilter("ignore", UserWarning)
            return _read(data, sheet_name, column_map, progress)
    except (Refused, MemoryError):
        raise
    except _DAMAGE as error:
        message = _("This is not an xlsx workbook, or it is damaged. Save it again as xlsx or CSV.")
        raise Refused(Problem(message)) from error


# What zipfile, zlib, the XML parser and openpyxl raise on a file that is not what it should be.
_DAMAGE = (
    zipfile.BadZipFile,
    zipfile.zlib.error,  # type: ignore[attr-defined]
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def _refuse_if_too_large(data: bytes) -> None:
    # zipfile never unpacks more than the size that an entry states.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
            message = _("The workbook unpacks to more than %s MB. Split it, or save it as CSV.")
            raise Refused(Problem(message % MAX_UNPACKED_MB))


def _read(data: bytes, sheet_name: str, column_map: ColumnMap, progress: Progress) -> Grid:
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheet = _choose(book.worksheets, sheet_name, column_map)
    expected, merged, hidden, has_formulas = _scan_xml(sheet)
    if expected > MAX_ROWS + HEADER_WITHIN_ROWS:
        raise too_many_rows()
    formulas = None
    if has_formulas:
        formulas = _cells(load_workbook(io.BytesIO(data), read_only=True)[sheet.title])

    grid = Grid([], epoch=book.epoch, hidden=hidden)
    filled = 0
    for number, cells in enumerate(_cells(sheet), 1):
        row = [_value(cell, book.epoch) for cell in cells[:MAX_COLUMNS]]
        if any(cell.value is not None for cell in cells[MAX_COLUMNS:]):
            raise too_many_columns(number)
        # A program that writes a formula may store no result, which must not be read as a blank.
        for index, formula in enumerate(next(formulas)[:MAX_COLUMNS] if formulas else ()):
            if formula.data_type == "f" and row[index] == "" and cells[index].data_type == "n":
                row[index] = UNCALCULATED
        grid.rows.append(row if row.count("") < len(row) else ())
        filled += bool(grid.rows[-1])
        if filled > MAX_ROWS + HEADER_WITHIN_ROWS or number > ROWS_IN_A_SHEET:
            raise too_many_rows()
        if number % 1000 == 0:
            progress("reading", filled, max(expected, filled))
    _fill_merged(grid, merged)
    return grid


def _cells(sheet: Any) -> Iterator[Any]:
    # Many programs state a wrong size, and openpyxl would stop at it.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _choose(sheets: list[Any], name: str, column_map: ColumnMap) -> Any:
    if name:
        tables = [sheet for sheet in sheets if sheet.title.casefold() == name.strip().casefold()]
        message = _("No sheet is called “%(name)s”. The sheets are: %(sheets)s.")
    else:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
        scores = [column_map.find_header(_top(sheet))[1] for sheet in sheets]
        if max(scores) < 2:
            return sheets[scores.index(max(scores))]
        sheets = tables = [sheet for sheet, score in zip(sheets, scores, strict=True) if score > 1]
        message = _("Several sheets could hold the stock: %(sheets)s. Say which one to import.")
    if len(tables) != 1:
        titles = ", ".join(f"“{printable(sheet.title)}”" for sheet in sheets)
        raise Refused(
            Problem(message % {"name": printable(name), "sheets": titles}, option="sheet")
        )
    return tables[0]


def _top(sheet: Any) -> list[Row]:
    rows = islice(_cells(sheet), HEADER_WITHIN_ROWS)
    return [[cell.value for cell in cells[:MAX_COLUMNS]] for cells in rows]


def _scan_xml(sheet: Any) -> tuple[int, list[str], set[int], bool]:
    """Count the rows, and find merged cells, hidden rows and formulas, far faster than parsing.

    openpyxl's streaming mode tells none of these, and its other mode needs gigabytes.
    """
    rows, merged, has_formulas, rest = 0, [], False, b""
    hidden: set[int] = set()
    with sheet._get_source() as source:
        while chunk := source.read(2**20):
            xml = rest + chunk
            end = xml.rfind(b">") + 1
            xml, rest = xml[:end], xml[end:][-200:]
            rows += len(_ROW_WITH_VALUES.findall(xml))
            merged += [area.decode() for area in _MERGED.findall(xml)]
            if b" hidden=" in xml:
                hidden.update(map(int, _HIDDEN_ROW.findall(xml)))
            has_formulas = has_formulas or bool(_FORMULA.search(xml))
    return rows, merged, hidden, has_formulas


def _value(cell: Any, epoch: datetime) -> Any:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        # quotePrefix is Excel's hidden apostrophe. Put it back, as a CSV export has it.
        return escape_text(unescape(value)) if cell.style_array.quotePrefix else unescape(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    is_number = isinstance(value, int | float)
    if is_number and cell.style_array.numFmtId in _JAPANESE_DATES and 1 <= value < 10**6:
        value = from_excel(value, epoch)
    if isinstance(value, datetime):
        return _date(value, cell)
    padded = isinstance(value, int) and value >= 0 and _ZERO_PADDED.fullmatch(cell.number_format)
    if padded:
        # 4217 in the format 000000 is 004217 to the person who looks at it.
        prefix, pattern = (re.sub(r'["\\]', "", part) for part in padded.groups())
        digits = iter(str(value).zfill(pattern.count("0")))
        return prefix + "".join(next(digits) if c == "0" else c for c in pattern) + "".join(digits)
    return value


def _date(value: datetime, cell: Any) -> datetime | str:
    """Excel makes up the year or day that was not typed, and hides it. Leave that part out."""
    month, format_id = MONTHS[value.month - 1], cell.style_array.numFmtId
    if format_id in _WITHOUT_A_YEAR:
        return f"{value.day}-{month}"
    parts = _NOT_DATE_PARTS.sub("", cell.number_format).lower()
    is_month = format_id in _JAPANESE_MONTHS or ("y" in parts and "d" not in parts)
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
            grid.merged.add((number, left - 1))
            if row := list(grid.rows[number - 1]):
                row += [""] * (left - len(row))
                row[left - 1] = grid.rows[top - 1][left - 1]
                grid.rows[number - 1] = row
