"""Chooses how a queued job is started: on Celery, in a thread, or at once."""

from collections.abc import Callable
from importlib.util import find_spec

from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from mcp_endpoint.core.settings import options

# Takes the job's id, the attempts made so far, and the seconds to wait first.
Runner = Callable[[int, int, float], None]

# Import paths, as for Django's own backends: only the runner in use is loaded.
RUNNERS: dict[str, str | Runner] = {
    "celery": "mcp_endpoint.jobs.celery.on_celery",
    "thread": "mcp_endpoint.jobs.worker.in_thread",
    "inline": "mcp_endpoint.jobs.worker.inline",
}


class RunnerUnreachable(Exception):
    pass


def default_runner() -> Runner:
    name = options().JOB_RUNNER or _detect()
    if name not in RUNNERS:
        raise ImproperlyConfigured(f"JOB_RUNNER is {name!r}. Use {', '.join(RUNNERS)} or None.")
    runner = RUNNERS[name]
    return import_string(runner) if isinstance(runner, str) else runner


def _detect() -> str:
    if not find_spec("celery"):
        return "thread"
    from celery import current_app

    if current_app.conf.task_always_eager:
        return "inline"
    return "celery" if current_app.conf.broker_url else "thread"
