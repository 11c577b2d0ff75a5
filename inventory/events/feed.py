"""Reading the outbox from a cursor."""

import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from inventory.access import Scope
from inventory.events.outbox import ROWS_IN_EVENT, latest_position
from inventory.events.reading import Reader
from inventory.ledger.storage.totals import store_expiry
from inventory.models.events import Event

NOW = "now"
_ROWS_IN_PAGE = 2 * ROWS_IN_EVENT


class BadCursor(Exception):
    pass


class LostCursor(Exception):
    """What follows the cursor would not bring a copy of the stock up to date."""


@dataclass(frozen=True)
class FeedPage:
    results: list[dict[str, Any]]
    next_cursor: str
    has_more: bool


def read_feed(scope: Scope, after: str, limit: int, types: Collection[str] = ()) -> FeedPage:
    """`after` is a cursor, `NOW`, or empty for the oldest event that is kept."""
    store_expiry()  # So that a lot's expiry is told even when no worker runs.
    last, sites = latest_position(), _sites_tag(scope)
    if after == NOW:
        return FeedPage([], f"{last}-{sites}", False)
    start = _position(after, sites) if after else 0
    events = Event.objects.filter(position__gt=start, position__lte=last).order_by("position")
    events = events.filter(type__in=types) if types else events.exclude(type=Event.PRUNED)
    end = _end_of_page(events.values_list("position", "size")[: limit + 1], limit) or last
    found = list(events.filter(position__lte=end))
    # Checked after the read, in case pruning ran in between.
    if after and not _is_kept(start):
        raise LostCursor("The events after this cursor were pruned, or a backup was restored.")
    results = list(filter(None, map(Reader(scope).show, found)))
    return FeedPage(results, f"{end}-{sites}", end < last)


def _sites_tag(scope: Scope) -> str:
    return f"{zlib.crc32(str(sorted(site.pk for site in scope.sites)).encode()):08x}"


def _position(cursor: str, sites: str) -> int:
    parts = re.fullmatch(r"([0-9]{1,18})-([0-9a-f]{8})", cursor)
    if not parts:
        raise BadCursor
    if parts[2] != sites:
        raise LostCursor("Your sites have changed since this cursor was given.")
    return int(parts[1])


def _end_of_page(sizes: Any, limit: int) -> int | None:
    """The position of the page's last event, or None if all of them fit."""
    end, rows = None, 0
    for count, (position, size) in enumerate(sizes):
        rows += size
        if count == limit or rows > _ROWS_IN_PAGE:
            return end
        end = position
    return None


def _is_kept(position: int) -> bool:
    if position:
        return Event.objects.filter(position=position).exists()
    first = Event.objects.filter(position__gt=0).order_by("position").values_list("type", flat=True)
    return first.first() != Event.PRUNED
