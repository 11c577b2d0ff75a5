"""Checks that a sheet's SKUs and barcodes name the items that its author means."""

from collections.abc import Callable, Collection, Container, Iterable

from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.models import Barcode, Item, lookup_key
from inventory.spreadsheets.cells.text import bare_digits
from inventory.spreadsheets.importing.stored import code_owners
from inventory.spreadsheets.problems import printable
from inventory.spreadsheets.reading.parse import Sheet

# The key of an item, a barcode that it gains, and the row that gives it.
NewBarcode = tuple[str, str, int]


def check_codes(sheet: Sheet, new_skus: Collection[str], new_barcodes: list[NewBarcode]) -> None:
    """A code names one item."""
    barcode_keys = [lookup_key(text) for _key, text, _row in new_barcodes]
    owners = code_owners([*new_skus, *barcode_keys])
    for key in new_skus:
        item = sheet.items[key]
        owner_key, owner = owners.setdefault(key, (key, item.sku))
        if owner_key != key:
            message = _("%(code)s is a barcode of item %(sku)s. Write that SKU instead.")
            values = {"code": printable(item.sku), "sku": printable(owner)}
            sheet.add_problem(item.row, "sku", message % values)
    for (key, text, row), barcode in zip(new_barcodes, barcode_keys, strict=True):
        item = sheet.items[key]
        owner_key, owner = owners.setdefault(barcode, (key, item.sku))
        if owner_key != key:
            message = _("%(code)s already names item %(sku)s. Remove it from one of the two.")
            sheet.add_problem(
                row, "barcode", message % {"code": printable(text), "sku": printable(owner)}
            )

    _check_formatted_skus(sheet, new_skus)
    if numeric := [key for key in new_skus if key.isdigit() or bare_digits(key)]:
        # SKUs that start with 0. Unlike startswith, a range uses the index under any collation.
        stored = Item.objects.filter(sku_key__gte="0", sku_key__lt="1")
        keys = stored.values_list("sku_key", flat=True).iterator()
        padded = padded_codes(keys, named=sheet.items)
        for key in numeric:
            if meant := padded.get(bare_digits(key) or key):
                sheet.add_problem(sheet.items[key].row, "sku", lost_zeros_message(key, meant))


def check_location_codes(
    sheet: Sheet,
    new_barcodes: list[NewBarcode],
    new_locations: list[tuple[str, int]],
    is_a_location: Callable[[str], bool],
) -> None:
    """A scan could not tell a barcode from a location with the same code."""
    message = _("%s would be both a barcode and a location. Change one of the two.")
    for _key, text, row in new_barcodes:
        if is_a_location(lookup_key(text)):
            sheet.add_problem(row, "barcode", message % printable(text))
    rows = {lookup_key(code): row for code, row in new_locations}
    for keys in chunks(rows):
        for key, text in Barcode.objects.filter(key__in=keys).values_list("key", "text"):
            sheet.add_problem(rows[key], "location", message % printable(text))


def _check_formatted_skus(sheet: Sheet, new_skus: Collection[str]) -> None:
    """1001.0 and 1,001 can be SKUs, but hardly new ones beside an item 1001."""
    bare = {key: digits for key in new_skus if (digits := bare_digits(key))}
    owners = code_owners(digits for digits in bare.values() if digits not in sheet.items)
    message = _(
        "%(code)s looks like %(stored)s after a spreadsheet formatted it as a number. Write the"
        " digits alone, or if the two really differ, have both in the file."
    )
    for key, digits in bare.items():
        if digits in owners:
            item = sheet.items[key]
            sheet.add_problem(item.row, "sku", message % {"code": item.sku, "stored": digits})


def padded_codes(stored: Iterable[str], *, named: Container[str]) -> dict[str, str]:
    """What Excel makes of each stored code that the file does not name: {"4217": "004217"}."""
    return {
        key.lstrip("0") or "0": key
        for key in stored
        if key[:1] == "0" and key.isdigit() and key not in named
    }


def lost_zeros_message(code: str, stored: str) -> str:
    message = _(
        "%(code)s looks like %(stored)s after a spreadsheet dropped its leading zeros. Put them"
        " back, or if the two really differ, have both in the file."
    )
    return message % {"code": code, "stored": stored}
