"""Sending the notices that are due."""

import smtplib
import time
from datetime import timedelta
from uuid import uuid4

from django.core.cache import cache
from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from inventory.events.http import Answer
from inventory.events.notices import chat
from inventory.events.notices.choices import addresses, choice_of
from inventory.events.notices.writing import store
from inventory.events.retries import note_attempt
from inventory.models.events import Notice, NoticeChoice

_TURN_SECONDS = 10
_LEASE = timedelta(minutes=1)


def channels_with_work() -> set[str]:
    return set(_due().values_list("channel", flat=True).distinct())


def serve(channel: str) -> None:
    """One turn. A channel takes one thread, so that a dead mail server holds up nothing else."""
    lock = f"sending-{channel}"
    if not cache.add(lock, True, timeout=3 * _TURN_SECONDS):
        return
    try:
        turn_ends = time.monotonic() + _TURN_SECONDS
        while time.monotonic() < turn_ends and (notice := _due().filter(channel=channel).first()):
            if _due().filter(pk=notice.pk).update(due_at=timezone.now() + _LEASE):
                answer = _send(notice)
                note_attempt(notice, answer, channel, retry=answer.outcome != "no_address")
    finally:
        cache.delete(lock)


def send_test(choice: NoticeChoice) -> list[Notice]:
    """One attempt on each of the person's channels, now."""
    key = f"test:{uuid4()}"
    with translation.override(choice.language):
        text = _("A test from Inventory"), _("Your notices will arrive here.")
        store(choice, key, *text, status=Notice.Status.FAILED)
    notices = list(Notice.objects.filter(user=choice.user, key=key))
    for notice in notices:
        note_attempt(notice, _send(notice), notice.channel, retry=False)
    return notices


def _due() -> QuerySet[Notice]:
    return Notice.objects.filter(status=Notice.Status.WAITING, due_at__lte=timezone.now())


def _send(notice: Notice) -> Answer:
    """To where the person wants it now, which may be nowhere."""
    to = addresses(choice_of(notice.user)).get(notice.channel)
    if to is None:
        return Answer("no_address")
    if notice.channel == Notice.Channel.CHAT:
        return chat.post(to, f"{notice.subject}\n\n{notice.body}")
    headers = {"Auto-Submitted": "auto-generated"}  # No out-of-office replies.
    try:
        EmailMessage(notice.subject, notice.body, to=[to], headers=headers).send()
    except smtplib.SMTPAuthenticationError:
        return Answer("mail_login")
    except (smtplib.SMTPRecipientsRefused, smtplib.SMTPResponseException, ValueError):
        return Answer("mail_refused")
    except OSError:
        return Answer("unreachable")
    return Answer("sent")
