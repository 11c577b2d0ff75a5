"""Passing notes about posts and teams, kept in the cache. Losing one costs only freshness."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.core.cache import cache

logger = logging.getLogger(__name__)

Address = tuple[str, int]

LATELY_SECONDS = 4 * 3600


def note_read(address: Address) -> None:
    """In the cache, because a read view may not write to the database."""
    key = _key("read", *address)
    with _cache_may_be_down():
        # Not `set`, for which the file cache lists its whole folder.
        if not cache.add(key, True, LATELY_SECONDS):
            cache.touch(key, LATELY_SECONDS)


def note_failure(address: Address, seconds: int) -> None:
    with _cache_may_be_down():
        cache.set(_key("failed", *address), True, seconds)


def marked(mark: str, addresses: Collection[Address]) -> set[Address]:
    found = {}
    with _cache_may_be_down():
        found = cache.get_many([_key(mark, *address) for address in addresses])
    return {address for address in addresses if _key(mark, *address) in found}


def note_change(team: str, number: int, at: datetime) -> None:
    """For a fetch that is under way, which may have no stored copy to mark yet."""
    with _cache_may_be_down():
        keys = [_key("changed", team), _key("changed", team, number)]
        cache.set_many(dict.fromkeys(keys, at), 3 * settings.ESA_TIMEOUT)


def last_change(team: str, number: int | None = None) -> datetime | None:
    """Of one post, or of any in the team."""
    with _cache_may_be_down():
        return cache.get(_key("changed", team, number))
    return None


def _key(mark: str, team: str, number: int | None = None) -> str:
    return f"esa:{mark}:{team}:{number or ''}"


@contextmanager
def _cache_may_be_down() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each backend has errors of its own.
        logger.warning("The cache is out of reach, so a post may be renewed late: %r", error)
