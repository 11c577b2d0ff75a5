from celery import shared_task, signals
from django.core.cache import cache
from django.core.management import call_command

from config.backups import automatic

HEARTBEAT_KEY = "worker-heartbeat"


@shared_task
def heartbeat() -> None:
    """Leave proof, for /healthz, that beat, the broker and a worker are all at work."""
    cache.set(HEARTBEAT_KEY, True, timeout=45)


@shared_task
def back_up() -> None:
    automatic.take_if_due()


@signals.beat_init.connect
def back_up_at_start(**kwargs: object) -> None:
    """Beat waits a whole interval before a task's first run."""
    back_up.delay()


@signals.worker_ready.connect
def send_first_heartbeat(**kwargs: object) -> None:
    heartbeat.delay()


@shared_task
def clear_sessions() -> None:
    call_command("clearsessions")
