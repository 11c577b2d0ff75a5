"""Barcodes and packs: cleaning what people type, and keeping each code to one meaning."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.errors import LedgerError, Problem, fill, read_quantity, refusal
from inventory.ledger.stock.lines import named_pack
from inventory.models import Barcode, Item, Location, Pack, format_quantity, lookup_key

MOST_PACKS = 10
_LONGEST_PACK_NAME = 20
_LONGEST_BARCODE = 64
_SEPARATORS = re.compile(r"[,;，；、\t\r\n]")
_GTIN_LENGTHS = (8, 12, 13, 14)


def clean_barcodes(texts: Iterable[str], field: str = "barcodes") -> list[str]:
    """Split lists, and drop the spaces that a label prints between digits."""
    codes = []
    for part in (part.strip() for text in texts for part in _SEPARATORS.split(text)):
        groups = part.split()
        if len(groups) > 1 and all(group.isdecimal() for group in groups):
            codes += _spaced_digits(groups, field)
        elif not is_one_visible_line(part) and lookup_key(part):
            raise refusal(field, _("Use visible characters on one line."))
        elif lookup_key(part):
            codes.append(part)
    return codes


def clean_packs(item: Item, packs: Iterable[Mapping[str, Any] | Pack]) -> list[dict[str, str]]:
    """Packs as `Item.packs` stores them."""
    cleaned = [_clean_pack(pack._asdict() if isinstance(pack, Pack) else pack) for pack in packs]
    if len(cleaned) > MOST_PACKS:
        raise refusal("packs", _("Give at most %(most)s packs."), most=MOST_PACKS)
    names, codes = {lookup_key(item.unit)}, {lookup_key(item.sku)}
    for pack in cleaned:
        if lookup_key(pack["name"]) in names:
            message = _("“%(name)s” is already the item's unit or another pack. Use another name.")
            raise refusal("packs", message, name=pack["name"])
        if pack["barcode"] and lookup_key(pack["barcode"]) in codes:
            message = _("%(code)s is already the item's SKU or the barcode of another pack.")
            raise refusal("packs", message, code=pack["barcode"])
        names.add(lookup_key(pack["name"]))
        codes.add(lookup_key(pack["barcode"]))
    return cleaned


def keep_barcodes(item: Item, packs: list[dict[str, str]]) -> None:
    """Give each of the item's new `packs` that has no barcode the one that it has had."""
    taken = {lookup_key(pack["barcode"]) for pack in packs}
    # An exact name comes before the same name in another language.
    for pack in sorted(packs, key=lambda pack: item.find_pack(pack["name"]) is None):
        old = named_pack(item, pack["name"])
        if old and not pack["barcode"] and lookup_key(old.barcode) not in taken:
            pack["barcode"] = old.barcode
            taken.add(lookup_key(old.barcode))


def is_one_visible_line(text: str) -> bool:
    return bool(lookup_key(text)) and text.replace("\u3000", " ").isprintable()


class CodeRegister:
    """Who has each of some codes. Items claim theirs in turn, so a batch is checked as a whole."""

    def __init__(self, codes: Iterable[str], relabelled: set[int]) -> None:
        """The `relabelled` items give up their stored barcodes, and claim again what they keep."""
        self._skus: dict[str, Item] = {}
        self._barcodes: dict[str, Item] = {}
        self.locations: set[str] = set()
        for keys in chunks({lookup_key(code) for code in codes}):
            self._skus |= {item.sku_key: item for item in Item.objects.filter(sku_key__in=keys)}
            for barcode in Barcode.objects.filter(key__in=keys).select_related("item"):
                if barcode.item_id not in relabelled:
                    self._barcodes[barcode.key] = barcode.item
            places = Location.objects.filter(code_key__in=keys)
            self.locations.update(places.values_list("code_key", flat=True))

    def claim(self, item: Item, field: str, code: str, *, is_new: bool) -> None:
        key = lookup_key(code)
        if (other := self._skus.get(key)) and other != item:
            message = _("%(code)s is already the SKU of “%(name)s”.")
            raise refusal(field, message, code=code, name=other.name)
        if (other := self._barcodes.get(key)) and other != item:
            raise refusal(
                field, _("%(code)s is already a barcode of %(sku)s."), code=code, sku=other.sku
            )
        if is_new and field != "sku" and key in self.locations:
            message = _("%(code)s is the code of a location, so a scan could not tell them apart.")
            raise refusal(field, message, code=code)
        (self._skus if field == "sku" else self._barcodes)[key] = item


def _spaced_digits(groups: list[str], field: str) -> list[str]:
    if all(len(group) in _GTIN_LENGTHS for group in groups):
        return groups
    if len(joined := "".join(groups)) in _GTIN_LENGTHS:
        return [joined]
    message = _("Is “%(text)s” one barcode or several? Remove the spaces, or put commas between.")
    raise refusal(field, message, text=" ".join(groups))


def _clean_pack(pack: Mapping[str, Any]) -> dict[str, str]:
    name = (pack.get("name") or "").strip()
    if not is_one_visible_line(name) or len(name) > _LONGEST_PACK_NAME:
        message = _("Give each pack a name of at most %(most)s characters, such as “case”.")
        raise refusal("packs", message, most=_LONGEST_PACK_NAME)
    try:
        size = read_quantity("packs", pack.get("size"))
    except LedgerError:
        message = _("Give the size of a %(name)s as a number above 0, in the item's unit.")
        raise LedgerError(Problem(fill(message, name=name), "packs")) from None
    codes = clean_barcodes([pack.get("barcode") or ""], "packs")
    if len(codes) > 1 or any(len(code) > _LONGEST_BARCODE for code in codes):
        message = _("Give a %(name)s one barcode, of at most %(most)s characters.")
        raise refusal("packs", message, name=name, most=_LONGEST_BARCODE)
    return {"name": name, "size": format_quantity(size), "barcode": "".join(codes)}
