"""Naming the MCP resources that a write changed, for the hosts that listen to them."""

from collections.abc import Collection
from urllib.parse import quote

from inventory.models import Location
from mcp_endpoint import resource_changed

SUMMARY = "inventory://summary"
ITEM = "inventory://items/{sku}"
LOCATION = "inventory://locations/{code}"
# Past this, a template stands for them all, and each listener reads its own few again.
_MOST_NAMED = 50


def announce(skus: Collection[str] | None, locations: Collection[Location] | None) -> None:
    """None means that any may have changed."""
    uris = [SUMMARY]
    if skus is None or len(skus) > _MOST_NAMED:
        uris.append(ITEM)
    else:
        uris += [ITEM.format(sku=quote(sku, safe="")) for sku in skus]
    # A bin changes those above it too, and to look up their codes would slow every write.
    if locations is None or len(locations) > _MOST_NAMED or any(each.path for each in locations):
        uris.append(LOCATION)
    else:
        uris += [LOCATION.format(code=quote(each.code, safe="")) for each in locations]
    resource_changed(*uris)
