from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class Outcome(models.TextChoices):
    OK = "ok", _("Answered")
    PREVIEWED = "previewed", _("Previewed")
    APPLIED = "applied", _("Applied")
    REPLAYED = "replayed", _("Repeated, not applied again")
    HELD = "held", _("Waiting for approval")
    DECLINED = "declined", _("Declined by the person")
    PENDING = "pending", _("Still working")
    ERROR = "error", _("Bad request")
    REFUSED = "refused", _("Not allowed")
    LIMITED = "limited", _("Over a limit")
    TIMED_OUT = "timed_out", _("Timed out")
    CANCELLED = "cancelled", _("Cancelled")
    FAILED = "failed", _("Server failure")


class AuditEntry(models.Model):
    """One tool call, resource read or prompt."""

    at = models.DateTimeField(_("time"), db_index=True)
    # No constraint: deleting a user must neither remove nor alter their entries.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    username = models.TextField(_("user"))
    client_id = models.CharField(_("OAuth client ID"), max_length=255, blank=True)
    client_name = models.TextField(_("OAuth client"), blank=True)
    token_id = models.CharField(_("token"), max_length=64, blank=True)
    host_name = models.TextField(_("host, as it names itself"), blank=True)
    transport = models.CharField(
        _("transport"), max_length=8, choices=[("http", "HTTP"), ("stdio", "stdio")]
    )
    method = models.CharField(
        _("kind"),
        max_length=32,
        choices=[
            ("tools/call", _("Tool")),
            ("resources/read", _("Resource")),
            ("prompts/get", _("Prompt")),
        ],
    )
    name = models.TextField(_("name"))
    arguments = models.TextField(_("arguments"), blank=True)
    outcome = models.CharField(_("outcome"), max_length=16, choices=Outcome.choices)
    message = models.TextField(_("message"), blank=True)
    reference = models.CharField(_("error reference"), max_length=16, blank=True)
    duration_ms = models.PositiveIntegerField(_("duration (ms)"))
    #: More than 1 where the entry stands for a run of calls over the rate limit.
    calls = models.PositiveIntegerField(_("calls"), default=1)
    change = models.TextField(_("change made"), blank=True)

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")
        default_permissions = ["view"]
        indexes = [models.Index(fields=["user", "client_id", "at"], name="mcp_audit_last_use")]

    def __str__(self) -> str:
        return f"{self.name} ({self.username})"
