from celery import shared_task

from . import _uploads
from ._run import run


@shared_task
def run_upload(upload_id: str) -> None:
    run(upload_id)


@shared_task
def sweep() -> None:
    _uploads.sweep()
