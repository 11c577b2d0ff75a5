from celery import shared_task

from mcp_endpoint.calls import pruning
from mcp_endpoint.jobs import celery  # noqa: F401 (workers look for tasks only here)


@shared_task(ignore_result=True)
def prune() -> None:
    pruning.prune()
