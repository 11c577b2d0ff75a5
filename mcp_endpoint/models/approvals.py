"""Rules that make a write wait for a person, the writes that wait, and the pause."""

import secrets
from functools import cached_property
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Approver(models.TextChoices):
    SELF = "self", _("The person who asked, or an approver")
    OTHER = "other", _("An approver other than the person who asked")


def _user(**options: Any) -> Any:
    """No constraint: these rows are pruned in time, and must not stop a user's deletion."""
    return models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        related_name="+",
        **options,
    )


class ApprovalRule(models.Model):
    """A write through MCP that matches any rule waits until a person approves it."""

    class Period(models.TextChoices):
        CALL = "call", _("In one call")
        DAY = "day", _("In 24 hours")

    tool = models.CharField(_("tool"), max_length=128, blank=True)
    group = models.ForeignKey(
        "auth.Group",
        models.CASCADE,
        verbose_name=_("group"),
        null=True,
        blank=True,
        related_name="+",
        help_text=_("The rule applies to the assistants of its members. Blank: everyone."),
    )
    measure = models.CharField(_("measure"), max_length=64, blank=True)
    limit = models.DecimalField(
        _("limit"),
        max_digits=17,
        decimal_places=2,
        null=True,
        blank=True,
        help_text=_("A change waits if its measure is over this, or is unknown."),
    )
    period = models.CharField(
        _("period"),
        max_length=4,
        choices=Period.choices,
        default=Period.CALL,
        help_text=_("24 hours adds up a person's unapproved changes through all their assistants."),
    )
    approver = models.CharField(
        _("who approves"), max_length=5, choices=Approver.choices, default=Approver.SELF
    )

    class Meta:
        verbose_name = _("approval rule")
        verbose_name_plural = _("approval rules")

    def __str__(self) -> str:
        condition = f" {self.measure} > {self.limit or 0}" if self.measure else ""
        return f"{self.tool or '*'}{condition}"


def new_request_id() -> str:
    return secrets.token_hex(16)


class ApprovalRequest(models.Model):
    """A confirmed write that a rule has held back.

    Its outcome is in another table, so that a database role can ask without being able to decide.
    """

    id = models.CharField(primary_key=True, max_length=32, default=new_request_id)
    #: The confirmation whose repeats tell the outcome.
    code = models.CharField(max_length=16, db_index=True)
    user = _user()
    username = models.TextField()
    client_id = models.CharField(max_length=255, blank=True)
    client_name = models.TextField(blank=True)
    host_name = models.TextField(blank=True)
    #: What it takes to find the connection again and to rebuild its request. Holds no secret.
    connection = models.JSONField()
    tool = models.CharField(max_length=128)
    #: The tool that the host named: `write_api`, or the same as `tool`.
    called_as = models.CharField(max_length=128)
    # JSON as text, since jsonb would reorder keys and refuse NUL.
    arguments = models.TextField()
    arguments_digest = models.CharField(max_length=64)
    preview = models.TextField()
    promise_digest = models.CharField(max_length=64)
    measures = models.JSONField()
    reasons = models.JSONField()
    approver = models.CharField(max_length=5, choices=Approver.choices)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name = _("approval request")
        verbose_name_plural = _("approval requests")
        default_permissions = ()
        permissions = [("approve_request", "Can approve the changes of others' AI assistants")]

    def __str__(self) -> str:
        return f"{self.tool} ({self.username})"

    def get_absolute_url(self) -> str:
        return reverse("mcp_approvals:request", args=[self.pk])

    @cached_property
    def requester(self) -> Any:
        """The user as they are now, or None if they have been deleted."""
        return get_user_model()._default_manager.filter(pk=self.user_id).first()

    @property
    def has_lapsed(self) -> bool:
        return self.expires_at <= timezone.now()

    @classmethod
    def waiting(cls) -> "models.QuerySet[ApprovalRequest]":
        return cls.objects.filter(decision=None, expires_at__gt=timezone.now())


class ApprovalDecision(models.Model):
    """How a request ended. The primary key allows one decision for each."""

    class State(models.TextChoices):
        APPLIED = "applied", _("Approved and applied")
        DECLINED = "declined", _("Declined")
        FAILED = "failed", _("Could not be applied")

    request = models.OneToOneField(
        ApprovalRequest, models.CASCADE, primary_key=True, related_name="decision"
    )
    state = models.CharField(max_length=8, choices=State.choices)
    user = _user()
    username = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)
    result = models.TextField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.state} ({self.username})"


class MeasuredWrite(models.Model):
    """An applied write, kept for a day so that daily limits can add it up."""

    user = _user()
    tool = models.CharField(max_length=128)
    called_as = models.CharField(max_length=128)
    at = models.DateTimeField(default=timezone.now)
    measures = models.JSONField()
    #: True if the person approved it themselves. One that somebody else approved has no row.
    self_approved = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["user", "at"], name="mcp_measured_by_user")]

    def __str__(self) -> str:
        return self.tool


class Pause(models.Model):
    """While its one row exists, no write is previewed, applied or approved through MCP."""

    at = models.DateTimeField(default=timezone.now)
    #: Empty if it was paused by the command.
    username = models.TextField(blank=True)

    class Meta:
        verbose_name = _("pause")
        default_permissions = ()
        permissions = [("pause_writes", "Can pause and resume all changes by AI assistants")]

    def __str__(self) -> str:
        return f"Paused at {self.at}"
