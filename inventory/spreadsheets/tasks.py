from celery import shared_task

from inventory.spreadsheets.uploads import steps
from inventory.spreadsheets.uploads.run import run


@shared_task
def run_upload(upload_id: str) -> None:
    run(upload_id)


@shared_task
def sweep() -> None:
    steps.sweep()
