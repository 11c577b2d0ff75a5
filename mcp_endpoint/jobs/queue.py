"""Stores jobs, and sees to it that each is run or failed.

Every change of state is one conditional UPDATE, so any number of processes may try it at once.
"""

import logging
from datetime import datetime, timedelta
from typing import Any, Protocol

from django.db.models import QuerySet
from django.utils import timezone

from mcp_endpoint.core.settings import options
from mcp_endpoint.jobs.runners import Runner, RunnerUnreachable, default_runner
from mcp_endpoint.models import Job

logger = logging.getLogger("mcp_endpoint.jobs")

RESEND_SECONDS_WHEN_BUSY = 10
MAX_UNANSWERED_MESSAGES = 4
MAX_TIME_IN_QUEUE = timedelta(minutes=10)
TASK_LIFETIME = timedelta(hours=1)
JOB_LIFETIME = timedelta(days=1)

NO_BROKER = (
    "The background queue cannot be reached. Ask an administrator to check Celery's broker, "
    "then try again."
)
NO_WORKER = (
    "No background worker picked up the job. Ask an administrator to check that a Celery worker "
    "is running, then try again."
)
TOO_BUSY = "The background workers are too busy. Try again later."
WORKER_LOST = "The job was cut off or ran out of time on every attempt. Try again later."


class Queueable(Protocol):
    """What the queue needs to know of `Work`."""

    @property
    def key(self) -> str: ...

    @property
    def job_fields(self) -> dict[str, Any]: ...


def in_seconds(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)


def running_jobs() -> QuerySet[Job]:
    return active_jobs().filter(status=Job.Status.RUNNING, overdue_at__gt=timezone.now())


def active_jobs() -> QuerySet[Job]:
    return Job.objects.filter(finished_at=None)


def start(work: Queueable, runner: Runner | None = None) -> Job:
    """Join the job that is doing this work, or queue a new one."""
    job, created = Job.objects.get_or_create(
        active_key=work.key,
        defaults={
            "key": work.key,
            **work.job_fields,
            "overdue_at": in_seconds(options().JOB_RESEND_SECONDS),
            "unanswered_messages": 1,
        },
    )
    if created:
        send(job, runner)
    return check(job.pk, runner) if created or job.is_overdue else job


def check(job_id: int, runner: Runner | None = None) -> Job:
    """Read the job, and revive it if it is overdue. So jobs recover even without Celery beat."""
    job = Job.objects.get(pk=job_id)
    if job.is_overdue:
        _revive(job, runner)
        job.refresh_from_db()
    return job


def send(job: Job, runner: Runner | None, delay: float = 0) -> None:
    try:
        (runner or default_runner())(job.pk, job.attempts, delay)
    except RunnerUnreachable as error:
        logger.error("Could not queue job %s (%s): %s", job.pk, job.name, error)
        fail(job, NO_BROKER, 503)


def advance(job: Job, **changes: Any) -> bool:
    """Change the job, unless someone else has moved it on since it was read."""
    unchanged = Job.objects.filter(pk=job.pk, status=job.status, attempts=job.attempts)
    if not unchanged.update(**changes):
        return False
    for name, value in changes.items():
        setattr(job, name, value)
    return True


def finish(job: Job, status: Job.Status, **changes: Any) -> None:
    advance(job, status=status, active_key=None, finished_at=timezone.now(), **changes)


def fail(job: Job, message: str, http_status: int, wait: float = 0) -> None:
    finish(
        job, Job.Status.FAILED, error=message, error_status=http_status, not_before=in_seconds(wait)
    )


def queue_again(job: Job, runner: Runner | None, delay: float = 0, **changes: Any) -> None:
    if advance(
        job,
        status=Job.Status.QUEUED,
        not_before=in_seconds(delay),
        overdue_at=in_seconds(delay + options().JOB_RESEND_SECONDS),
        unanswered_messages=1,
        **changes,
    ):
        send(job, runner, delay)


def _revive(job: Job, runner: Runner | None) -> None:
    if job.status == Job.Status.RUNNING:
        logger.warning("The lease of job %s (%s) ran out.", job.pk, job.name)
        if job.attempts < job.max_attempts:
            queue_again(job, runner)
        else:
            fail(job, WORKER_LOST, 504)
    elif running_jobs().exists():
        if timezone.now() - job.not_before > MAX_TIME_IN_QUEUE:
            fail(job, TOO_BUSY, 503)
        else:
            _resend(job, runner, RESEND_SECONDS_WHEN_BUSY, unanswered=0)
    # Messages are counted, not seconds, so the time that a server was down does not count.
    elif job.unanswered_messages >= MAX_UNANSWERED_MESSAGES:
        logger.error("No worker picked up job %s (%s).", job.pk, job.name)
        fail(job, NO_WORKER, 503)
    else:
        _resend(job, runner, options().JOB_RESEND_SECONDS, unanswered=job.unanswered_messages + 1)


def _resend(job: Job, runner: Runner | None, patience: float, unanswered: int) -> None:
    still_overdue = active_jobs().filter(pk=job.pk, overdue_at=job.overdue_at)
    if still_overdue.update(overdue_at=in_seconds(patience), unanswered_messages=unanswered):
        send(job, runner)


def revive_overdue_jobs() -> None:
    for job_id in active_jobs().filter(overdue_at__lte=timezone.now()).values_list("pk", flat=True):
        check(job_id)
