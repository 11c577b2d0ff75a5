"""Audit rows that wait for the database. A row that it will not take goes to the log instead."""

import logging
import os
import threading
import time
from collections import deque
from itertools import islice

from django.db import InterfaceError, OperationalError, connection, connections

from mcp_endpoint.audit.floods import Floods
from mcp_endpoint.audit.rows import Row, insert
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.core.settings import options

logger = logging.getLogger("mcp_endpoint")

_BATCH_ROWS = 500
# Servers kill a process that takes a few seconds to stop, so no attempt may wait long for a lock.
_LOCK_WAIT_MILLISECONDS = 1000
_WARN_EVERY_SECONDS = 30


class _Buffer:
    """A thread writes the rows while any wait. It is not a daemon, so a clean exit waits for it."""

    def __init__(self) -> None:
        self._rows: deque[Row] = deque()
        self._floods = Floods()
        self._lock = threading.Lock()
        self._writing = False

    def add(self, entry: Row, *, is_flood: bool = False) -> None:
        """`is_flood` marks a call over the rate limit, which may be counted in another's row."""
        with self._lock:
            is_kept = is_flood and self._floods.absorb(entry)
            if not is_kept and len(self._rows) < options().AUDIT_BUFFER_ROWS:
                self._rows.append(entry)
                is_kept = True
            if not self._writing:
                threading.Thread(target=self._write, name="mcp-audit", daemon=False).start()
                self._writing = True
        if not is_kept:
            _log_instead(entry, "too many are waiting for the database")

    def _write(self) -> None:
        quiet_since = time.monotonic()
        while True:
            exiting = _pause(options().AUDIT_FLUSH_SECONDS)
            with self._lock:
                self._rows.extend(self._floods.take_due(everything=exiting))
            try:
                self._flush()
                quiet_since = time.monotonic()
            except (OperationalError, InterfaceError) as error:
                if exiting:
                    while self._rows:
                        _log_instead(self._rows.popleft(), error)
                elif time.monotonic() - quiet_since > _WARN_EVERY_SECONDS:
                    logger.warning(
                        "%d audit rows wait for the database: %s", len(self._rows), error
                    )
                    quiet_since = time.monotonic()
            finally:
                connections.close_all()
            with self._lock:
                if not (self._rows or self._floods.is_counting):
                    self._writing = False
                    return

    def _flush(self) -> None:
        waiting, size = len(self._rows), _BATCH_ROWS
        while waiting:
            with self._lock:
                batch = list(islice(self._rows, min(waiting, size)))
            try:
                _insert(batch)
            except (OperationalError, InterfaceError):
                raise
            except Exception as error:
                # A row is bad. Insert them one at a time, so that only that row is lost.
                if len(batch) > 1:
                    size = 1
                    continue
                _log_instead(batch[0], error)
            for _ in batch:
                self._rows.popleft()
            waiting -= len(batch)


def _pause(seconds: float) -> bool:
    """Sleep. Returns True, without sleeping to the end, if the process is exiting."""
    until = time.monotonic() + seconds
    while threading.main_thread().is_alive():
        if (left := until - time.monotonic()) <= 0:
            return False
        time.sleep(min(left, 0.25))
    return True


def _insert(batch: list[Row]) -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MILLISECONDS}")
    insert(batch)


def _log_instead(entry: Row, reason: object) -> None:
    row = {name: str(value) for name, value in vars(entry).items()}
    logger.error("An audit row was not stored (%s): %s", reason, to_json(row))


buffer = _Buffer()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=buffer.__init__)  # type: ignore[misc]
