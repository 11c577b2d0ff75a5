"""Slow work: a view answers `Pending`, a worker runs the job, and the view is asked again."""

from mcp_endpoint.jobs.declaration import JobFunction, Work, job
from mcp_endpoint.jobs.errors import JobFailed, RetryJob
from mcp_endpoint.jobs.response import Pending

__all__ = ["JobFailed", "JobFunction", "Pending", "RetryJob", "Work", "job"]
