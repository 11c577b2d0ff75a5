"""The steps of one write: check that it is allowed, preview it, execute it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction

from mcp_endpoint.calls.measures import ONE_WRITE, measure
from mcp_endpoint.calls.rounds import runner_for
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.results import as_object
from mcp_endpoint.dispatch.database import time_limited_transaction
from mcp_endpoint.jobs import Pending, Work, queue
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.reviews import Amounts


@dataclass(frozen=True)
class Run:
    """What a write did, or would do."""

    data: dict[str, Any]
    amounts: Amounts
    #: Two runs with the same digest agree in all that the tool's preview promises.
    promise_digest: str = ""
    #: The job that the view asked for by returning `Pending`.
    work: Work | None = None


@dataclass(frozen=True)
class WriteSteps:
    """A write tool with its validated arguments. Each step raises CallError if the view refuses."""

    call: Call
    tool: Tool
    arguments: dict[str, Any]

    @property
    def previews_result(self) -> bool:
        """Whether a preview runs the view, and so shows the real result."""
        needs_result = self.tool.promise or self.tool.measures
        if self.tool.operation.has_files(self.arguments) and not needs_result:
            return False  # A rollback would leave the uploaded file in storage.
        return self.tool.preview == "rollback"

    def check(self) -> None:
        """Needs no transaction, so a refused caller never takes SQLite's write lock."""
        self.tool.operation.check_permissions(self.call, self.arguments)

    def preview(self) -> Run:
        """What the write would do. Nothing is changed."""
        if not self.previews_result:
            return Run(self.tool.operation.preview_arguments(self.call, self.arguments), ONE_WRITE)
        with time_limited_transaction(read_only=False):
            run = self.execute()
            if connection.vendor == "postgresql":
                # Deferred constraints. SQLite could check them only by reading every table.
                connection.check_constraints()
            transaction.set_rollback(True)
        return run

    def execute(self) -> Run:
        """Run the view. Call it inside `time_limited_transaction`, which decides what is kept."""
        tool = self.tool
        reply = tool.operation.dispatch(self.call, self.arguments)
        data, work = as_object(reply.data), None
        if isinstance(reply.response, Pending):
            work = reply.response.work
            data = {"detail": f"{work.function.description}: this goes on in the background."}
        promise_digest = _digest(tool.promise(data)) if tool.promise else ""
        return Run(data, measure(tool, data), promise_digest, work)

    def start_work(self, run: Run) -> None:
        """Queue the run's job, if it has one. Call it once the write is sure to be kept."""
        if run.work:
            queue.start(run.work, runner_for(self.call))

    def shown(self, data: dict[str, Any]) -> dict[str, Any]:
        """A result that was not applied, as the model and the approver get it."""
        return _without(data, self.tool.generated) if self.previews_result else redact(data)

    @property
    def arguments_digest(self) -> str:
        return _digest(self.arguments)


def _without(data: Any, keys: Any) -> Any:
    """Ids from a rolled-back transaction mean nothing, and SQLite hands them out again."""
    if isinstance(data, list):
        return [_without(value, keys) for value in data]
    if isinstance(data, dict):
        return {key: _without(value, keys) for key, value in data.items() if key not in keys}
    return data


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
