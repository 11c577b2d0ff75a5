"""Suggestions for half-typed arguments. A user gets them only for what they may use."""

from inventory.api.locations import LocationViewSet
from inventory.models import Item
from inventory.search import normalize, search
from inventory.summary import values_in_use
from mcp_endpoint import Completion

_LIMIT = 20


def skus(typed: str = "") -> list[str]:
    if normalize(typed):
        return [row["sku"] for row in search(typed, limit=_LIMIT).rows]
    return list(Item.objects.order_by("sku_key").values_list("sku", flat=True)[:_LIMIT])


def suppliers(typed: str = "") -> list[str]:
    return [name for name in values_in_use("supplier") if normalize(typed) in normalize(name)]


SKUS = Completion(skus, argument="typed")
SUPPLIERS = Completion(suppliers, argument="typed")
LOCATIONS = Completion(LocationViewSet, action="list", argument="query", field="code")
