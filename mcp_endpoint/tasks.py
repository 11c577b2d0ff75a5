from celery import shared_task

from mcp_endpoint import _pruning
from mcp_endpoint.jobs import _celery  # noqa: F401 (workers look for tasks only here)


@shared_task(ignore_result=True)
def prune() -> None:
    _pruning.prune()
