"""Delivering events to webhooks, at least once.

All that is owed is in the database, so a broker message only wakes a worker. One worker at a time
serves a webhook, which keeps a slow receiver to one thread.
"""

import logging
import time
from datetime import datetime, timedelta
from typing import Any

import standardwebhooks
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from inventory.access import Scope
from inventory.events import http, outbox
from inventory.events.notices.writing import tell_of_dead_webhook
from inventory.events.reading import Reader
from inventory.events.retries import note_attempt
from inventory.models.events import Delivery, Event, Webhook

logger = logging.getLogger(__name__)

TEST = "webhook.test"
SWITCH_OFF_AFTER = timedelta(days=2)
# How long a killed worker's webhook waits. It is renewed for each attempt.
_LEASE = timedelta(seconds=http.TIMEOUT + 5)
_TURN_SECONDS = 10
_QUEUED_AT_ONCE = 1000
# After this many failures in a row, the receiver rests between attempts, for longer each time.
_FAILURES_BEFORE_REST, _TIMEOUT_COUNTS_AS, _LONGEST_REST = 10, 5, 600


def with_work() -> list[int]:
    """The ids of the webhooks that a worker should serve now."""
    idle = Webhook.objects.filter(active=True, busy_until__lte=timezone.now())
    behind = Q(position__lt=outbox.latest_position())
    due = Exists(_due().filter(webhook=OuterRef("pk")))
    return list(idle.filter(behind | due).order_by("busy_until").values_list("pk", flat=True))


def serve(webhook_id: int) -> None:
    """Send what is due, for one turn."""
    now = timezone.now()
    webhook = Webhook.objects.filter(pk=webhook_id, busy_until__lte=now).first()
    if webhook is None or not _update(webhook, busy_until=now + _LEASE):
        return
    _queue_new_events(webhook)
    turn_ends, rest = time.monotonic() + _TURN_SECONDS, 0
    while not rest and time.monotonic() < turn_ends and (delivery := _next_due(webhook)):
        answer = _send(webhook, delivery)
        with transaction.atomic():
            note_attempt(delivery, answer, "webhook")
            if not _note_health(webhook, answer):
                return
        rest = _rest(webhook, answer)
    _update(webhook, busy_until=timezone.now() + timedelta(seconds=rest))


def send_test(webhook: Webhook) -> http.Answer:
    """One attempt, now, also if the webhook is switched off."""
    delivery = webhook.deliveries.create(status=Delivery.Status.FAILED)
    answer = _send(webhook, delivery)
    note_attempt(delivery, answer, "webhook", retry=False)
    return answer


@transaction.atomic
def send_again(deliveries: QuerySet[Delivery]) -> int:
    now = timezone.now()
    resting = Webhook.objects.filter(busy_until__gt=now + _LEASE)
    resting.filter(pk__in=deliveries.values("webhook")).update(busy_until=now)
    return deliveries.update(status=Delivery.Status.WAITING, attempts=0, due_at=now)


def start_afresh(webhook: Webhook) -> None:
    """After an edit: forget its failures, and try at once all that has not arrived."""
    now = timezone.now()
    Webhook.objects.filter(pk=webhook.pk).update(failures=0, failing_since=None, busy_until=now)
    owed = webhook.deliveries.filter(event__isnull=False).exclude(status=Delivery.Status.DELIVERED)
    owed.update(status=Delivery.Status.WAITING, attempts=0, due_at=now)


def payload(delivery: Delivery) -> dict[str, Any]:
    """The event as the feed has it. Standard Webhooks calls its time `timestamp`."""
    event = Reader(Scope()).show(delivery.event) if delivery.event else None
    event = event or {"id": 0, "type": TEST, "at": delivery.created_at, "data": {}}
    at = timezone.localtime(event["at"]).isoformat()
    return event | {"at": at, "timestamp": at}


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.WAITING, due_at__lte=timezone.now())


def _next_due(webhook: Webhook) -> Delivery | None:
    return _due().filter(webhook=webhook).select_related("event").order_by("due_at", "pk").first()


def _update(webhook: Webhook, **values: Any) -> bool:
    """False if it is no longer this worker's: another took it, or somebody edited it."""
    own = Webhook.objects.filter(pk=webhook.pk, active=True, busy_until=webhook.busy_until)
    vars(webhook).update(values)
    return bool(own.update(**values))


def _queue_new_events(webhook: Webhook) -> None:
    last = outbox.latest_position()
    if last <= webhook.position:
        return
    events = Event.objects.filter(position__gt=webhook.position, position__lte=last)
    events = events.filter(type__in=webhook.types) if webhook.types else events
    events = events.exclude(type=Event.PRUNED).order_by("position")
    found = list(events.values_list("pk", "position")[:_QUEUED_AT_ONCE])
    end, now = found[-1][1] if len(found) == _QUEUED_AT_ONCE else last, timezone.now()
    with transaction.atomic():
        if _update(webhook, position=end):
            new = (Delivery(webhook=webhook, event_id=pk, due_at=now) for pk, _position in found)
            Delivery.objects.bulk_create(new)


def _send(webhook: Webhook, delivery: Delivery) -> http.Answer:
    event, now = payload(delivery), timezone.now()
    body = outbox.to_json(event).encode()
    message_id = f"evt_{event['id']}" if event["id"] else f"test_{delivery.pk}"
    headers = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(message_id, now, body),
    }
    return http.post(webhook.url, body, headers)


def _note_health(webhook: Webhook, answer: http.Answer) -> bool:
    """Whether to go on."""
    now = timezone.now()
    if answer.ok:
        return _update(webhook, failures=0, failing_since=None, busy_until=now + _LEASE)
    since: datetime = webhook.failing_since or now
    # 410 Gone is how a receiver asks to be switched off.
    if answer.outcome == "410" or now - since >= SWITCH_OFF_AFTER:
        if _update(webhook, active=False, failing_since=since):
            logger.warning("Webhook %s was switched off: %s", webhook.pk, answer.outcome)
            tell_of_dead_webhook(webhook, answer.outcome)
        return False
    failures = webhook.failures + (_TIMEOUT_COUNTS_AS if answer.outcome == "timeout" else 1)
    return _update(webhook, failures=failures, failing_since=since, busy_until=now + _LEASE)


def _rest(webhook: Webhook, answer: http.Answer) -> int:
    over = min(webhook.failures - _FAILURES_BEFORE_REST, 10)
    asked = 0 if answer.ok else answer.retry_after
    return min(max(2**over if over >= 0 else 0, asked), _LONGEST_REST)
