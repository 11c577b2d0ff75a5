"""The cap on calls that one process serves at once."""

from functools import cache
from threading import BoundedSemaphore

from django.db import connections

from mcp_endpoint._errors import CallError
from mcp_endpoint._settings import options
from mcp_endpoint.models import Outcome


@cache
def _places(count: int) -> BoundedSemaphore:
    return BoundedSemaphore(count)


class Place:
    """One request's claim on the cap. It is taken before any query, so that the pool suffices."""

    def __init__(self) -> None:
        self._held: BoundedSemaphore | None = None

    def take(self) -> None:
        if self._held:
            return
        places = _places(options().MAX_IN_FLIGHT)
        if not places.acquire(timeout=options().IN_FLIGHT_WAIT_SECONDS):
            message = "The server is busy with other calls. Try again in a second."
            raise CallError(message, Outcome.LIMITED, status=503)
        self._held = places

    def leave(self) -> None:
        held, self._held = self._held, None
        if held:
            held.release()

    def step_aside(self) -> None:
        """Give back the place and the database connection, before waiting for something else."""
        for connection in connections.all(initialized_only=True):
            if not connection.in_atomic_block:
                connection.close()
        self.leave()
