"""Calls that wait for a job. They take turns at one query for all, so many cost what one does."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import anyio

from mcp_endpoint.calls.rounds import runner_for
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.runners import Runner
from mcp_endpoint.models import Job, Outcome
from mcp_endpoint.protocol.context import Context, call_context

SHORTEST_PAUSE = 0.03
LONGEST_PAUSE = 0.3
PROGRESS_EVERY = 1


@dataclass(eq=False)
class _Waiter:
    job: Job


class _WaitingRoom:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiters: set[_Waiter] = set()
        self._looked_at = 0.0

    @contextmanager
    def seat(self, waiter: _Waiter) -> Iterator[bool]:
        """False if the room is full."""
        with self._lock:
            if seated := len(self._waiters) < options().MAX_WAITERS:
                self._waiters.add(waiter)
        try:
            yield seated
        finally:
            with self._lock:
                self._waiters.discard(waiter)

    def takes_turn(self, pause: float) -> bool:
        with self._lock:
            if is_due := time.monotonic() - self._looked_at >= pause:
                self._looked_at = time.monotonic()
        return is_due

    def look(self, runner: Runner | None) -> None:
        with self._lock:
            waiters = list(self._waiters)
        jobs = Job.objects.in_bulk({waiter.job.pk for waiter in waiters})
        jobs |= {pk: queue.check(pk, runner) for pk, job in jobs.items() if job.is_overdue}
        with self._lock:
            for waiter in waiters:
                # A slow look must not undo what a later one has seen.
                if not waiter.job.is_finished:
                    waiter.job = jobs[waiter.job.pk]


_room = _WaitingRoom()


async def wait_for(
    ctx: Context,
    job: Job,
    began: float,
    limit: float,
    give_up: Callable[[Job], bool] = lambda job: False,
) -> Job:
    """The job when it has ended, `limit` seconds after `began`, or at once if too many wait."""
    link = call_context(ctx)
    waiter = _Waiter(job)
    next_progress = 0.0
    with _room.seat(waiter) as seated:
        while seated and not waiter.job.is_finished and not give_up(waiter.job):
            waited = time.monotonic() - began
            if waited >= limit:
                break
            await link.release()
            if waited >= next_progress:
                await ctx.session.report_progress(waited, message=job.description)
                next_progress = waited + PROGRESS_EVERY
            pause = min(max(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE)
            await anyio.sleep(min(pause, limit - waited))
            if _room.takes_turn(pause):
                try:
                    await link.run(_room.look, runner_for(link.call))
                except CallError as error:
                    # With no place among the calls in flight, the next turn will do.
                    if error.outcome != Outcome.LIMITED:
                        raise
    return waiter.job
