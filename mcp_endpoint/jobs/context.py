"""Tells a view that is dispatched again which job the endpoint has been waiting for."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mcp_endpoint.models import Job

_awaited: ContextVar[Job | None] = ContextVar("mcp_endpoint.awaited_job", default=None)


@contextmanager
def after_waiting_for(job: Job) -> Iterator[None]:
    token = _awaited.set(job)
    try:
        yield
    finally:
        _awaited.reset(token)


def awaited_job(key: str) -> Job | None:
    job = _awaited.get()
    return job if job and job.key == key else None
