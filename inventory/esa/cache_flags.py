"""Short-lived flags on posts: read recently, failed to fetch, or changed in esa.

They are kept in the cache. If one is lost, a post is only refreshed later than it could be.
"""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.core.cache import cache

logger = logging.getLogger(__name__)

Address = tuple[str, int]

RECENTLY_READ_SECONDS = 4 * 3600


def flag_read(address: Address) -> None:
    """Remember the read in the cache, because a read view may not write to the database."""
    key = _key("read", *address)
    with _ignore_cache_errors():
        # `set` would be slow: the file cache lists its whole folder on each call.
        if not cache.add(key, True, RECENTLY_READ_SECONDS):
            cache.touch(key, RECENTLY_READ_SECONDS)


def flag_failed(address: Address, seconds: int) -> None:
    with _ignore_cache_errors():
        cache.set(_key("failed", *address), True, seconds)


def flagged(flag: str, addresses: Collection[Address]) -> set[Address]:
    found = {}
    with _ignore_cache_errors():
        found = cache.get_many([_key(flag, *address) for address in addresses])
    return {address for address in addresses if _key(flag, *address) in found}


def flag_changed(team: str, number: int, at: datetime) -> None:
    """Tell a running fetch that the post has changed, since it may have no stored row yet."""
    with _ignore_cache_errors():
        keys = [_key("changed", team), _key("changed", team, number)]
        cache.set_many(dict.fromkeys(keys, at), 3 * settings.ESA_TIMEOUT)


def last_change(team: str, number: int | None = None) -> datetime | None:
    """When the post last changed, or with no number, any post of the team."""
    with _ignore_cache_errors():
        return cache.get(_key("changed", team, number))
    return None


def _key(flag: str, team: str, number: int | None = None) -> str:
    return f"esa:{flag}:{team}:{number or ''}"


@contextmanager
def _ignore_cache_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each backend has errors of its own.
        logger.warning("The cache is out of reach, so a post may be renewed late: %r", error)
