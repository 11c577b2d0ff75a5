from django.conf import settings
from django.db import models


class Confirmation(models.Model):
    """A previewed write: the code that applies it, and afterwards its result."""

    class State(models.TextChoices):
        OPEN = "open"
        APPLIED = "applied"
        HELD = "held"
        DECLINED = "declined"
        OUTDATED = "outdated"

    code = models.CharField(max_length=16, unique=True)
    # DO_NOTHING here and below: these rows expire by themselves, and must not stop a deletion.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    client_id = models.CharField(max_length=255, blank=True)
    tool = models.CharField(max_length=128)
    arguments_digest = models.CharField(max_length=64)
    promise_digest = models.CharField(max_length=64)
    state = models.CharField(max_length=8, choices=State.choices, default=State.OPEN)
    # JSON as text, since jsonb would reorder keys and refuse NUL.
    result = models.TextField(blank=True)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.tool} ({self.state})"


class IdempotencyKey(models.Model):
    """A REST write that was made under an `Idempotency-Key`, with its response."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    key = models.CharField(max_length=255)
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    body = models.TextField(blank=True)
    location = models.TextField(blank=True)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="mcp_key_per_user")]

    def __str__(self) -> str:
        return self.key
