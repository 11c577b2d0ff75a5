"""Slow calls stored as MCP tasks.

A task stores no credential. Its view runs again inside the owner's `tasks/get`, as that caller.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils import timezone
from mcp_types import INTERNAL_ERROR

from mcp_endpoint.calls.rounds import ask_again, runner_for, start_round
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import failure, tool_result
from mcp_endpoint.core.sanitize import clean_text
from mcp_endpoint.jobs import queue
from mcp_endpoint.jobs.response import Pending, state_of
from mcp_endpoint.models import Job, Outcome, Task
from mcp_endpoint.registry.access import require_scope
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.registry.declarations import Declaration

POLL_MILLISECONDS = 1000


@dataclass(frozen=True)
class NewTask:
    """The answer of a call that became a task."""

    wire: dict[str, Any]
    outcome: Outcome = Outcome.PENDING


def create(
    call: Call, tool: Declaration, arguments: Mapping[str, Any], job: Job, rounds: int
) -> NewTask:
    task = Task.objects.create(
        user=call.caller.user,
        client_id=call.caller.client_id,
        tool=tool.name,
        arguments=dict(arguments),
        job=job,
        rounds=rounds,
    )
    return NewTask({"resultType": "task", **_describe(task)})


def find(call: Call, task_id: str) -> Task:
    """Another user's or client's task gets the same error as one that does not exist."""
    own = Task.objects.filter(
        user=call.caller.user,
        client_id=call.caller.client_id,
        created_at__gt=timezone.now() - queue.TASK_LIFETIME,
    )
    task = own.filter(pk=task_id).first() if task_id.isalnum() else None
    if task is None or task.tool not in catalog().tools:
        raise CallError("There is no such task, or it has expired. Call the tool again.")
    return task


def get(call: Call, task_id: str) -> dict[str, Any]:
    task = find(call, task_id)
    tool = catalog().tools[task.tool]
    require_scope(call, tool)
    tool.operation.check_permissions(call, tool.operation.clean_arguments(task.arguments))
    if task.status == Task.Status.WORKING:
        job = queue.check(task.job_id, runner_for(call))
        if job.is_finished:
            _change_if_working(task, **_next_step(call, tool, task, job))
            task.refresh_from_db()
    return _describe(task)


def cancel(call: Call, task_id: str) -> None:
    """The job goes on: others may be waiting for it."""
    _change_if_working(find(call, task_id), status=Task.Status.CANCELLED)


def _next_step(call: Call, tool: Declaration, task: Task, job: Job) -> dict[str, Any]:
    try:
        answer = ask_again(call, tool, task.arguments, job)
        if isinstance(answer, Pending):
            return {"job": start_round(call, answer, task.rounds + 1), "rounds": task.rounds + 1}
    except CallError as error:
        answer = failure(error)
        if error.status == 500:
            crash = {"code": INTERNAL_ERROR, "message": answer.text}
            return {"status": Task.Status.FAILED, "outcome": crash}
    return {"status": Task.Status.COMPLETED, "outcome": tool_result(answer)}


def _change_if_working(task: Task, **changes: Any) -> None:
    working = Task.objects.filter(pk=task.pk, status=Task.Status.WORKING)
    working.update(updated_at=timezone.now(), **changes)


def _describe(task: Task) -> dict[str, Any]:
    described = {
        "taskId": task.pk,
        "status": str(task.status),
        "createdAt": task.created_at.isoformat(),
        "lastUpdatedAt": task.updated_at.isoformat(),
        "ttlMs": int(queue.TASK_LIFETIME.total_seconds() * 1000),
        "pollIntervalMs": POLL_MILLISECONDS,
    }
    match task.status:
        case Task.Status.WORKING:
            described["statusMessage"] = clean_text(state_of(task.job))
        case Task.Status.COMPLETED:
            described["result"] = task.outcome
        case Task.Status.FAILED:
            described["error"] = task.outcome
    return described
