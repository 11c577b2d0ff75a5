"""Imported only by Celery's autodiscovery, so a project without Celery never loads it."""

from celery import shared_task

from mcp_endpoint.oauth import _cleanup


@shared_task
def clean_up() -> int:
    return _cleanup.clean_up()
