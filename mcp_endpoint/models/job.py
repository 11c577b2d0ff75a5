import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone


class Job(models.Model):
    """One run of a `@job` function. This row is the truth; a queue message only wakes a worker."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    name = models.CharField(max_length=200)
    arguments = models.JSONField()
    description = models.CharField(max_length=200)
    key = models.CharField(max_length=64, db_index=True)
    # The key until the job ends, then NULL: a partial unique index that every database has.
    active_key = models.CharField(max_length=64, unique=True, null=True)  # noqa: DJ001
    status = models.CharField(max_length=7, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    max_attempts = models.PositiveSmallIntegerField()
    unanswered_messages = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    # Queued: when it may run. Failed: when the work is worth trying again.
    not_before = models.DateTimeField(default=timezone.now)
    # Queued: when to send another message. Running: the end of the worker's lease.
    overdue_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, db_index=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    error_status = models.PositiveSmallIntegerField(null=True)
    # A REST client got 202, and nobody has heard since that the job failed.
    is_awaited = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.name} ({self.status})"

    @property
    def is_finished(self) -> bool:
        return self.finished_at is not None

    @property
    def is_overdue(self) -> bool:
        return not self.is_finished and self.overdue_at <= timezone.now()


def new_task_id() -> str:
    return secrets.token_hex(16)


class Task(models.Model):
    """A tool call that waits for a job, as the MCP tasks extension shows it to its owner."""

    class Status(models.TextChoices):
        WORKING = "working"
        COMPLETED = "completed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.CharField(primary_key=True, max_length=32, default=new_task_id)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    client_id = models.CharField(max_length=255, blank=True)
    tool = models.CharField(max_length=128)
    arguments = models.JSONField()
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    rounds = models.PositiveSmallIntegerField(default=1)
    status = models.CharField(max_length=9, choices=Status, default=Status.WORKING)
    # The tool's result if completed, the JSON-RPC error if failed.
    outcome = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.tool} ({self.status})"
