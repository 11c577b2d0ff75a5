from celery import shared_task

from inventory.summary.triggers import fold


@shared_task(ignore_result=True)
def warm_summary() -> None:
    """Fold recent changes into the running totals, so that reading them adds up few rows."""
    fold()
