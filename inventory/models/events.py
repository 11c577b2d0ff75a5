"""The outbox, and what is sent from it: deliveries to webhooks and notices to people."""

import base64
import secrets

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class EventType(models.TextChoices):
    STOCK_CHANGED = "stock.changed", _("Stock changed")
    STOCK_LOW = "stock.low", _("Stock fell to its reorder point")
    ITEM_CHANGED = "item.changed", _("An item was added, edited or deleted")
    HOLD_CHANGED = "hold.changed", _("A hold changed")
    LOT_BLOCKED = "lot.blocked", _("A lot was blocked")
    LOT_UNBLOCKED = "lot.unblocked", _("A lot was unblocked")
    LOT_EXPIRED = "lot.expired", _("A lot expired")
    APPROVAL_REQUESTED = "approval.requested", _("A change waits for approval")
    APPROVAL_DECIDED = "approval.decided", _("An approval was decided")


class Event(models.Model):
    """Something that happened. Add and read these through `inventory.events`."""

    #: The type of the emptied event that pruning leaves, to mark where the feed now begins.
    PRUNED = "pruned"

    #: The place in the feed, and the public id. On PostgreSQL it is given after the commit.
    position = models.BigIntegerField(null=True, unique=True)
    type = models.CharField(max_length=30)
    at = models.DateTimeField(default=timezone.now)
    #: JSON with the figures of every site. It is never queried, so text is quicker than jsonb.
    data = models.TextField()
    #: How many items, holds or lots it lists.
    size = models.PositiveIntegerField(default=1)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.type} {self.position}"


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Webhook(models.Model):
    """Another program's address. It is sent the events of every site."""

    name = models.CharField(_("name"), max_length=100, blank=True)
    url = models.CharField(_("address"), max_length=1000)
    secret = models.CharField(
        _("signing secret"),
        max_length=100,
        default=new_secret,
        validators=[
            RegexValidator(
                r"^(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}(==)?|[A-Za-z0-9+/]{3}=?)?\Z",
                _("Use whsec_ and then at least 24 random bytes in base64."),
            )
        ],
        help_text=_("Give this to the receiver, which checks each signature with it."),
    )
    #: Empty means every type.
    types = models.JSONField(_("events"), default=list, blank=True)
    active = models.BooleanField(pgettext_lazy("webhook", "switched on"), default=True)

    #: The last event that has been considered for it.
    position = models.BigIntegerField(default=0, editable=False)
    #: No worker takes it before then: one is at work on it, or the receiver is left to rest.
    busy_until = models.DateTimeField(default=timezone.now, editable=False)
    #: Since the last success. A time-out counts as several.
    failures = models.PositiveIntegerField(default=0, editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("webhook")
        verbose_name_plural = _("webhooks")

    def __str__(self) -> str:
        # Not the whole address, which may hold a token.
        host = self.url.partition("//")[2].split("/")[0].split("?")[0].rpartition("@")[2]
        return self.name or host


class Outgoing(models.Model):
    """Something that is tried until it arrives."""

    class Status(models.TextChoices):
        WAITING = "waiting", pgettext_lazy("delivery", "waiting")
        DELIVERED = "delivered", pgettext_lazy("delivery", "delivered")
        FAILED = "failed", pgettext_lazy("delivery", "given up")

    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.WAITING)
    created_at = models.DateTimeField(_("created"), default=timezone.now, db_index=True)
    attempts = models.PositiveIntegerField(_("attempts"), default=0)
    tried_at = models.DateTimeField(_("last attempt"), null=True)
    due_at = models.DateTimeField(_("next attempt"), default=timezone.now)
    #: How the last attempt ended: a status code, or a key of `events.http.PROBLEMS`.
    outcome = models.CharField(max_length=30, blank=True)

    class Meta:
        abstract = True


class Delivery(Outgoing):
    webhook = models.ForeignKey(
        Webhook, models.CASCADE, related_name="deliveries", verbose_name=_("webhook")
    )
    #: None for a test. Pruning deletes the deliveries first, without loading any.
    event = models.ForeignKey(Event, models.DO_NOTHING, null=True, related_name="+")

    class Meta:
        verbose_name = _("webhook delivery")
        verbose_name_plural = _("webhook deliveries")
        default_permissions = ()
        indexes = [
            models.Index(
                fields=["webhook", "due_at", "id"],
                condition=Q(status="waiting"),
                name="delivery_due",
            )
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class NoticeChoice(models.Model):
    """Which notices one person gets, where, and in which language."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="notice_choice"
    )
    approvals = models.BooleanField(_("Changes that wait for my approval, at once"), default=True)
    digest = models.BooleanField(_("A digest each morning"), default=False)
    by_mail = models.BooleanField(_("Send them by mail"), default=True)
    chat_url = models.CharField(_("Chat channel"), max_length=1000, blank=True)
    language = models.CharField(_("Language"), max_length=10)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.user)


class Notice(Outgoing):
    class Channel(models.TextChoices):
        MAIL = "mail", pgettext_lazy("channel", "mail")
        CHAT = "chat", pgettext_lazy("channel", "chat")

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    channel = models.CharField(max_length=4, choices=Channel)
    #: What it is about, such as "digest:2026-04-01". Nobody is told the same thing twice.
    key = models.CharField(max_length=100)
    subject = models.TextField()
    body = models.TextField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["user", "channel", "key"], name="notice_once")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(status="waiting"), name="notice_due")
        ]

    def __str__(self) -> str:
        return self.subject


class NoticeProgress(models.Model):
    """One row: how far notices have been written."""

    position = models.BigIntegerField(default=0)
    digest_day = models.DateField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.position} {self.digest_day}"
