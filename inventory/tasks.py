from celery import shared_task

from inventory.events import tasks  # noqa: F401 (Celery looks only here)
from inventory.ledger.books import checkpoints
from inventory.ledger.storage.statistics import refresh_statistics
from inventory.ledger.storage.totals import store_expiry
from inventory.summary.triggers import fold


@shared_task(ignore_result=True)
def warm_summary() -> None:
    """Store newly expired lots and recent changes in the totals, so that reads add up few rows."""
    store_expiry()
    fold()


@shared_task(ignore_result=True)
def keep_up_with_history() -> None:
    """Refresh the statistics and make the checkpoints that are due, so that reports stay quick."""
    refresh_statistics()
    checkpoints.catch_up()
