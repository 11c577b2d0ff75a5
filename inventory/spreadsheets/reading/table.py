"""From a file's bytes to its data rows and the columns that matter."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from openpyxl.utils import get_column_letter

from inventory.spreadsheets.cells.text import BLANK_WORDS
from inventory.spreadsheets.headers import header_key
from inventory.spreadsheets.options import (
    HEADER_WITHIN_ROWS,
    MAX_COLUMNS,
    MAX_FILE_MB,
    MAX_ROWS,
    Options,
    Progress,
)
from inventory.spreadsheets.problems import Column, Problem, Problems, Refused, printable, ranges
from inventory.spreadsheets.reading.columns import ColumnMap, Row, source_of
from inventory.spreadsheets.reading.delimited import read_delimited
from inventory.spreadsheets.reading.grid import Grid, too_many_rows
from inventory.spreadsheets.reading.products import SHOPIFY
from inventory.spreadsheets.reading.workbook import read_workbook

_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?|sum|.+ total|(?:.*[合小総集]\s*)?計", re.I)
_TALLY = re.compile(r"[\d,]+ ?(?:items?|lines?|rows?|skus?|products?|件|点|品目?|種類?)?", re.I)
_THOUSANDS = re.compile(r"[$€£¥\\]?[1-9]\d{0,2},\d{3}(?:\.\d+)?円?")
_DITTO = frozenset({"〃", "同上", "↑", "ditto", "Ditto"})


@dataclass
class Table:
    grid: Grid
    headers: list[str]
    sources: dict[str, list[int]]
    numbers: list[int] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sku_fallback: int | None = None
    fallback_rows: set[int] = field(default_factory=set)

    def header(self, name: str) -> str:
        """What the file calls a field."""
        return "+".join(printable(self.headers[i]) for i in self.sources.get(name, ())) or name

    @property
    def is_export(self) -> bool:
        """In an export, "Total" and ditto marks are ordinary text."""
        return "exported_at" in self.sources

    def cells(self, index: int) -> list[Any]:
        cells: list[Any] = [row[index] if index < len(row) else "" for row in self.rows]
        if self.is_export:
            return cells
        if not _DITTO.isdisjoint(cells):
            cells = list(accumulate(cells, lambda above, cell: above if cell in _DITTO else cell))
        if index in (*self.sources.get("location", ()), *self.sources.get("lot", ())):
            blank = {cell for cell in set(cells) if _is_blank_word(cell)}
            cells = ["" if cell in blank else cell for cell in cells]
        return cells

    def fill_blank_skus(self) -> None:
        if self.sku_fallback is None:
            return
        [sku] = self.sources["sku"]
        pairs = zip(self.cells(sku), self.cells(self.sku_fallback), strict=True)
        for i, (own, other) in enumerate(pairs):
            # "N/A" is no code, and would make one item of all that have it.
            if not _filled(own) and _filled(other) and not _is_blank_word(other):
                row = [*self.rows[i], *[""] * (sku + 1 - len(self.rows[i]))]
                row[sku] = other
                self.rows[i] = row
                self.fallback_rows.add(self.numbers[i])
        if self.fallback_rows:
            message = _("Rows with a blank SKU, which took it from “%(header)s”: %(rows)s.")
            header, rows = self.headers[self.sku_fallback], ranges(self.fallback_rows)
            self.notes.append(message % {"header": printable(header), "rows": printable(rows, 200)})

    def columns(self) -> list[Column]:
        return _columns(self.headers, self.rows, self.sources)

    def ignored(self) -> list[str]:
        used = {index for indexes in self.sources.values() for index in indexes}
        if self.fallback_rows and self.sku_fallback is not None:
            used.add(self.sku_fallback)
        return [
            printable(header) or _("%s (no header)") % get_column_letter(index + 1)
            for index, header in enumerate(self.headers)
            if index not in used and (header or any(map(_filled, self.cells(index))))
        ]


def read_table(data: bytes, options: Options, problems: Problems, progress: Progress) -> Table:
    column_map = ColumnMap(options.map)
    encoding = options.encoding or settings.IMPORT_ENCODING
    grid = _read_grid(data, encoding, options.sheet, column_map, progress)
    if not any(_filled(cell) for row in grid.rows for cell in row):
        raise Refused(Problem(_("The file is empty.")))
    index, score = column_map.find_header(grid.rows)
    if not score:
        # The likeliest header is the first row that is mostly filled, unlike a title.
        widths = [sum(map(_filled, row)) for row in grid.rows[:HEADER_WITHIN_ROWS]]
        index = next((i for i, width in enumerate(widths) if 2 * width > max(widths)), 0)
    headers = [str(cell).strip() for cell in grid.rows[index]]
    if not score and not column_map.numbers_columns:
        refusal = _no_header(grid, encoding)
        refusal.columns = _columns(headers, grid.rows[index + 1 :], {})
        raise refusal
    table = Table(grid, headers, {})
    unnamed = max(map(len, grid.rows[index:])) - len(headers)
    table.sources, wrong = column_map.assign(headers + [""] * unnamed)
    if wrong:
        refusal = Refused(*(Problem(message, rows=[index + 1], option="map") for message in wrong))
        refusal.columns = _columns(headers, grid.rows[index + 1 :], table.sources)
        raise refusal
    _collect_data_rows(table, index)
    if SHOPIFY.wrote(list(map(header_key, headers))):
        _complete_shopify_rows(table)
    if len(table.rows) > MAX_ROWS:
        raise too_many_rows()
    if not table.rows:
        raise Refused(Problem(_("There are no rows below the header."), rows=[index + 1]))
    if grid.separator:
        _refuse_joined_rows(table)
        _drop_shifted_rows(table, problems)
    table.headers += [""] * unnamed
    table.sku_fallback = column_map.sku_fallback(table.headers, table.sources)
    return table


def file_too_large() -> Refused:
    message = _("The file is larger than %s MB. Split it, and import each part.")
    return Refused(Problem(message % MAX_FILE_MB))


def _read_grid(
    data: bytes, encoding: str, sheet: str, column_map: ColumnMap, progress: Progress
) -> Grid:
    if len(data) > MAX_FILE_MB * 2**20:
        raise file_too_large()
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, sheet, column_map, progress)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        message = _("This workbook is in the old xls format, or has a password. Save it as xlsx.")
        raise Refused(Problem(message))
    return read_delimited(data, encoding, column_map)


def _no_header(grid: Grid, encoding: str) -> Refused:
    first = next(row for row in grid.rows if any(map(_filled, row)))
    message = _(
        "None of the first %(rows)s rows is a header with a SKU column. The file starts with:"
        " %(cells)s. Add a header such as “sku, name, quantity”, or say which column is which."
    )
    cells = ", ".join(f"“{printable(cell)}”" for cell in first[:20] if _filled(cell))
    problems = [Problem(message % {"rows": HEADER_WITHIN_ROWS, "cells": cells}, option="map")]
    if grid.separator:
        message = _("If that looks garbled, the file's encoding is not %s.")
        problems.append(Problem(message % encoding, option="encoding"))
    return Refused(*problems)


def _columns(headers: list[str], rows: list[Row], sources: dict[str, list[int]]) -> list[Column]:
    fields = {index: name for name, indexes in reversed(sources.items()) for index in indexes}
    columns = []
    for index, header in enumerate(headers):
        cells = (row[index] for row in rows[:100] if index < len(row))
        example = printable(next(filter(_filled, cells), ""), 30)
        if header or example:
            label = printable(header) or _("%s (no header)") % get_column_letter(index + 1)
            columns.append(Column(source_of(index, headers), label, example, fields.get(index, "")))
    return columns


def _complete_shopify_rows(table: Table) -> None:
    """Shopify names a product only on its first row, and gives each extra image a row."""
    keys = list(map(header_key, table.headers))
    handle = next((keys.index(key) for key in ("handle", "urlhandle") if key in keys), None)
    if handle is None or "option1value" not in keys or "sku" not in table.sources:
        return
    variant = [keys.index("option1value"), *table.sources["sku"]]
    shared = [i for name in ("name", "supplier", "category") for i in table.sources.get(name, ())]
    firsts: dict[Any, Row] = {}
    kept = []
    for number, cells in zip(table.numbers, table.rows, strict=True):
        row = [*cells, *[""] * (len(keys) - len(cells))]
        first = firsts.setdefault(row[handle], row)
        for index in shared:
            row[index] = row[index] if _filled(row[index]) else first[index]
        for index in table.sources.get("quantity", ()):
            row[index] = "" if str(row[index]).casefold() == "not stocked" else row[index]
        if row is first or any(_filled(row[index]) for index in variant):
            kept.append((number, row))
    table.numbers, table.rows = [number for number, _row in kept], [row for _number, row in kept]


def _collect_data_rows(table: Table, header_index: int) -> None:
    rows = table.grid.rows
    skipped = [n for n, row in enumerate(rows[:header_index], 1) if any(map(_filled, row))]
    sku = (table.sources.get("sku") or table.sources["location"])[0]
    name = table.sources.get("name", [sku])[0]
    for number, row in enumerate(rows[header_index + 1 :], header_index + 2):
        if not any(map(_filled, row)):
            continue
        identified = sku != name and len(row) > max(sku, name) and row[sku] and row[name]
        maybe_not_data = not identified or row[sku] in (*table.headers[sku : sku + 1], row[name])
        maybe_not_data = maybe_not_data or bool(_TALLY.fullmatch(str(row[name])))
        if maybe_not_data and _is_title_or_total(table, row, sku, name):
            skipped.append(number)
        else:
            table.numbers.append(number)
            table.rows.append(row)
    if skipped:
        message = _("Rows skipped as titles, totals or repeated headers: %s.")
        table.notes.append(message % ranges(skipped))
    if hidden := table.grid.hidden.intersection(table.numbers):
        message = _("Rows that are hidden or filtered out, and were read too: %s.")
        table.notes.append(message % printable(ranges(hidden), 200))


def _is_title_or_total(table: Table, row: Row, sku: int, name: int) -> bool:
    cells = [str(cell).strip() for cell in row]
    if cells == table.headers or "".join(cells) == "```":
        return True
    cells += [""] * (MAX_COLUMNS - len(cells))
    labels = [cell for cell in (cells[sku], cells[name]) if cell]
    if labels:
        if len(labels) == 2 and _TALLY.fullmatch(labels[1]):
            labels.pop()
        return not table.is_export and all(_TOTAL.fullmatch(x.rstrip(":：")) for x in labels)
    if any(_TOTAL.fullmatch(cell.rstrip(":：")) for cell in cells):
        return True
    # A row of units under the header, unless it says what the quantity is: "cases", "received".
    if any(header_key(f"({cells[index]})") for index in table.sources.get("quantity", ())):
        return False
    describes_locations = table.sources.keys() & {"location_parent", "location_sellable"}
    places = (*table.sources.get("location", ()), *table.sources.get("location_parent", ()))
    if describes_locations and any(cells[index] for index in places):
        return False
    return not table.rows and not any(c.isdigit() for cell in cells for c in cell)


def _refuse_joined_rows(table: Table) -> None:
    """A quote that is not closed runs on to an inch mark in a later row, and joins the rows."""
    separator, width = table.grid.separator, len(table.headers)
    for number, row in zip(table.numbers, table.rows, strict=True):
        if (text := "".join(row)).isprintable() or separator not in text:
            continue
        for index, cell in enumerate(row):
            lines = re.split(r"\r\n?|\n", cell)
            if len(lines) == 1:
                continue
            # How many cells the first and last line would have as rows of their own.
            first = index + 1 + lines[0].count(separator)
            last = lines[-1].count(separator) + len(row) - index
            same_column = 0 < index == lines[-1].count(separator) and separator in lines[0]
            if first == last == width or (same_column and not table.is_export):
                message = _(
                    "A quotation mark opens in “%(start)s” and closes only in “%(end)s”, which"
                    " looks like another row. Close it or, if this is one cell, save the file as"
                    " xlsx."
                ) % {"start": printable(lines[0]), "end": printable(lines[-1])}
                raise Refused(Problem(message, rows=[number]))


def _drop_shifted_rows(table: Table, problems: Problems) -> None:
    """A separator that is not quoted, as in 1,200, moves every later cell one column on."""
    width = max(index for index, header in enumerate(table.headers) if header) + 1
    lengths = Counter(map(len, table.rows))
    usual = lengths.most_common(1)[0][0]
    full = len(table.headers)
    if max(lengths) <= width:
        return
    message = _(
        "There are more cells than headers. Put quotation marks around a value that contains"
        " “%s”, or give every column a header."
    ) % printable(table.grid.separator)
    kept = []
    for number, row in zip(table.numbers, table.rows, strict=True):
        if len(row) > max(usual, full) or any(map(_filled, row[full:])):
            problems.add(number, "", message)
        # Some programs end every row with a separator. A row that fits the header rules that out.
        elif len(row) > full and full in lengths and (split := _split_number(table, row)):
            problems.add(number, *split)
        else:
            kept.append((number, row))
    table.numbers, table.rows = [number for number, _row in kept], [row for _number, row in kept]


def _split_number(table: Table, row: Row) -> tuple[str, str] | None:
    """The column and message for the first two cells that read as one number."""
    for header, (left, right) in zip(table.headers, pairwise(row), strict=False):
        if _THOUSANDS.fullmatch(text := f"{left}{table.grid.separator}{right}"):
            message = _(
                "“%s” looks like one number split at its comma, as the row has more cells than"
                " headers. Put quotation marks around it or, if it is two values, delete the extra"
                " commas at the end of the row."
            )
            return printable(header), message % printable(text)
    return None


def _is_blank_word(cell: object) -> bool:
    return str(cell).strip().casefold() in BLANK_WORDS


def _filled(cell: object) -> bool:
    # Ctrl-Z ends some files from old Windows programs.
    return cell != "" and (not isinstance(cell, str) or not (cell.isspace() or cell == "\x1a"))
