"""Imported only by Celery's autodiscovery, so a project without Celery never loads it."""

from celery import shared_task

from mcp_endpoint.oauth import cleanup


@shared_task
def clean_up() -> int:
    return cleanup.clean_up()
