"""The cap on calls that one process serves at once.

Writes have slots of their own, so that reads go on while every write waits for one lock.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import BoundedSemaphore

from django.db import connections

from mcp_endpoint.core.errors import CallError, busy_reason
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Outcome


@cache
def _slots(count: int, writes: bool) -> BoundedSemaphore:
    return BoundedSemaphore(count)


class ConcurrencySlot:
    """One request's claim on the cap. Take it before any query, or the pool can run out."""

    def __init__(self, *, writes: bool = False) -> None:
        self._writes = writes
        self._held: BoundedSemaphore | None = None

    def take(self) -> None:
        if not (self._held or self.try_to_take(options().IN_FLIGHT_WAIT_SECONDS)):
            message = "The server is busy with other calls. Try again in a second."
            if self._writes and (reason := busy_reason()):
                message = f"{reason} Try again in a moment."
            raise CallError(message, Outcome.LIMITED, status=503)

    def try_to_take(self, seconds: float) -> bool:
        count = options().MAX_WRITES_IN_FLIGHT if self._writes else options().MAX_IN_FLIGHT
        slots = _slots(count, self._writes)
        if slots.acquire(timeout=seconds):
            self._held = slots
        return self._held is not None

    def switch_to_write(self) -> None:
        """Swap this read slot for a write slot, once the call is known to write."""
        if self._writes:
            return
        self._writes = True
        self.leave()
        if not self.try_to_take(0):
            self.release()
            self.take()

    def leave(self) -> None:
        held, self._held = self._held, None
        if held:
            held.release()

    def release(self) -> None:
        """Give back the slot and the database connection, before waiting for something else."""
        for connection in connections.all(initialized_only=True):
            # SQLite has no connections to run out of, and opening one costs more than a call.
            if not connection.in_atomic_block and connection.vendor != "sqlite":
                connection.close()
        self.leave()


@contextmanager
def in_flight(*, writes: bool) -> Iterator[bool]:
    """Hold a slot under the endpoint's cap, for a request of your own. False if none came free."""
    slot = ConcurrencySlot(writes=writes)
    try:
        yield slot.try_to_take(options().IN_FLIGHT_WAIT_SECONDS)
    finally:
        slot.leave()
