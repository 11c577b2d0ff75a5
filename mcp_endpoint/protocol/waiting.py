"""Calls that wait for a job. One query polls the jobs of all who wait in this process."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mcp_endpoint.calls.rounds import runner_for
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.runners import Runner
from mcp_endpoint.models import Job, Outcome
from mcp_endpoint.protocol.context import Context, call_context
from mcp_endpoint.protocol.loop import sleep

SHORTEST_PAUSE = 0.03
LONGEST_PAUSE = 0.3
PROGRESS_EVERY = 1


@dataclass(eq=False)
class _Waiter:
    job: Job


class _Waiters:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: set[_Waiter] = set()
        self._polled_at = 0.0

    @contextmanager
    def join(self, waiter: _Waiter) -> Iterator[bool]:
        """Yields False if MAX_WAITERS calls are waiting already."""
        with self._lock:
            if joined := len(self._waiting) < options().MAX_WAITERS:
                self._waiting.add(waiter)
        try:
            yield joined
        finally:
            with self._lock:
                self._waiting.discard(waiter)

    def claim_poll(self, pause: float) -> bool:
        """True for one waiter in every `pause` seconds. That one polls for all."""
        with self._lock:
            if is_due := time.monotonic() - self._polled_at >= pause:
                self._polled_at = time.monotonic()
        return is_due

    def poll(self, runner: Runner | None) -> None:
        with self._lock:
            waiters = list(self._waiting)
        jobs = Job.objects.in_bulk({waiter.job.pk for waiter in waiters})
        jobs |= {pk: queue.check(pk, runner) for pk, job in jobs.items() if job.is_overdue}
        with self._lock:
            for waiter in waiters:
                # Keep a finished job: this query may be older than the one that saw it finish.
                if not waiter.job.is_finished:
                    waiter.job = jobs[waiter.job.pk]


_waiters = _Waiters()


async def wait_for(
    ctx: Context,
    job: Job,
    began: float,
    limit: float,
    give_up: Callable[[Job], bool] = lambda job: False,
) -> Job:
    """The job when it has ended, `limit` seconds after `began`, or at once if too many wait."""
    context = call_context(ctx)
    waiter = _Waiter(job)
    next_progress = 0.0
    with _waiters.join(waiter) as joined:
        while joined and not waiter.job.is_finished and not give_up(waiter.job):
            waited = time.monotonic() - began
            if waited >= limit:
                break
            await context.release()
            if waited >= next_progress:
                await ctx.session.report_progress(waited, message=job.description)
                next_progress = waited + PROGRESS_EVERY
            pause = min(max(waited / 10, SHORTEST_PAUSE), LONGEST_PAUSE)
            await sleep(min(pause, limit - waited))
            if _waiters.claim_poll(pause):
                try:
                    await context.run(_waiters.poll, runner_for(context.call))
                except CallError as error:
                    # No concurrency slot was free. Skip this poll, and try at the next.
                    if error.outcome != Outcome.LIMITED:
                        raise
    return waiter.job
