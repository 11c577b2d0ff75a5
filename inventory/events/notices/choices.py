"""Who gets notices, and where."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db.models import Q

from inventory.models.events import Notice, NoticeChoice


def choice_of(user: Any) -> NoticeChoice:
    """Until they choose, a person is mailed what they may approve, and an approver the digest."""
    return getattr(user, "notice_choice", None) or NoticeChoice(
        user=user,
        digest=user.has_perm("mcp_endpoint.approve_request"),
        language=settings.LANGUAGE_CODE[:2],
    )


def addresses(choice: NoticeChoice) -> dict[str, str]:
    """By channel."""
    found: dict[str, str] = {
        Notice.Channel.MAIL: choice.user.email if settings.SENDS_MAIL and choice.by_mail else "",
        Notice.Channel.CHAT: choice.chat_url,
    }
    return {channel: to for channel, to in found.items() if to and choice.user.is_active}


def recipients() -> Iterator[NoticeChoice]:
    reachable = Q(email__gt="") | Q(notice_choice__chat_url__gt="")
    users = get_user_model().objects.filter(reachable, is_active=True)
    choices = map(choice_of, users.select_related("notice_choice").order_by("pk"))
    return (choice for choice in choices if addresses(choice))
