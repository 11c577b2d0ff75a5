from celery import shared_task

from inventory.events import outbox


@shared_task
def prune() -> None:
    outbox.prune()
