"""Suggestions for half-typed arguments. Only who may use their resource or prompt gets them."""

from inventory.models import Item
from inventory.search import normalize, search
from inventory.summary import values_in_use

_MOST = 20


def skus(typed: str = "") -> list[str]:
    if normalize(typed):
        return [row["sku"] for row in search(typed, limit=_MOST).rows]
    return list(Item.objects.order_by("sku_key").values_list("sku", flat=True)[:_MOST])


def suppliers(typed: str = "") -> list[str]:
    return [name for name in values_in_use("supplier") if normalize(typed) in normalize(name)]
