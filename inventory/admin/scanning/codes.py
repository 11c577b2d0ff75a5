"""Works out which item, pack or location a scanned code stands for."""

import re
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory import access, ledger
from inventory.models import Barcode, Item, Location, Pack, lookup_key

# A scanner can be set to put the kind of symbol first, such as "]C1" for GS1-128.
_SYMBOLOGY = re.compile(r"^\][A-Za-z]\d")
_GROUP_SEPARATOR = "\x1d"
_GTIN_LENGTHS = (14, 13, 12, 8)
# The first three digits of the GS1 fields that give a net weight or volume, by unit.
_MEASURES = {"kg": "310", "l": "315", "lb": "320"}


@dataclass(frozen=True)
class Scan:
    """Has either an item or a location. `quantity` counts packs if there is a pack."""

    item: Item | None = None
    location: Location | None = None
    pack: Pack | None = None
    lot: str = ""
    expires_on: date | None = None
    quantity: Decimal = Decimal(1)


def identify(code: str, scope: access.Scope) -> Scan:
    """Tries SKUs, barcodes and location codes, then GS1, then the names of items."""
    code = without_prefix(code)
    item = _find_by_code(code)
    location = scope.locations().filter(code_key=lookup_key(code)).first()
    if item and location:
        message = _("%(code)s is both an item and a location. Change one of the two codes.")
        raise ledger.LedgerError(ledger.Problem(message % {"code": code}))
    if location:
        return Scan(location=location)
    if item:
        return item
    if fields := _gs1_fields(code):
        return _identify_gs1(fields)
    return Scan(item=ledger.find_item(code, scope=scope))


def product_code(code: str) -> str:
    """The product number in a GS1 code, without the lot and dates. Other codes are unchanged."""
    fields = _gs1_fields(without_prefix(code))
    return fields["01"].value if "01" in fields else code


def without_prefix(code: str) -> str:
    return _SYMBOLOGY.sub("", code.strip()).lstrip(_GROUP_SEPARATOR)


def _spellings(code: str) -> list[str]:
    """The code, and then the same product number with more or fewer leading zeros."""
    key = lookup_key(code)
    if not key.isdecimal() or len(key) not in _GTIN_LENGTHS:
        return [key]
    return [key, *(key.lstrip("0").zfill(length) for length in _GTIN_LENGTHS)]


def _find_by_code(code: str) -> Scan | None:
    keys = _spellings(code)
    barcodes = Barcode.objects.filter(key__in=keys).select_related("item")
    found = {row.key: Scan(row.item, pack=row.item.pack_of_barcode(row.text)) for row in barcodes}
    found |= {item.sku_key: Scan(item) for item in Item.objects.filter(sku_key__in=keys)}
    return next((found[key] for key in keys if key in found), None)


def _gs1_fields(code: str) -> dict[str, Any]:
    """The fields of a GS1 code by application identifier. Empty if it has no product number."""
    if not re.match(r"\(\d\d|\d{16}", code):
        return {}
    # Imported here, because loading its tables would slow the start of every command.
    from biip import ParseError
    from biip.gs1_messages import GS1Message

    try:
        message = (GS1Message.parse_hri if code.startswith("(") else GS1Message.parse)(code)
    except ParseError:
        return {}
    fields = {field.ai.ai: field for field in message.element_strings}
    return fields if fields.keys() & {"01", "02"} else {}


def _identify_gs1(fields: dict[str, Any]) -> Scan:
    def first(*identifiers: str) -> Any:
        return next((fields[name] for name in identifiers if name in fields), None)

    number = first("01", "02").value  # The product, or the product inside a pallet or carton.
    scan = _find_by_code(number)
    if not scan or not scan.item:
        message = _("No item has the barcode %(code)s. A manager can add it to the item.")
        raise ledger.NotFound(ledger.Problem(message % {"code": number}))
    if lot := first("10", "21"):  # A lot, or a serial number, which is a lot of one.
        scan = replace(scan, lot=lot.value)
    if expiry := first("17", "15"):  # Use by, or best before.
        scan = replace(scan, expires_on=expiry.date)
    return _with_quantity(scan, fields)


def _with_quantity(scan: Scan, fields: dict[str, Any]) -> Scan:
    assert scan.item
    measure = _MEASURES.get(lookup_key(scan.item.unit))
    for identifier, field in fields.items():
        if identifier[:3] == measure:
            return replace(scan, pack=None, quantity=field.decimal)
    if "37" in fields:  # How many of the product, which may be a pack, a pallet holds.
        return replace(scan, quantity=Decimal(fields["37"].value))
    if "30" in fields:  # How many units this one carton holds.
        return replace(scan, pack=None, quantity=Decimal(fields["30"].value))
    return scan
