"""The requests that one user may see."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.utils import timezone

from mcp_endpoint.calls.approvals import reviews
from mcp_endpoint.models import ApprovalRequest
from mcp_endpoint.registry.reviews import Review

# Each row is checked for the viewer, so a page reads no more than these.
MOST_WAITING = 200
MOST_ENDED = 20


@dataclass(frozen=True)
class Entry:
    request: ApprovalRequest
    review: Review
    may_approve: bool


def review_for(request_id: str, user: Any) -> Entry | None:
    """One request as this user sees it. None if there is none, or they may not see it."""
    asked = ApprovalRequest.objects.select_related("decision").filter(pk=request_id).first()
    return _entry(asked, user) if asked else None


def waiting_for(user: Any) -> list[Entry]:
    """Oldest first: the user's own requests, and those of others that they may decide."""
    return _visible(ApprovalRequest.waiting().order_by("created_at"), user, MOST_WAITING)


def ended_for(user: Any) -> list[Entry]:
    ended = Q(decision__isnull=False) | Q(expires_at__lte=timezone.now())
    return _visible(ApprovalRequest.objects.filter(ended).order_by("-expires_at"), user, MOST_ENDED)


def _visible(requests: QuerySet[ApprovalRequest], user: Any, most: int) -> list[Entry]:
    if not user.has_perm(reviews.APPROVE):
        requests = requests.filter(user=user)
    entries = (_entry(asked, user) for asked in requests.select_related("decision")[:most])
    return [entry for entry in entries if entry]


def _entry(asked: ApprovalRequest, user: Any) -> Entry | None:
    try:
        return Entry(asked, reviews.stored_review(asked, user), reviews.may_approve(asked, user))
    except PermissionDenied:
        return None
