from celery import shared_task

from inventory.events import outbox, webhooks
from inventory.events.notices import sending, writing

# A message that waits longer is dropped, since `relay` sends another while there is work.
_EXPIRES = 10


@shared_task
def relay() -> None:
    """Beat runs this, so that no write waits for the broker, and no lost message matters."""
    for webhook_id in webhooks.with_work():
        send_to_webhook.apply_async([webhook_id], expires=_EXPIRES)
    writing.tell_of_approvals()
    for channel in sending.channels_with_work():
        send_notices.apply_async([channel], expires=_EXPIRES)


@shared_task
def send_to_webhook(webhook_id: int) -> None:
    webhooks.serve(webhook_id)


@shared_task
def send_notices(channel: str) -> None:
    sending.serve(channel)


@shared_task
def write_digests() -> None:
    writing.write_digests_if_due()


@shared_task
def prune() -> None:
    outbox.prune()
    writing.prune()
