"""The ways to wake something that runs a job."""

import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from django.core.exceptions import ImproperlyConfigured
from django.db import connections, transaction

from mcp_endpoint.core.settings import options

# Takes the job's id, the attempts made so far, and the seconds to wait first.
Runner = Callable[[int, int, float], None]


class RunnerUnreachable(Exception):
    pass


def default_runner() -> Runner:
    name = options().JOB_RUNNER or _detect()
    if name not in RUNNERS:
        raise ImproperlyConfigured(f"JOB_RUNNER is {name!r}. Use {', '.join(RUNNERS)} or None.")
    return RUNNERS[name]


def _detect() -> str:
    if not find_spec("celery"):
        return "thread"
    from celery import current_app

    if current_app.conf.task_always_eager:
        return "inline"
    return "celery" if current_app.conf.broker_url else "thread"


def on_celery(job_id: int, attempts: int, delay: float) -> None:
    from mcp_endpoint.jobs.celery import publish

    # Robust: after a commit nobody can be told, and the job is sent again when it is overdue.
    later = transaction.get_connection().in_atomic_block
    transaction.on_commit(lambda: publish(job_id, attempts, delay), robust=later)


def in_thread(job_id: int, attempts: int, delay: float) -> None:
    timer = threading.Timer(delay, partial(_run_and_disconnect, job_id, attempts))
    timer.daemon = True
    transaction.on_commit(timer.start)


def _run_and_disconnect(job_id: int, attempts: int) -> None:
    from mcp_endpoint.jobs.worker import run

    try:
        run(job_id, attempts, in_thread)
    finally:
        connections.close_all()


def inline(job_id: int, attempts: int, delay: float) -> None:
    """For tests: at once, inside the test's transaction, with no back-off."""
    from mcp_endpoint.jobs.worker import run

    run(job_id, attempts, inline)


RUNNERS: dict[str, Runner] = {"celery": on_celery, "thread": in_thread, "inline": inline}
