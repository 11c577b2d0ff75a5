"""When a delivery or a notice that failed is tried again."""

import logging
from datetime import timedelta

from django.utils import timezone
from opentelemetry import metrics

from inventory.events.http import Answer
from inventory.models.events import Outgoing

logger = logging.getLogger(__name__)

_MINUTE, _HOUR = 60, 3600
#: Seconds before each further attempt: quick ones for a hiccup, and 51 hours in all.
WAITS = [1, 1, 2, 3, 5, 10, 20, _MINUTE, 5 * _MINUTE, 15 * _MINUTE]
WAITS += [hours * _HOUR for hours in (1, 2, 4, 8, 12, 24)]

_failed = metrics.get_meter("inventory").create_counter(
    "inventory.deliveries.failed", description="Attempts to send a webhook or notice that failed."
)


def note_attempt(row: Outgoing, answer: Answer, channel: str, *, retry: bool = True) -> None:
    """Store how it went, unless the row has been deleted meanwhile."""
    now = timezone.now()
    row.attempts, row.tried_at, row.outcome = row.attempts + 1, now, answer.outcome
    if answer.ok:
        row.status = Outgoing.Status.DELIVERED
    else:
        _failed.add(1, {"channel": channel})
        logger.info("Sending %s %s failed: %s", channel, row.pk, answer.outcome)
        if retry and row.attempts <= len(WAITS):
            wait = max(WAITS[row.attempts - 1], min(answer.retry_after, _HOUR))
            row.due_at = now + timedelta(seconds=wait)
        else:
            row.status = Outgoing.Status.FAILED
    names = ("status", "attempts", "tried_at", "due_at", "outcome")
    type(row)._default_manager.filter(pk=row.pk).update(**{n: getattr(row, n) for n in names})
