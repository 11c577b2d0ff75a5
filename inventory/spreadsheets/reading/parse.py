"""From a table's cells to items, counts and locations. Nothing here reads the database."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from itertools import repeat
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from inventory.models import lookup_key
from inventory.spreadsheets.options import Options, Progress
from inventory.spreadsheets.problems import Column, Problems, printable
from inventory.spreadsheets.reading.fields import INVALID, ITEM_FIELDS, read_fields
from inventory.spreadsheets.reading.table import read_table

_STOCK_FIELDS = ("location", "lot", "expires_on", "quantity", "exported_at")
_LOCATION_FIELDS = ("location", "location_parent", "location_sellable", "exported_at")


class Cell(NamedTuple):
    row: int
    value: Any


@dataclass(slots=True)
class SheetItem:
    """What all the rows of one SKU say of it. Blank cells are not in `values`."""

    sku: str
    row: int
    values: dict[str, Any]
    # By lookup key: the text, and the row that gave it.
    barcodes: dict[str, tuple[str, int]] = field(default_factory=dict)
    aliases: dict[str, tuple[str, int]] = field(default_factory=dict)
    packs: tuple[Cell, ...] = ()
    # Where the rows give a field different values, its cells. Planning chooses among them.
    disputed: dict[str, list[Cell]] | None = None
    # When its rows were exported, oldest first. Rows from two exports can be in one file.
    exported_at: tuple[datetime, ...] = ()
    # Its SKU was blank and came from another column, so it may match another item's by chance.
    has_fallback_sku: bool = False

    def cells(self, name: str) -> list[Cell]:
        return (self.disputed or {}).get(name) or [Cell(self.row, self.values[name])]


class SheetCount(NamedTuple):
    row: int
    sku_key: str
    location: str
    lot: str
    expires_on: date | None
    quantity: Decimal | None
    exported_at: datetime | None


class SheetLocation(NamedTuple):
    row: int
    location: str
    parents: tuple[str, ...]  # From the top down.
    sellable: bool | None
    exported_at: datetime | None


@dataclass
class Sheet:
    rows: int
    headers: dict[str, str]  # What the file calls each field that it has.
    columns: list[Column]
    ignored: list[str]
    notes: list[str]
    problems: Problems
    # The oldest time in the file. Rows that were added to an export count as this old.
    exported_at: datetime | None = None
    items: dict[str, SheetItem] = field(default_factory=dict)
    counts: list[SheetCount] = field(default_factory=list)
    locations: list[SheetLocation] = field(default_factory=list)

    def add_problem(self, row: int, name: str, message: str, option: str = "") -> None:
        self.problems.add(row, self.headers.get(name, name), message, option)

    def refuse_fallback(self, row: int, sku: str) -> None:
        message = _(
            "The SKU is blank, and %s, which would stand in for it, also names another item."
            " Enter this item's SKU."
        )
        self.add_problem(row, "sku", message % printable(sku))


def read_sheet(data: bytes, options: Options, progress: Progress) -> Sheet:
    """Problems of single rows stay in `problems`, and are reported with those of planning."""
    problems = Problems()
    progress("reading", 0, 1)
    table = read_table(data, options, problems, progress)
    table.fill_blank_skus()
    values = read_fields(table, options, problems)
    headers = {name: table.header(name) for name in table.sources}
    sheet = Sheet(len(table.rows), headers, table.columns(), table.ignored(), table.notes, problems)
    numbers, fallback_rows = table.numbers, table.fallback_rows
    del table  # The raw cells are the larger part of the memory.

    keys = _gather_items(sheet, numbers, values)
    if fallback_rows:
        _check_fallbacks(sheet, numbers, keys, values, fallback_rows)

    def filled(name: str) -> Iterator[tuple[int, SheetItem, Any]]:
        for row, key, value in zip(numbers, keys, values.get(name, ()), strict=False):
            if key and value is not None:
                yield row, sheet.items[key], value

    for name in (*ITEM_FIELDS, "on_order"):
        _gather_values(name, filled(name))
    _gather_labels(filled("barcode"), lambda item: item.barcodes)
    _gather_labels(filled("aliases"), lambda item: item.aliases)
    _gather_packs(filled("packs"))
    _gather_export_times(sheet, filled("exported_at"))
    _gather_counts(sheet, numbers, keys, values)
    if "location_parent" in values or "location_sellable" in values:
        _gather_locations(sheet, numbers, values)
    progress("reading", sheet.rows, sheet.rows)
    return sheet


def _gather_items(sheet: Sheet, numbers: list[int], values: dict[str, list[Any]]) -> list[str]:
    """Returns each row's SKU key, which is blank where the row names no item."""
    if "sku" not in values:
        return [""] * len(numbers)
    keys = [lookup_key(sku) if sku and sku is not INVALID else "" for sku in values["sku"]]
    message, option = _("The SKU is blank. Enter it on every row, or delete the row."), ""
    if not any(values["sku"]):
        message, option = _("This column is empty. Say which column is the SKU."), "map"
    for index, (row, sku, key) in enumerate(zip(numbers, values["sku"], keys, strict=True)):
        if key and key not in sheet.items:
            sheet.items[key] = SheetItem(sku, row, {})
        elif not key and sku is not INVALID and not _is_about_a_location(values, index):
            sheet.add_problem(row, "sku", message, option)
    return keys


def _check_fallbacks(
    sheet: Sheet, numbers: list[int], keys: list[str], values: dict[str, list[Any]], rows: set[int]
) -> None:
    """Rows share a fallback only if all of them fell back on it, and have the same name."""
    own = {key for row, key in zip(numbers, keys, strict=True) if row not in rows}
    names: dict[str, Any] = {}
    for row, key, name in zip(numbers, keys, values.get("name") or repeat(None), strict=False):
        if not key or row not in rows:
            continue
        if key in own or name != names.setdefault(key, name):
            sheet.refuse_fallback(row, sheet.items[key].sku)
        else:
            sheet.items[key].has_fallback_sku = True


def _is_about_a_location(values: dict[str, list[Any]], index: int) -> bool:
    given = {name for name, column in values.items() if column[index] not in (None, ())}
    return given <= set(_LOCATION_FIELDS) and not given <= {"location", "exported_at"}


def _gather_values(name: str, cells: Iterator[tuple[int, SheetItem, Any]]) -> None:
    first_rows: dict[int, int] = {}
    for row, item, value in cells:
        earlier = item.values.get(name, INVALID)
        if earlier is INVALID:
            item.values[name], first_rows[item.row] = value, row
        elif value is not INVALID and (value != earlier or name in (item.disputed or ())):
            item.disputed = item.disputed or {}
            first = Cell(first_rows[item.row], earlier)
            item.disputed.setdefault(name, [first]).append(Cell(row, value))


def _gather_labels(
    cells: Iterator[tuple[int, SheetItem, Any]],
    labels: Callable[[SheetItem], dict[str, tuple[str, int]]],
) -> None:
    for row, item, texts in cells:
        for text in () if texts is INVALID else texts:
            if key := lookup_key(text):
                labels(item).setdefault(key, (text, row))


def _gather_packs(cells: Iterator[tuple[int, SheetItem, Any]]) -> None:
    last: dict[int, Any] = {}
    for row, item, packs in cells:
        if packs is not INVALID and packs != last.get(item.row):
            last[item.row] = packs
            item.packs += tuple(Cell(row, pack) for pack in packs)


def _gather_export_times(sheet: Sheet, cells: Iterator[tuple[int, SheetItem, Any]]) -> None:
    for _row, item, moment in cells:
        # At most the oldest and the newest, in case someone filled the column with a series.
        if moment is not INVALID and moment not in item.exported_at:
            times = sorted((*item.exported_at, moment))
            item.exported_at = tuple(times if len(times) < 3 else times[::2])
    times = [item.exported_at[0] for item in sheet.items.values() if item.exported_at]
    if times:
        sheet.exported_at = min(times)
        for item in sheet.items.values():
            item.exported_at = item.exported_at or (sheet.exported_at,)


def _gather_counts(
    sheet: Sheet, numbers: list[int], keys: list[str], values: dict[str, list[Any]]
) -> None:
    stock = (values.get(name) or repeat(None) for name in _STOCK_FIELDS)
    for row, key, location, lot, expires_on, quantity, exported_at in zip(
        numbers, keys, *stock, strict=False
    ):
        says_something = location or lot or expires_on or quantity is not None
        if key and says_something and location is not INVALID and lot is not INVALID:
            day, *figures = map(_valid, (expires_on, quantity, exported_at))
            if lot or expires_on is not INVALID:
                # As everywhere in the ledger, a date without a lot is the lot.
                lot = lot or (day.isoformat() if day else "")
                sheet.counts.append(SheetCount(row, key, location or "", lot, day, *figures))


def _gather_locations(sheet: Sheet, numbers: list[int], values: dict[str, list[Any]]) -> None:
    seen = set()
    columns = (values.get(name) or repeat(None) for name in _LOCATION_FIELDS)
    for row, location, *cells in zip(numbers, *columns, strict=False):
        parents, sellable, exported_at = map(_valid, cells)
        if location is INVALID or (not parents and sellable is None and "sku" in values):
            continue
        if not location:
            message = _("This row describes a location, but names none. Enter its code.")
            sheet.add_problem(row, "location", message)
        elif (facts := (location, parents or (), sellable, exported_at)) not in seen:
            seen.add(facts)
            sheet.locations.append(SheetLocation(row, *facts))


def _valid(value: Any) -> Any:
    return None if value is INVALID else value
