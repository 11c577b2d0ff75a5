"""Writing each notice for each of its readers, in their language. `sending` sends them."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils import formats, timezone, translation
from django.utils.translation import gettext as _

import mcp_endpoint
from inventory.access import Scope
from inventory.events import approvals, http, outbox
from inventory.events.notices.choices import addresses, recipients
from inventory.events.notices.digest import digest
from inventory.events.notices.text import fill, link, plain
from inventory.models.events import (
    Event,
    EventType,
    Notice,
    NoticeChoice,
    NoticeProgress,
    Webhook,
)

#: A subject and a body, or None if it is not for this reader.
Message = tuple[str, str] | None

# Storing the place after every event would be one more write for each of the ledger's.
_PASSED_BEFORE_STORING = 1000


def tell_of_approvals() -> None:
    progress, last = _progress(), outbox.latest_position()
    new = Event.objects.filter(position__gt=progress.position, position__lte=last)
    asked = list(new.filter(type=EventType.APPROVAL_REQUESTED).order_by("position"))
    for approval_id in approvals.still_waiting(asked):
        _tell(f"approval:{approval_id}", partial(_approval, approval_id))
    if asked or new[_PASSED_BEFORE_STORING:].exists():
        NoticeProgress.objects.update(position=last)


def write_digests_if_due() -> None:
    """Once a day. If no worker ran at the hour, as soon as one does."""
    now = timezone.localtime()
    today = now.date()
    if now.hour >= settings.DIGEST_HOUR and _progress().digest_day != today:
        _tell(f"digest:{today}", _digest)
        NoticeProgress.objects.update(digest_day=today)


def tell_of_dead_webhook(webhook: Webhook, outcome: str) -> None:
    def message(choice: NoticeChoice) -> Message:
        if not choice.user.has_perm("inventory.change_webhook") or Scope(choice.user).limited:
            return None
        lines = [
            _("The last attempt ended with: %(outcome)s") % {"outcome": http.describe(outcome)},
            _("Repair the receiver and switch the webhook on. It then gets what it has missed."),
            link("admin:inventory_webhook_change", webhook.pk),
        ]
        return fill(_("The webhook %(name)s was switched off"), name=webhook), "\n".join(lines)

    _tell(f"webhook:{webhook.pk}:{timezone.now().isoformat()}", message)


def prune() -> None:
    limit = timezone.now() - timedelta(days=settings.EVENT_RETENTION_DAYS)
    Notice.objects.filter(~Q(status=Notice.Status.WAITING), created_at__lt=limit).delete()


def store(choice: NoticeChoice, key: str, subject: str, body: str, **fields: Any) -> None:
    footer = _("Choose your notices: %(url)s") % {"url": link("admin:inventory_notices")}
    text = {"subject": subject, "body": f"{body}\n\n{footer}"}
    notices = (
        Notice(user=choice.user, channel=channel, key=key, **text, **fields)
        for channel in addresses(choice)
    )
    Notice.objects.bulk_create(notices, ignore_conflicts=True)


def _tell(key: str, write: Callable[[NoticeChoice], Message]) -> None:
    for choice in recipients():
        with translation.override(choice.language):
            if message := write(choice):
                store(choice, key, *message)


def _progress() -> NoticeProgress:
    return NoticeProgress.objects.get_or_create(pk=1)[0]


def _approval(approval_id: str, choice: NoticeChoice) -> Message:
    """Only what the server itself worked out. The page has the model's words, set apart."""
    entry = mcp_endpoint.review_for(approval_id, choice.user) if choice.approvals else None
    if not (entry and entry.may_approve):
        return None
    asked, review = entry.request, entry.review
    lapses = f"{timezone.localtime(asked.expires_at):%Y-%m-%d %H:%M %Z}"
    who = {"user": asked.username, "client": asked.client_name or asked.host_name or "MCP"}
    lines = [
        fill(_("%(user)s asked for this change through %(client)s."), **who),
        *(f"• {label}: {plain(value)}" for label, value in review.totals),
        _("Approve or decline it by %(time)s:") % {"time": lapses},
        approvals.url_of(asked),
    ]
    return fill(_("Waiting for approval: %(summary)s"), summary=review.summary), "\n".join(lines)


def _digest(choice: NoticeChoice) -> Message:
    if not (choice.digest and (body := digest(choice.user))):
        return None
    return _("Inventory on %(day)s") % {"day": formats.date_format(timezone.localdate())}, body
