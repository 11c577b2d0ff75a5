"""Events about the changes that wait for a person's approval."""

from typing import Any

from django.conf import settings
from django.db.models.signals import post_save
from django.dispatch import receiver

from inventory.events import outbox
from inventory.models import EventType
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
    return ApprovalRequest.objects.filter(pk=approval_id, user=user).exists()


def _about(asked: ApprovalRequest) -> dict[str, Any]:
    """Not its arguments or preview: the page shows those to whoever may see them."""
    url = settings.PUBLIC_URL + asked.get_absolute_url()
    return {"approval_id": asked.pk, "tool": asked.tool, "user": asked.username, "url": url}
