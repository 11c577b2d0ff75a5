import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, ParamSpec

from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from django.utils.module_loading import import_string

from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.context import awaited_job
from mcp_endpoint.models import Job

P = ParamSpec("P")

_named_jobs: dict[str, "JobFunction[...]"] = {}


@dataclass(frozen=True)
class JobFunction(Generic[P]):
    function: Callable[P, Any]
    description: str
    attempts: int
    timeout: float
    at_once: int | None
    stored_as: str | None = None

    @property
    def name(self) -> str:
        return self.stored_as or f"{self.function.__module__}.{self.function.__qualname__}"

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self.function(*args, **kwargs)

    def using(self, *args: P.args, **kwargs: P.kwargs) -> "Work":
        """This job with its arguments, which must be JSON values. Nothing is stored or run yet."""
        return Work(self, {"args": list(args), "kwargs": kwargs})


@dataclass(frozen=True)
class Work:
    """A job function and its arguments. Equal work never runs twice at the same time."""

    function: JobFunction[...]
    arguments: dict[str, Any]

    @property
    def key(self) -> str:
        spelled = json.dumps([self.function.name, self.arguments], sort_keys=True)
        return hashlib.sha256(spelled.encode()).hexdigest()

    @property
    def job_fields(self) -> dict[str, Any]:
        return {
            "name": self.function.name,
            "arguments": self.arguments,
            "description": self.function.description,
            "max_attempts": self.function.attempts,
        }

    def start(self) -> None:
        """Queue it with nobody waiting. This writes, so a read view returns `Pending` instead."""
        queue.start(self)

    def result(self, *, max_age: float = 60) -> Any:
        """What the job returned in the last `max_age` seconds, or for this very call; else None."""
        awaited = awaited_job(self.key)
        if awaited and awaited.status == Job.Status.DONE:
            return awaited.result
        since = timezone.now() - timedelta(seconds=max_age)
        runs = Job.objects.filter(key=self.key, status=Job.Status.DONE, finished_at__gt=since)
        return runs.order_by("pk").values_list("result", flat=True).last()


def job(
    description: str,
    *,
    attempts: int = 3,
    timeout: float = 300,
    at_once: int | None = None,
    name: str | None = None,
) -> Callable[[Callable[P, Any]], JobFunction[P]]:
    """Declare a function that runs in the background. It may run more than once.

    `description` is shown to those who wait. An attempt counts as lost after `timeout` seconds.
    `at_once` caps how many run together, so that they cannot take every worker.
    After moving a job, give its old import path as `name`, so that queued rows still find it.
    """
    if not isinstance(description, str) or not 0 < len(description) <= 200:
        raise ImproperlyConfigured(
            '@job needs a description of up to 200 characters, as in @job("Building the report").'
        )
    if attempts < 1 or timeout <= 0 or (at_once is not None and at_once < 1):
        raise ImproperlyConfigured("@job's attempts, timeout and at_once must be above 0.")

    def declare(function: Callable[P, Any]) -> JobFunction[P]:
        if not function.__qualname__.isidentifier():
            raise ImproperlyConfigured(
                f"Workers import jobs by name: move {function.__qualname__} to the top level."
            )
        declared = JobFunction(function, description, attempts, timeout, at_once, name)
        if name:
            _named_jobs[name] = declared
        return declared

    return declare


def find_job(name: str) -> JobFunction[...]:
    """The job that a stored row names. Raises ImportError if there is none."""
    function = _named_jobs.get(name) or import_string(name)
    if not isinstance(function, JobFunction):
        raise ImportError(f"{name} is not declared with @job.")
    return function
