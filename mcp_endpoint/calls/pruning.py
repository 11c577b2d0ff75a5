from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from mcp_endpoint.calls.approvals.rules import DAY
from mcp_endpoint.core.settings import options
from mcp_endpoint.jobs.queue import JOB_LIFETIME, TASK_LIFETIME
from mcp_endpoint.models import (
    ApprovalRequest,
    AuditEntry,
    Confirmation,
    IdempotencyKey,
    Job,
    MeasuredWrite,
    ResourceUpdate,
    Task,
)

# Small enough that writers never wait long for SQLite's lock.
_BATCH_ROWS = 5000
# How long the page of an ended request still opens. The audit log keeps its outcome.
_REQUESTS_KEPT = timedelta(days=7)


def prune() -> int:
    """Delete old audit entries and jobs, and what has expired. Returns how many rows."""
    now, replay = timezone.now(), timedelta(seconds=options().REPLAY_SECONDS)
    old: list[QuerySet[Any]] = [
        Confirmation.objects.filter(expires_at__lt=now),
        IdempotencyKey.objects.filter(expires_at__lt=now),
        ApprovalRequest.objects.filter(expires_at__lt=now - _REQUESTS_KEPT - replay),
        MeasuredWrite.objects.filter(at__lt=now - DAY),
        ResourceUpdate.objects.filter(at__lt=now - timedelta(hours=1)),
        Task.objects.filter(created_at__lt=now - TASK_LIFETIME),
        Job.objects.filter(finished_at__lt=now - JOB_LIFETIME),
    ]
    if (days := options().AUDIT_RETENTION_DAYS) is not None:
        old.append(AuditEntry.objects.filter(at__lt=now - timedelta(days=days)))
    deleted = 0
    for rows in old:
        while count := rows.filter(pk__in=rows.values("pk")[:_BATCH_ROWS]).delete()[0]:
            deleted += count
    return deleted
