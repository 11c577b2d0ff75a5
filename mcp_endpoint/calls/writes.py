"""A write is previewed, then applied exactly once by the preview's code."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from mcp_endpoint.audit import entries
from mcp_endpoint.calls import confirmations
from mcp_endpoint.calls.steps import WriteSteps
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result, build
from mcp_endpoint.dispatch.arguments import validate_arguments
from mcp_endpoint.dispatch.database import time_limited_transaction
from mcp_endpoint.models import Confirmation, Outcome
from mcp_endpoint.registry.access import require_scope
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.listing import CONFIRMATION, input_schema

_OUTDATED = "NOT applied: things changed after the last preview. This is a new one.\n"

#: Each runs before a write is previewed or executed, and raises CallError to refuse it.
POLICIES: Sequence[Callable[[WriteSteps], None]] = ()


@dataclass(frozen=True)
class Question:
    """A preview for the host to put to the person. The model never sees its code."""

    code: str
    text: str
    outcome: Outcome = Outcome.PREVIEWED


class Write:
    def __init__(self, call: Call, tool: Tool, given: Mapping[str, Any], *, ask: bool) -> None:
        require_scope(call, tool)
        arguments = validate_arguments(given, input_schema(tool))
        self.code = str(arguments.pop(CONFIRMATION, "")).strip().upper()
        self.steps = WriteSteps(call, tool, arguments)
        self.call = call
        self.tool = tool
        self.ask = ask

    def preview(self) -> Result | Question:
        if self.steps.previews_result:
            self.steps.check()
        # One transaction for the trial run and its code, so that SQLite is locked only once.
        with transaction.atomic() if self.steps.previews_result else nullcontext():
            self._apply_policies()
            return self._offer(self.steps.preview())

    def confirm(self, code: str) -> Result | Question:
        self.steps.check()
        with transaction.atomic():
            confirmation = confirmations.claim(code, self.steps)
            if confirmation.state == Confirmation.State.APPLIED:
                return self._applied(json.loads(confirmation.result), replayed=True)
            self._apply_policies()
            with time_limited_transaction(read_only=False):
                data = self.steps.execute()
                outdated = self.steps.promise_digest(data) != confirmation.promise_digest
                if outdated:
                    transaction.set_rollback(True)
            if outdated:
                confirmations.spend(confirmation, Confirmation.State.OUTDATED)
                return self._offer(data, outdated=True)
            result = self._applied(data, replayed=False)
            confirmations.mark_applied(confirmation, data)
            entries.record_applied(self.call, data)
        self.call.needs_audit = False
        return result

    def decline(self, code: str) -> Result | Question:
        with transaction.atomic():
            confirmation = confirmations.claim(code, self.steps)
            if confirmation.state == Confirmation.State.OPEN:
                confirmations.spend(confirmation, Confirmation.State.DECLINED)
        if confirmation.state == Confirmation.State.APPLIED:
            return self.confirm(code)
        raise CallError(
            "The person did not approve, so nothing was changed. Ask what they want instead.",
            Outcome.DECLINED,
        )

    def _apply_policies(self) -> None:
        for policy in POLICIES:
            policy(self.steps)

    def _offer(self, data: dict[str, Any], *, outdated: bool = False) -> Result | Question:
        code = confirmations.new_code()
        if self.ask:
            heading = f"{self.tool.title}: apply this change?"
        else:
            heading = (
                "Preview only: nothing has changed. Show it to the person. If they agree, repeat "
                f'the call with the same arguments and confirmation="{code}".'
            )
        computed = self.steps.previews_result
        result = build(
            _without(data, self.tool.generated) if computed else data,
            text=self.tool.text if computed else None,
            outside=self.tool.outside,
            heading=_OUTDATED + heading if outdated else heading,
            envelope={"status": "preview", CONFIRMATION: code}
            | ({"outdated": True} if outdated else {}),
        )
        if not result.fits:
            raise CallError(
                f"The preview takes {result.size} bytes, too many to show whole, so nothing was "
                "changed. Please split this change into smaller ones. If it cannot be split, the "
                "person must make it in the application itself.",
                Outcome.LIMITED,
            )
        confirmations.store(code, self.steps, data)
        if self.ask:
            return Question(code, result.text)
        return replace(result, outcome=Outcome.PREVIEWED)

    def _applied(self, data: dict[str, Any], *, replayed: bool) -> Result:
        heading = "Applied earlier; this repeat changed nothing." if replayed else "Applied."
        envelope = {"status": "applied"} | ({"replayed": True} if replayed else {})
        tool = self.tool
        result = build(
            data, text=tool.text, outside=tool.outside, heading=heading, envelope=envelope
        )
        if not result.fits:
            # The write was made, so this must not read as a failure.
            ids = {key: data[key] for key in tool.generated if key in data}
            heading += " The full result is too large to show."
            result = build(ids, heading=heading, envelope={**envelope, "shortened": True})
        return replace(result, outcome=Outcome.REPLAYED if replayed else Outcome.APPLIED)


def _without(data: Any, keys: Any) -> Any:
    """Ids from a rolled-back transaction mean nothing, and SQLite hands them out again."""
    if isinstance(data, list):
        return [_without(value, keys) for value in data]
    if isinstance(data, dict):
        return {key: _without(value, keys) for key, value in data.items() if key not in keys}
    return data
