"""Reading each field's column into values that the models accept."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _

from inventory import ledger
from inventory.models import Alias, Balance, Barcode, Item, Location
from inventory.spreadsheets.cells.currencies import read_currency
from inventory.spreadsheets.cells.dates import DateReader, read_moment
from inventory.spreadsheets.cells.numbers import (
    NumberReader,
    decimal_marks_in,
    read_days,
    without_unit,
)
from inventory.spreadsheets.cells.packs import read_packs
from inventory.spreadsheets.cells.text import (
    read_barcodes,
    read_discontinued,
    read_flag,
    read_identifier,
    read_list,
    read_lot,
    read_sku,
    read_text,
)
from inventory.spreadsheets.headers import LIST_FIELDS, NUMBER_FIELDS
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import CellError, Problems, printable
from inventory.spreadsheets.reading.currencies import check_currencies
from inventory.spreadsheets.reading.table import Table

# A file finds an item by its SKU, so it cannot edit that.
ITEM_FIELDS = tuple(name for name in ledger.ITEM_FIELDS if name not in ("sku", "packs"))
# Replaces a value whose problem is already reported, so that later checks skip it.
INVALID: Any = object()

_STORED_IN: dict[str, tuple[type[models.Model], str]] = {
    **{name: (Item, name) for name in ("sku", *ITEM_FIELDS)},
    "location": (Location, "name"),
    "lot": (Balance, "lot"),
    "barcode": (Barcode, "text"),
    "aliases": (Alias, "text"),
}


def read_fields(table: Table, options: Options, problems: Problems) -> dict[str, list[Any]]:
    """For each field of the file, a value for each row; None for a blank cell."""
    numbers = _number_reader(table, options)
    expiries = (
        set(table.cells(table.sources["expires_on"][0])) if "expires_on" in table.sources else ()
    )
    dates = DateReader(expiries, stated=options.date_order, epoch=table.grid.epoch)
    readers: dict[str, Callable[[Any], Any]] = {
        "sku": read_sku,
        "location": read_identifier,
        "lot": read_lot,
        "barcode": read_barcodes,
        "aliases": read_list,
        "packs": read_packs,
        "lead_days": read_days,
        "location_parent": read_list,
        "location_sellable": read_flag,
        "discontinued": read_discontinued,
        "currency": read_currency,
        "active": read_flag,
        "expires_on": dates,
        "exported_at": read_moment,
        **dict.fromkeys(NUMBER_FIELDS, numbers.quantity),
        "unit_cost": numbers.cost,
    }
    columns: dict[str, list[Any]] = {}
    for name in sorted(table.sources, key=lambda name: name != "unit"):
        read = readers.get(name, read_text)
        parts = []
        for index in table.sources[name]:
            cells = table.cells(index)
            if name in NUMBER_FIELDS and "unit" in columns:
                pairs = zip(cells, columns["unit"], strict=True)
                cells = [
                    cell if unit is INVALID else without_unit(cell, unit) for cell, unit in pairs
                ]
            parts.append(_read_cells(cells, read, table, printable(table.headers[index]), problems))
        values = (
            parts[0] if len(parts) == 1 else [_join(name, row) for row in zip(*parts, strict=True)]
        )
        if name in _STORED_IN:
            values = _read_cells(values, _validator(name), table, table.header(name), problems)
        columns[name] = values
    _check_merged_quantities(table, problems)
    check_currencies(table, columns, problems)
    if "discontinued" in columns:
        columns["active"] = _active(columns.pop("discontinued"), columns.get("active"))

    if numbers.assumed_point:
        message = _("The point in numbers such as %s was read as a decimal point.")
        table.notes.append(message % numbers.assumed_point)
    if numbers.rounded_cost:
        table.notes.append(_("Costs were rounded to 4 decimal places."))
    if dates.read_a_month:
        table.notes.append(_("An expiry date without a day was read as the last of its month."))
    return columns


def _number_reader(table: Table, options: Options) -> NumberReader:
    indexes = {index for name in NUMBER_FIELDS for index in table.sources.get(name, ())}
    marks = decimal_marks_in({cell for index in indexes for cell in table.cells(index)})
    # Japanese headers imply a decimal point, unless semicolons show a decimal-comma locale.
    is_japanese = any("ぁ" <= c <= "鿿" for index in indexes for c in table.headers[index])
    if not marks and is_japanese and table.grid.separator != ";":
        marks = {"point"}
    comma_separated = table.grid.separator == ","
    return NumberReader(stated=options.decimal_mark, marks=marks, comma_separated=comma_separated)


def _read_cells(
    cells: list[Any], read: Callable[[Any], Any], table: Table, header: str, problems: Problems
) -> list[Any]:
    # Most columns repeat a few values, so each is read once, and its rows share the result.
    known: dict[Any, Any] = {"": None, None: None, INVALID: INVALID}
    values = []
    for row, cell in zip(table.numbers, cells, strict=True):
        if cell not in known:
            try:
                value = read(cell)
                known[cell] = None if value == "" else value
            except CellError as error:
                known[cell] = error.with_traceback(None)
        value = known[cell]
        if isinstance(value, CellError):
            problems.add(row, header, value.message, value.option)
            value = INVALID
        values.append(value)
    return values


def _join(name: str, parts: tuple[Any, ...]) -> Any:
    if any(part is INVALID for part in parts):
        return INVALID
    if name in LIST_FIELDS:
        return tuple(entry for part in parts for entry in part or ())
    if name == "quantity":  # Shopify's new figure, else its current one.
        return next((part for part in parts if part is not None), None)
    return " ".join(filter(None, parts))


def _active(discontinued: list[Any], active: list[Any] | None) -> list[Any]:
    """A discontinued item is inactive. Otherwise an "active" column decides, if there is one."""
    pairs = zip(discontinued, active or repeat(None), strict=False)
    return [
        False if ended is True else True if ended is False and flag is None else flag
        for ended, flag in pairs
    ]


def _validator(name: str) -> Callable[[Any], Any]:
    model, attribute = _STORED_IN[name]
    stored: Any = model._meta.get_field(attribute)
    limit = stored.max_length
    # Only these fields have model validators that check more than the cell readers do.
    has_rules = name in ("esa_url", "pack_size")

    def validate(value: Any) -> Any:
        for entry in value if name in LIST_FIELDS else (value,):
            if limit and len(entry) > limit:
                raise CellError(too_long_message(entry, limit))
            if has_rules:
                try:
                    stored.run_validators(entry)
                except ValidationError as error:
                    raise CellError(f"“{printable(entry)}”: {error.messages[0]}") from None
        return value

    return validate


def too_long_message(text: str, limit: int) -> str:
    message = _("“%(value)s” is longer than %(limit)s characters. Shorten it.")
    return message % {"value": printable(text), "limit": limit}


def _check_merged_quantities(table: Table, problems: Problems) -> None:
    for index in table.sources.get("quantity", ()) if table.grid.merged else ():
        for row, cell in zip(table.numbers, table.cells(index), strict=True):
            if cell != "" and (row, index) in table.grid.merged:
                message = _("This cell is merged with the one above. Give each row its quantity.")
                problems.add(row, table.header("quantity"), message)
