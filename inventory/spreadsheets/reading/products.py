"""The exports of other inventory products, whose headers mean something only in those files."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from inventory.spreadsheets.headers import MEANINGS, header_key


class Product(NamedTuple):
    # A file is this product's if it has all the headers of any one of these groups.
    signs: tuple[str, ...]
    # For each field, the headers to read it from, best first.
    headers: dict[str, str]

    def wrote(self, keys: Collection[str]) -> bool:
        return any(all(key in keys for key in _keys(group)) for group in self.signs)


SHOPIFY = Product(
    ("handle, option1 value", "url handle, option1 value", "on hand (current)"),
    {
        "quantity": "on hand (new), on hand (current), variant inventory qty, inventory quantity",
        "barcode": "variant barcode",
    },
)
SNIPE_IT = Product(
    ("total, remaining, min qty", "total, remaining, model no"),
    {
        "sku": "model no",
        "quantity": "remaining",
        "reorder_point": "min qty",
        "unit_cost": "unit cost, purchase cost",
    },
)
# Its columns "Category" and "Location" hold ids.
INVENTREE = Product(
    ("ipn", "part ipn", "stock item id"),
    {
        "sku": "ipn, part ipn, part id",
        "name": "part name",
        "category": "category name",
        "location": "location name, default location name",
        "quantity": "quantity, in stock, total stock",
        "unit": "units, part units",
        "lot": "batch code",
        "currency": "purchase price currency",
    },
)
ZAICO = Product(("在庫ID, 物品名",), {"sku": "在庫ID"})

# Where a blank SKU is taken from. The first product that wrote the file decides, since
# InvenTree's "ID" is the part's only in a list of parts.
_SKU_FALLBACKS = (
    (SNIPE_IT, "model no"),
    (Product(("part ipn", "stock item id"), {}), "part id, part"),
    (INVENTREE, "part id, id"),
    (ZAICO, "在庫ID"),
)


def sku_fallback_in(keys: Sequence[str]) -> int | None:
    headers = next((headers for product, headers in _SKU_FALLBACKS if product.wrote(keys)), "")
    return next((keys.index(key) for key in _keys(headers) if key and key in keys), None)


def meanings_in(keys: Collection[str]) -> dict[str, tuple[str, int]]:
    """Like `MEANINGS`, for a file with these header keys."""
    meanings = dict(MEANINGS)
    for product in (SHOPIFY, SNIPE_IT, INVENTREE, ZAICO):
        for field, headers in product.headers.items() if product.wrote(keys) else ():
            # The product's own id is the SKU only if the file has no real SKU column.
            for rank, key in enumerate(_keys(headers), 4 if field == "sku" else -10):
                meanings[key] = (field, rank)
    return meanings


def _keys(headers: str) -> list[str]:
    return [header_key(header) for header in headers.split(",")]
