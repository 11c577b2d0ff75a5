"""The updates that a project announces, and one query that finds them for a whole process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from django.db.models import Max

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Outcome, ResourceUpdate

POLL_SECONDS = 0.5
# PostgreSQL commits ids out of order. An id that was skipped is looked for again for this long.
_LATE_COMMIT_SECONDS = 120
_MOST_SKIPPED = 500


def resource_changed(*uris: str) -> None:
    """Call it in the transaction of a write. A URI template stands for all of its resources."""
    if uris and options().MAX_LISTENERS:
        ResourceUpdate.objects.create(uris=uris)


class Inbox:
    """The URIs that were announced since one listener last looked."""

    def __init__(self, user: Any) -> None:
        self.user_id = user.pk
        self.uris: set[str] = set()


class _Inboxes:
    def __init__(self) -> None:
        self._lock, self._polling = Lock(), Lock()
        self._open: set[Inbox] = set()
        self._polled_at = 0.0
        self._last_id: int | None = None
        self._skipped: dict[int, float] = {}

    @contextmanager
    def open(self, user: Any) -> Iterator[Inbox]:
        inbox, most = Inbox(user), options().MAX_LISTENERS
        with self._lock:
            own = sum(each.user_id == user.pk for each in self._open)
            # One user gets half of the places, so that others can still listen.
            if len(self._open) >= most or own >= max(most // 2, 1):
                message = "Too many subscriptions are open. Close one, or read the resources again."
                raise CallError(message, Outcome.LIMITED, status=503)
            if not self._open:
                self._last_id, self._skipped = None, {}
            self._open.add(inbox)
        try:
            yield inbox
        finally:
            with self._lock:
                self._open.discard(inbox)

    def take(self, inbox: Inbox) -> set[str]:
        with self._lock:
            uris, inbox.uris = inbox.uris, set()
        return uris

    def claim_poll(self) -> bool:
        """True for one listener in every POLL_SECONDS. That one polls for all."""
        with self._lock:
            if is_due := time.monotonic() - self._polled_at >= POLL_SECONDS:
                self._polled_at = time.monotonic()
        return is_due

    def poll(self) -> None:
        with self._polling:
            if self._last_id is None:
                newest = ResourceUpdate.objects.aggregate(newest=Max("pk"))["newest"] or 0
                # Start a little earlier, since some of those ids may not be committed yet.
                self._last_id = max(newest - 50, 0)
            uris = self._new_uris(self._last_id)
        with self._lock:
            for inbox in self._open:
                inbox.uris |= uris

    def _new_uris(self, last_id: int) -> set[str]:
        rows = ResourceUpdate.objects.all()
        wanted = rows.filter(pk__gt=last_id) | rows.filter(pk__in=self._skipped)
        found = dict(wanted.values_list("pk", "uris"))
        now, self._last_id = time.monotonic(), max([last_id, *found])
        passed = range(max(last_id + 1, self._last_id - _MOST_SKIPPED), self._last_id)
        skipped = [*self._skipped.items(), *((pk, now) for pk in passed)]
        still_missing = [
            (pk, since)
            for pk, since in skipped
            if pk not in found and now - since < _LATE_COMMIT_SECONDS
        ]
        self._skipped = dict(still_missing[-_MOST_SKIPPED:])
        return {uri for uris in found.values() for uri in uris}


inboxes = _Inboxes()
