"""From a table's cells to items and counts. Nothing here reads the database."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from itertools import repeat
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from inventory.models import lookup_key
from inventory.spreadsheets.options import Options, Progress
from inventory.spreadsheets.problems import Problems, printable, ranges
from inventory.spreadsheets.reading.fields import INVALID, ITEM_FIELDS, read_fields
from inventory.spreadsheets.reading.table import read_table


@dataclass(slots=True)
class SheetItem:
    """What all the rows of one SKU say of it. Blank cells are not in `values`."""

    sku: str
    row: int
    values: dict[str, Any]
    # By lookup key: the text, and the row that gave it.
    barcodes: dict[str, tuple[str, int]] = field(default_factory=dict)
    aliases: dict[str, tuple[str, int]] = field(default_factory=dict)


class SheetCount(NamedTuple):
    row: int
    sku_key: str
    location: str
    lot: str
    expires_on: date | None
    quantity: Decimal | None
    exported_at: datetime | None


@dataclass
class Sheet:
    rows: int
    headers: dict[str, str]  # What the file calls each field that it has.
    ignored: list[str]
    notes: list[str]
    problems: Problems
    items: dict[str, SheetItem] = field(default_factory=dict)
    counts: list[SheetCount] = field(default_factory=list)

    def add_problem(self, row: int, name: str, message: str, option: str = "") -> None:
        self.problems.add(row, self.headers.get(name, name), message, option)


def read_sheet(data: bytes, options: Options, progress: Progress) -> Sheet:
    """Problems of single rows stay in `problems`, and are reported with those of planning."""
    problems = Problems()
    progress("reading", 0, 1)
    table = read_table(data, options, problems, progress)
    columns = read_fields(table, options, problems)
    headers = {name: table.header(name) for name in columns}
    sheet = Sheet(len(table.rows), headers, table.ignored(), table.notes, problems)
    numbers = table.numbers
    del table  # The raw cells are the larger part of the memory.

    keys = [sku and sku is not INVALID and lookup_key(sku) for sku in columns["sku"]]
    for row, sku, key in zip(numbers, columns["sku"], keys, strict=True):
        if key and key not in sheet.items:
            sheet.items[key] = SheetItem(sku, row, {})
        elif not key and sku is not INVALID:
            message = _("The SKU is blank. Enter it on every row, or delete the row.")
            sheet.add_problem(row, "sku", message)

    def filled(name: str) -> Iterator[tuple[int, SheetItem, Any]]:
        for row, key, value in zip(numbers, keys, columns.get(name, ()), strict=False):
            if key and value is not None:
                yield row, sheet.items[key], value

    for name in ITEM_FIELDS:
        _gather_values(sheet, name, filled(name), options.on_conflict)
    _gather_labels(filled("barcode"), lambda item: item.barcodes)
    _gather_labels(filled("aliases"), lambda item: item.aliases)

    stock = (columns.get(name) or repeat(None) for name in SheetCount._fields[2:])
    for row, key, location, lot, expires_on, quantity, exported_at in zip(
        numbers, keys, *stock, strict=False
    ):
        says_something = location or lot or expires_on or quantity is not None
        if key and says_something and location is not INVALID and lot is not INVALID:
            day, *figures = (
                None if v is INVALID else v for v in (expires_on, quantity, exported_at)
            )
            if lot or expires_on is not INVALID:
                # As everywhere in the ledger, a date without a lot is the lot.
                lot = lot or (day.isoformat() if day else "")
                sheet.counts.append(SheetCount(row, key, location or "", lot, day, *figures))
    if "location" in headers:
        _note_blank_locations(sheet)
    progress("reading", sheet.rows, sheet.rows)
    return sheet


def _note_blank_locations(sheet: Sheet) -> None:
    """List rows without a location, since their author may have meant that of the row above."""
    if rows := [count.row for count in sheet.counts if count.quantity and not count.location]:
        message = _("Rows without a location, whose quantity goes to MAIN: %s.")
        sheet.notes.append(message % printable(ranges(rows), 200))


def _gather_values(
    sheet: Sheet, name: str, cells: Iterator[tuple[int, SheetItem, Any]], on_conflict: str
) -> None:
    first_rows: dict[int, int] = {}
    for row, item, value in cells:
        earlier = item.values.get(name, INVALID)
        if earlier is INVALID:
            item.values[name], first_rows[item.row] = value, row
        elif value is INVALID or value == earlier or on_conflict == "first":
            continue
        elif on_conflict == "last":
            item.values[name] = value
        else:
            message = _(
                "SKU %(sku)s has “%(value)s” here, but “%(earlier)s” on row %(row)s. Make them"
                " agree, or say which row wins."
            )
            values = {
                "sku": printable(item.sku),
                "value": printable(value),
                "earlier": printable(earlier),
            }
            values["row"] = str(first_rows[item.row])
            sheet.add_problem(row, name, message % values, "on_conflict")


def _gather_labels(
    cells: Iterator[tuple[int, SheetItem, Any]],
    labels: Callable[[SheetItem], dict[str, tuple[str, int]]],
) -> None:
    for row, item, texts in cells:
        for text in () if texts is INVALID else texts:
            if key := lookup_key(text):
                labels(item).setdefault(key, (text, row))
