"""Naming the MCP resources that a write changed, for the hosts that listen to them."""

from collections.abc import Collection
from urllib.parse import quote

from django.db import connection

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
    if locations is None or len(locations) > _MOST_NAMED:
        uris.append(LOCATION)
    else:
        uris += [LOCATION.format(code=quote(code, safe="")) for code in _codes(locations)]
    resource_changed(*uris)


def _codes(locations: Collection[Location]) -> set[str]:
    """With those above them, whose contents include theirs."""
    codes = {location.code for location in locations}
    if above := list({pk for location in locations for pk in location.lineage[:-1]}):
        # Plain SQL, because every movement in a bin runs this.
        with connection.cursor() as cursor:
            marks = ", ".join(["%s"] * len(above))
            cursor.execute(f"SELECT code FROM inventory_location WHERE id IN ({marks})", above)
            codes.update(code for (code,) in cursor.fetchall())
    return codes
