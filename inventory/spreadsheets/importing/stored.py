"""What the database holds of the things that a sheet names, read a chunk at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.models import Alias, Barcode, Item, Pack
from inventory.spreadsheets.reading.fields import ITEM_FIELDS

CHUNK = 2000


def item_rows(scope: Scope, **only: Any) -> Any:
    """Named tuples, whose totals are those that the scope sees."""
    totals = ("seen_on_hand", "seen_sellable", "seen_reserved", "seen_on_order")
    fields = ("id", "sku", "sku_key", "packs", *totals, *ITEM_FIELDS)
    return scope.items().filter(**only).values_list(*fields, named=True)


def pack_list(packs: list[Any]) -> list[Pack]:
    """Like `Item.pack_list`, for the value of the field."""
    return [Pack(pack["name"], Decimal(pack["size"]), pack["barcode"]) for pack in packs]


def labels_by_item(model: type[Alias | Barcode], ids: Collection[int]) -> dict[int, dict[str, str]]:
    """Each item's barcodes or aliases, by lookup key."""
    labels: dict[int, dict[str, str]] = defaultdict(dict)
    for item_id, key, text in model.objects.filter(item__in=ids).values_list("item", "key", "text"):
        labels[item_id][key] = text
    return labels


def balances_by_item(ids: Collection[int], scope: Scope) -> dict[int, list[Any]]:
    balances = defaultdict(list)
    fields = ("item_id", "location_id", "lot", "expires_on", "quantity", "blocked", "moved_at")
    rows: Any = (
        scope.balances().filter(item__in=ids).order_by("id").values_list(*fields, named=True)
    )
    for row in rows:
        balances[row.item_id].append(row)
    return balances


def code_owners(keys: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The SKU key and SKU of the item that has each key as its SKU or as a barcode."""
    owners = {}
    for chunk in chunks(keys, CHUNK):
        barcodes = Barcode.objects.filter(key__in=chunk)
        for key, sku_key, sku in barcodes.values_list("key", "item__sku_key", "item__sku"):
            owners[key] = (sku_key, sku)
        for key, sku in Item.objects.filter(sku_key__in=chunk).values_list("sku_key", "sku"):
            owners[key] = (key, sku)
    return owners
