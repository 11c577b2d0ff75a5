"""Runs one attempt of a job, under a lease. Also has the two runners that need no broker."""

import json
import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, connections, transaction
from django.utils import timezone
from rest_framework.utils.encoders import JSONEncoder

from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.database import write_transaction
from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.declaration import JobFunction, find_job
from mcp_endpoint.jobs.errors import JobFailed, RetryJob
from mcp_endpoint.jobs.queue import in_seconds, logger
from mcp_endpoint.jobs.runners import Runner
from mcp_endpoint.models import Job

FIRST_BACK_OFF_SECONDS = 0.5


def run(job_id: int, attempts: int, runner: Runner) -> None:
    """Does nothing if the message is a duplicate or is late: the job has then moved on."""
    job = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED, attempts=attempts).first()
    if job is None:
        return
    try:
        function = find_job(job.name)
    except ImportError:
        _crash(job)
        return
    if _claim(job, function):
        _attempt(job, function, runner)
        if function.at_once:
            _wake_those_held_back(function, runner)


def in_thread(job_id: int, attempts: int, delay: float) -> None:
    timer = threading.Timer(delay, _run_and_disconnect, (job_id, attempts))
    timer.daemon = True
    transaction.on_commit(timer.start)


def _run_and_disconnect(job_id: int, attempts: int) -> None:
    try:
        run(job_id, attempts, in_thread)
    finally:
        connections.close_all()


def inline(job_id: int, attempts: int, delay: float) -> None:
    """For tests: at once, inside the test's transaction, with no back-off."""
    run(job_id, attempts, inline)


def _claim(job: Job, function: JobFunction[...]) -> bool:
    with write_transaction():
        if function.at_once:
            # Locking all jobs of this kind makes workers count and claim in turn.
            siblings = queue.active_jobs().filter(name=job.name).order_by("pk")
            list(siblings.select_for_update().values_list("pk"))
            if queue.running_jobs().filter(name=job.name).count() >= function.at_once:
                return False
        return queue.advance(
            job,
            status=Job.Status.RUNNING,
            attempts=job.attempts + 1,
            overdue_at=in_seconds(min(options().JOB_LEASE_SECONDS, function.timeout)),
        )


def _attempt(job: Job, function: JobFunction[...], runner: Runner) -> None:
    try:
        with _renewing_lease(job, function.timeout):
            returned = function(*job.arguments["args"], **job.arguments["kwargs"])
        result: Any = json.loads(json.dumps(returned, cls=JSONEncoder))
        queue.finish(job, Job.Status.DONE, result=result, error="", error_status=None)
    except JobFailed as failure:
        logger.warning("Attempt %s of job %s (%s): %s", job.attempts, job.pk, job.name, failure)
        if isinstance(failure, RetryJob) and job.attempts < job.max_attempts:
            delay = _back_off(job.attempts) if failure.after is None else failure.after
            queue.queue_again(
                job, runner, delay, error=failure.message, error_status=failure.status
            )
        else:
            queue.fail(job, failure.message, failure.status, failure.after or 0)
    except Exception:
        _crash(job)


def _back_off(attempts: int) -> float:
    return FIRST_BACK_OFF_SECONDS * 2 ** (attempts - 1) * random.uniform(1, 1.5)


def _crash(job: Job) -> None:
    reference = secrets.token_hex(4)
    logger.exception("Job %s (%s) crashed; reference %s.", job.pk, job.name, reference)
    queue.fail(job, f"The background job failed unexpectedly. Reference: {reference}.", 500)


def _wake_those_held_back(function: JobFunction[...], runner: Runner) -> None:
    ready = queue.active_jobs().filter(
        name=function.name, status=Job.Status.QUEUED, not_before__lte=timezone.now()
    )
    for job in ready.order_by("pk")[: function.at_once]:
        queue.send(job, runner)


@contextmanager
def _renewing_lease(job: Job, timeout: float) -> Iterator[None]:
    """Renew a short lease while the job runs, so that a killed worker is noticed in seconds."""
    lease = options().JOB_LEASE_SECONDS
    ended = threading.Event()
    deadline = time.monotonic() + timeout
    mine = Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, attempts=job.attempts)

    def renew() -> None:
        while not ended.wait(lease / 3) and (left := deadline - time.monotonic()) > 0:
            try:
                mine.update(overdue_at=in_seconds(min(lease, left)))
            except DatabaseError as error:
                logger.warning("Could not renew the lease of job %s: %s", job.pk, error)
            finally:
                connections.close_all()

    threading.Thread(target=renew, name=f"job-{job.pk}-lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
