"""Keeps the audit log small while a client goes on calling over its rate limit."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from mcp_endpoint.audit.rows import Row

#: A user's refused calls get this many rows of their own a minute. The rest are counted.
ROWS_A_MINUTE = 100
# A count is written once the calls have stopped, and at intervals while they go on.
_QUIET_SECONDS, _LONGEST_SECONDS = 1, 10


@dataclass
class _Tally:
    entry: Row
    began: float
    last: float


class Floods:
    """One process's counts. It is not thread-safe: the buffer calls it under its lock."""

    def __init__(self) -> None:
        self._minute_began = time.monotonic()
        self._rows_this_minute: Counter[Any] = Counter()
        self._tallies: dict[tuple[Any, str], _Tally] = {}

    @property
    def is_counting(self) -> bool:
        return bool(self._tallies)

    def absorb(self, entry: Row) -> bool:
        """Count a refused call. Returns False if it should have a row of its own instead."""
        now = time.monotonic()
        if now - self._minute_began > 60:
            self._minute_began = now
            self._rows_this_minute.clear()
        if self._rows_this_minute[entry.user_id] < ROWS_A_MINUTE:
            self._rows_this_minute[entry.user_id] += 1
            return False
        tally = self._tallies.setdefault((entry.user_id, entry.client_id), _Tally(entry, now, now))
        if tally.entry is not entry:
            tally.entry.calls += 1
            tally.last = now
        return True

    def take_due(self, *, everything: bool) -> list[Row]:
        """The rows to write now. Each describes the first of the calls that it counts."""
        now = time.monotonic()
        due = [
            key
            for key, tally in self._tallies.items()
            if everything
            or now - tally.last >= _QUIET_SECONDS
            or now - tally.began >= _LONGEST_SECONDS
        ]
        entries = [self._tallies.pop(key).entry for key in due]
        for entry in entries:
            if entry.calls > 1:
                entry.message = f"This entry stands for {entry.calls} calls. {entry.message}"
        return entries
