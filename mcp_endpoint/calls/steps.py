"""The steps of one write: check that it is allowed, preview it, execute it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.results import as_object
from mcp_endpoint.dispatch.database import time_limited_transaction
from mcp_endpoint.registry.declarations import Tool


@dataclass(frozen=True)
class WriteSteps:
    """A write tool with its validated arguments. Each step raises CallError if the view refuses."""

    call: Call
    tool: Tool
    arguments: dict[str, Any]

    @property
    def previews_result(self) -> bool:
        """Whether a preview runs the view, and so shows the real result."""
        return self.tool.preview == "rollback"

    def check(self) -> None:
        """Needs no transaction, so a refused caller never takes SQLite's write lock."""
        self.tool.operation.check_permissions(self.call, self.arguments)

    def preview(self) -> dict[str, Any]:
        """What the write would do. Nothing is changed."""
        if not self.previews_result:
            with time_limited_transaction(read_only=True):
                found = self.tool.operation.validate(self.call, self.arguments).data
            return {**found, "arguments": self.arguments}
        with time_limited_transaction(read_only=False):
            data = self.execute()
            if connection.vendor == "postgresql":
                # Deferred constraints. SQLite could check them only by reading every table.
                connection.check_constraints()
            transaction.set_rollback(True)
        return data

    def execute(self) -> dict[str, Any]:
        """Run the view. Call it inside `time_limited_transaction`, which decides what is kept."""
        return as_object(self.tool.operation.dispatch(self.call, self.arguments).data)

    @property
    def arguments_digest(self) -> str:
        return _digest(self.arguments)

    def promise_digest(self, data: dict[str, Any]) -> str:
        """Two results with the same digest agree in all that the tool's preview promises."""
        return _digest(self.tool.promise(data)) if self.tool.promise else ""


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
