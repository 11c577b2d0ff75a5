"""An item's packs in one cell: `case=12 (4901234567894); ball=6`."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory.models import MAX_QUANTITY, Pack, format_quantity
from inventory.spreadsheets.cells.text import join_list, read_list, to_half_width
from inventory.spreadsheets.problems import CellError, printable

_PACK = re.compile(
    r"(.+?) ?[=＝] ?(\d{1,11}(?:[.．]\d{1,4})?)(?: ?[(（](.+)[)）])?",
    re.DOTALL,
)
_LONGEST_ENTRY = 200


def read_packs(cell: Any) -> tuple[Pack, ...]:
    return tuple(map(_read_pack, read_list(cell)))


def _read_pack(entry: str) -> Pack:
    found = len(entry) <= _LONGEST_ENTRY and _PACK.fullmatch(entry)
    if not found or not 0 < (size := Decimal(to_half_width(found[2]))) <= MAX_QUANTITY:
        message = _(
            "“%s” is not a pack. Write its name and size, and any barcode, like"
            " “case=12 (4901234567894); ball=6”, or ignore the column."
        )
        raise CellError(message % printable(entry), "map")
    return Pack(found[1].strip(), size, (found[3] or "").strip())


def pack_text(pack: Pack) -> str:
    text = f"{pack.name}={format_quantity(pack.size)}"
    return f"{text} ({pack.barcode})" if pack.barcode else text


def join_packs(packs: Iterable[Pack]) -> str:
    return join_list(map(pack_text, packs))
