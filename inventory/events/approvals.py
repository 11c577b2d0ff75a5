"""Events about the changes that wait for a person's approval."""

import json
from typing import Any

from django.conf import settings
from django.db.models.signals import post_save
from django.dispatch import receiver

import mcp_endpoint
from inventory.events import outbox
from inventory.models.events import Event, EventType
from mcp_endpoint.models import ApprovalDecision, ApprovalRequest


@receiver(post_save, sender=ApprovalRequest)
def record_request(instance: ApprovalRequest, created: bool, raw: bool, **kwargs: Any) -> None:
    if created and not raw:
        data = _about(instance) | {"expires_at": instance.expires_at}
        outbox.add(EventType.APPROVAL_REQUESTED, data)


@receiver(post_save, sender=ApprovalDecision)
def record_decision(instance: ApprovalDecision, created: bool, raw: bool, **kwargs: Any) -> None:
    if created and not raw:
        decision = {"state": instance.state, "decided_by": instance.username}
        outbox.add(EventType.APPROVAL_DECIDED, _about(instance.request) | decision)


def is_shown_to(user: Any, approval_id: str) -> bool:
    return mcp_endpoint.review_for(approval_id, user) is not None


def still_waiting(events: list[Event]) -> list[str]:
    """The ids of the requests, among those that these events are about, that nobody has decided."""
    ids = [json.loads(event.data)["approval_id"] for event in events]
    return list(ApprovalRequest.waiting().filter(pk__in=ids).values_list("pk", flat=True))


def url_of(asked: ApprovalRequest) -> str:
    return settings.PUBLIC_URL + asked.get_absolute_url()


def _about(asked: ApprovalRequest) -> dict[str, Any]:
    """Not its arguments or preview: the page shows those to whoever may see them."""
    url = url_of(asked)
    return {"approval_id": asked.pk, "tool": asked.tool, "user": asked.username, "url": url}
