"""The per-user rate limit, counted where every process sees it."""

import logging
import math
import os
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.cache import cache as django_cache

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Outcome

logger = logging.getLogger("mcp_endpoint")

_STORE_TIMEOUT_SECONDS = 0.5
# After a failure calls go uncounted for this long, so that each does not wait for a time-out.
_PAUSE_SECONDS = 3
# A step is a small part of the limit, so a limit under 120 is counted one call at a time.
_LARGEST_STEP, _FEWEST_STEPS = 10, 60
# The first version of SQLite that has RETURNING.
_OLDEST_SQLITE = (3, 35)


class RateLimited(CallError):
    def __init__(self, seconds_left: float) -> None:
        self.retry_after = max(1, math.ceil(seconds_left))
        super().__init__(
            f"Over the limit of {options().RATE_LIMIT} calls for one user. "
            f"Try again in {self.retry_after} s.",
            Outcome.LIMITED,
            status=429,
        )


@dataclass
class _Step:
    """Calls that this process has counted in advance, for a window that ends at `until`."""

    size: int = 0
    left: int = 0
    until: float = 0


class _Counter:
    """Counts a busy user's calls several at a time, in advance, to spare most calls the store.

    So nobody gets more than the limit, and a user falls short of it only by what other processes
    have counted and not yet used.
    """

    def __init__(self) -> None:
        self.paused_until = 0.0
        self._steps: dict[tuple[str, int], _Step] = {}
        self._lock = Lock()

    def seconds_until_allowed(self, key: str, limit: int, period: int) -> float | None:
        now = time.monotonic()
        with self._lock:
            step = self._steps.get((key, limit))
            if step is None or step.until <= now:
                step = self._steps[key, limit] = _Step()
            if step.left:
                step.left -= 1
                return None
        size = max(1, min(2 * step.size, _LARGEST_STEP, limit // _FEWEST_STEPS))
        calls, seconds_left = self.hit(key, period, size)
        allowed = min(size, limit - (calls - size))
        if allowed < 1:
            return seconds_left
        with self._lock:
            step.size, step.until = size, step.until or now + seconds_left
            step.left += allowed - 1
        return None

    def hit(self, key: str, period: int, calls: int = 1) -> tuple[int, float]:
        """Count calls. Returns how many this window has had, and the seconds left of it."""
        raise NotImplementedError


class _CacheCounter(_Counter):
    def hit(self, key: str, period: int, calls: int = 1) -> tuple[int, float]:
        window, elapsed = divmod(time.time(), period)
        key = f"{key}:{window:.0f}"
        django_cache.add(key, 0, period + 1)
        return django_cache.incr(key, calls), period - elapsed


class _RedisCounter(_Counter):
    _SCRIPT = """
        local calls = redis.call('INCRBY', KEYS[1], ARGV[2])
        if calls == tonumber(ARGV[2]) then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
        return {calls, redis.call('PTTL', KEYS[1])}
    """

    def __init__(self, url: str) -> None:
        import redis  # Optional: only this store needs it.

        super().__init__()
        client = redis.Redis.from_url(
            url,
            socket_timeout=_STORE_TIMEOUT_SECONDS,
            socket_connect_timeout=_STORE_TIMEOUT_SECONDS,
        )
        self._count = client.register_script(self._SCRIPT)
        # Sites that share a Redis have users with the same ids.
        self._prefix = settings.CACHES["default"].get("KEY_PREFIX", "")

    def hit(self, key: str, period: int, calls: int = 1) -> tuple[int, float]:
        total, milliseconds = self._count([f"{self._prefix}:{key}"], [period, calls])
        return total, milliseconds / 1000


class _FileCounter(_Counter):
    """A SQLite file of its own: atomic, and never behind the main database's write lock."""

    _UPSERT = """
        INSERT INTO windows VALUES (:key, :calls, :now + :period)
        ON CONFLICT DO UPDATE SET
            calls = iif(ends <= :now, :calls, calls + :calls),
            ends = iif(ends <= :now, :now + :period, ends)
        RETURNING calls, ends - :now
    """

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path
        self._file_lock = Lock()
        self._connection: sqlite3.Connection | None = None

    def hit(self, key: str, period: int, calls: int = 1) -> tuple[int, float]:
        with self._file_lock:
            self._connection = self._connection or self._connect()
            values = {"key": key, "now": time.time(), "period": period, "calls": calls}
            return self._connection.execute(self._UPSERT, values).fetchall()[0]

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=2, isolation_level=None, check_same_thread=False
        )
        # Fails without waiting if another process is doing the same, and then that one succeeds.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
        # NORMAL: a power cut may lose counts, but cannot leave a file that never counts again.
        connection.executescript("""
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS windows (key TEXT PRIMARY KEY, calls, ends) WITHOUT ROWID;
        """)
        return connection


@cache
def _counter(store: str, process: int) -> _Counter:
    """One for each process: connections do not survive a fork."""
    if not store:
        return _CacheCounter()
    return _RedisCounter(store) if "://" in store else _FileCounter(store)


def check_store(**kwargs: Any) -> list[checks.CheckMessage]:
    """An old SQLite would fail on every count, and the calls would go on without a limit."""
    given = getattr(settings, "MCP_ENDPOINT", {})
    store = str(given.get("RATE_LIMIT_STORE") or "")
    if not store or "://" in store or sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
        return []
    message = f"SQLite {sqlite3.sqlite_version} is too old to count calls for the rate limit."
    hint = "Use a Python built with SQLite 3.35 or later, or count in Redis."
    return [checks.Error(message, hint, id="mcp_endpoint.E020")]


def count_call(user: Any) -> None:
    """Raises RateLimited if this call is one too many."""
    if (rate := options().rate) is None:
        return
    if (seconds := seconds_until_allowed("mcp", user, *rate)) is not None:
        raise RateLimited(seconds)


def seconds_until_allowed(name: str, user: Any, limit: int, period: int) -> float | None:
    """Count one call against the limit of this name. Returns None if the call is within it."""
    counter = _counter(str(options().RATE_LIMIT_STORE or ""), os.getpid())
    if time.monotonic() < counter.paused_until:
        return None
    try:
        return counter.seconds_until_allowed(f"{name}-rate:{period}:{user.pk}", limit, period)
    except Exception as error:
        counter.paused_until = time.monotonic() + _PAUSE_SECONDS
        logger.warning("The rate counter is out of reach, so calls go uncounted: %s", error)
        return None
