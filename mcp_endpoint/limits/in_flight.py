"""The cap on calls that one process serves at once, shared fairly between users.

Writes have slots of their own, so that reads go on while every write waits for one lock.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import Any

from django.db import connections
from django.http import HttpRequest

from mcp_endpoint.core.errors import CallError, busy_reason
from mcp_endpoint.core.settings import options
from mcp_endpoint.limits.fair_slots import FairSlots
from mcp_endpoint.models import Outcome

# A call that has waited for a job would lose that time if it were refused, so it waits longer.
_PATIENCE_ON_RETURN = 3
_MOST_CREDENTIALS = 10_000

# Maps a credential's hash to the user whom it last authenticated. This only picks the queue, so
# that more tokens do not get a user more slots. It never replaces authentication.
_owners: dict[int, Hashable] = {}


@cache
def _slots(count: int, writes: bool) -> FairSlots:
    return FairSlots(count)


class ConcurrencySlot:
    """One request's claim on the cap. Take it before any query, or the pool can run out."""

    def __init__(self, request: HttpRequest | None = None, *, writes: bool = False) -> None:
        meta = request.META if request else {}
        credential = meta.get("HTTP_AUTHORIZATION") or meta.get("HTTP_COOKIE")
        self._credential = hash(credential) if credential else None
        self._party = self._credential and _owners.get(self._credential, self._credential)
        self._writes = writes
        self._held: FairSlots | None = None
        #: What is left of the time that the request may spend waiting for slots.
        self._patience = options().IN_FLIGHT_WAIT_SECONDS

    def take(self) -> None:
        if not (self._held or self.try_to_take()):
            message = "The server is busy with other calls. Try again in a second."
            if self._writes and (reason := busy_reason()):
                message = f"{reason} Try again in a moment."
            raise CallError(message, Outcome.LIMITED, status=503)

    def try_to_take(self, *, wait: bool = True) -> bool:
        count = options().MAX_WRITES_IN_FLIGHT if self._writes else options().MAX_IN_FLIGHT
        slots, began = _slots(count, self._writes), monotonic()
        if slots.acquire(self._party, self._patience if wait else 0):
            self._held = slots
        self._patience -= monotonic() - began
        return self._held is not None

    def assign_to(self, user: Any) -> None:
        """Count the slot as this user's, once known. It may have to be waited for again."""
        party = ("user", user.pk)
        if party == self._party:
            return
        if self._credential:
            if len(_owners) >= _MOST_CREDENTIALS:
                _owners.clear()
            _owners[self._credential] = party
        must_wait = self._held is not None and not self._held.transfer(self._party, party)
        if must_wait:
            self.leave()
        self._party = party
        if must_wait:
            _close_connections()
            self.take()

    def switch_to_write(self) -> None:
        """Swap this read slot for a write slot, once the call is known to write."""
        if self._writes:
            return
        self._writes = True
        self.leave()
        if not self.try_to_take(wait=False):
            _close_connections()
            self.take()

    def leave(self) -> None:
        held, self._held = self._held, None
        if held:
            held.release(self._party)

    def release(self) -> None:
        """Give back the slot and the database connection, before waiting for something else."""
        _close_connections()
        self.leave()
        self._patience = options().IN_FLIGHT_WAIT_SECONDS * _PATIENCE_ON_RETURN


def _close_connections() -> None:
    for connection in connections.all(initialized_only=True):
        # SQLite has no connections to run out of, and opening one costs more than a call.
        if not connection.in_atomic_block and connection.vendor != "sqlite":
            connection.close()


@contextmanager
def in_flight(*, writes: bool, request: HttpRequest | None = None) -> Iterator[bool]:
    """Hold a slot under the endpoint's cap, for a request of your own. False if none came free.

    With the `request`, the slot counts towards its sender's share.
    """
    slot = ConcurrencySlot(request, writes=writes)
    try:
        yield slot.try_to_take()
    finally:
        slot.leave()
    # DRF notes on the request whom it has authenticated.
    if request and getattr(request, "auth", None):
        slot.assign_to(request.user)
