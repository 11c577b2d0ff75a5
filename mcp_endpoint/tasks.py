from celery import shared_task

from mcp_endpoint import _pruning


@shared_task(ignore_result=True)
def prune() -> None:
    _pruning.prune()
