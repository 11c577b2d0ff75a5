"""A write is previewed, then applied exactly once by the preview's code."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone
from django.utils.crypto import get_random_string

from mcp_endpoint.audit import entries
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result, as_object, build
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.arguments import validate_arguments
from mcp_endpoint.dispatch.database import time_limited_transaction
from mcp_endpoint.models import Confirmation, Outcome
from mcp_endpoint.registry.access import require_scope
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.listing import CONFIRMATION, input_schema

# No 0, 1, I, L or O: people read codes out.
_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 10
_PREVIEW_AGAIN = "Nothing was changed. Call again without confirmation for a new preview."
_OUTDATED = "NOT applied: things changed after the last preview. This is a new one.\n"
_SPENT = {
    Confirmation.State.DECLINED: "The person declined this preview.",
    Confirmation.State.OUTDATED: "This preview went out of date and was replaced.",
}


@dataclass(frozen=True)
class Question:
    """A preview to put to the person. The code travels sealed, past the model."""

    code: str
    text: str


class Write:
    def __init__(self, call: Call, tool: Tool, given: Mapping[str, Any], *, ask: bool) -> None:
        require_scope(call, tool)
        self.call = call
        self.tool = tool
        self.ask = ask
        self.arguments = validate_arguments(given, input_schema(tool))
        self.code = str(self.arguments.pop(CONFIRMATION, "")).strip().upper()

    def preview(self) -> Result | Question:
        operation = self.tool.operation
        if self.tool.preview == "arguments":
            with time_limited_transaction(read_only=True):
                found = operation.validate(self.call, self.arguments).data
            return self._offer({**found, "arguments": self.arguments})
        # Refused callers are turned away before they take SQLite's write lock.
        operation.check_permissions(self.call, self.arguments)
        with transaction.atomic():
            with time_limited_transaction(read_only=False):
                data = as_object(operation.dispatch(self.call, self.arguments).data)
                if connection.vendor == "postgresql":
                    # Deferred constraints. SQLite could check them only by reading every table.
                    connection.check_constraints()
                transaction.set_rollback(True)
            return self._offer(data)

    def confirm(self, code: str) -> Result | Question:
        self.tool.operation.check_permissions(self.call, self.arguments)
        with transaction.atomic():
            confirmation = self._claim(code)
            if confirmation.state == Confirmation.State.APPLIED:
                self.call.outcome = Outcome.REPLAYED
                return self._applied(json.loads(confirmation.result), replayed=True)
            with time_limited_transaction(read_only=False):
                data = as_object(self.tool.operation.dispatch(self.call, self.arguments).data)
                kept = self._promise_of(data) == confirmation.promise_digest
                if not kept:
                    transaction.set_rollback(True)
            if not kept:
                confirmation.state = Confirmation.State.OUTDATED
                confirmation.save(update_fields=["state"])
                return self._offer(data, outdated=True)
            result = self._applied(data, replayed=False)
            confirmation.state = Confirmation.State.APPLIED
            confirmation.result = json.dumps(data)
            confirmation.expires_at = _in(options().REPLAY_SECONDS)
            confirmation.save(update_fields=["state", "result", "expires_at"])
            self.call.outcome = Outcome.APPLIED
            entries.entry_for(self.call, change=data).save()
        self.call.audited = True
        return result

    def decline(self, code: str) -> Result | Question:
        with transaction.atomic():
            confirmation = self._claim(code)
            if confirmation.state == Confirmation.State.OPEN:
                confirmation.state = Confirmation.State.DECLINED
                confirmation.save(update_fields=["state"])
        if confirmation.state == Confirmation.State.APPLIED:
            return self.confirm(code)
        raise CallError(
            "The person did not approve, so nothing was changed. Ask what they want instead.",
            Outcome.DECLINED,
        )

    def _claim(self, code: str) -> Confirmation:
        """Locks the preview, so that simultaneous confirmations take turns."""
        caller = self.call.caller
        found = Confirmation.objects.select_for_update().filter(
            code=code, user=caller.user, client_id=caller.client_id
        )
        if (confirmation := found.first()) is None:
            raise CallError(f"This user and client have no such confirmation. {_PREVIEW_AGAIN}")
        if (confirmation.tool, confirmation.arguments_digest) != self._binding():
            raise CallError(
                "This confirmation is for another tool or other arguments, so nothing was changed. "
                "Send exactly what was previewed, or leave out confirmation for a new preview."
            )
        if confirmation.expires_at < timezone.now():
            if confirmation.state == Confirmation.State.APPLIED:
                raise CallError("This change was applied long ago, and was not applied again.")
            raise CallError(f"This confirmation has expired. {_PREVIEW_AGAIN}")
        if confirmation.state in _SPENT:
            raise CallError(f"{_SPENT[Confirmation.State(confirmation.state)]} {_PREVIEW_AGAIN}")
        return confirmation

    def _offer(self, data: dict[str, Any], *, outdated: bool = False) -> Result | Question:
        code = get_random_string(_CODE_LENGTH, _CODE_ALPHABET)
        if self.ask:
            heading = f"{self.tool.title}: apply this change?"
        else:
            heading = (
                "Preview only: nothing has changed. Show it to the person. If they agree, repeat "
                f'the call with the same arguments and confirmation="{code}".'
            )
        computed = self.tool.preview == "rollback"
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
        tool, digest = self._binding()
        Confirmation.objects.create(
            code=code,
            user=self.call.caller.user,
            client_id=self.call.caller.client_id,
            tool=tool,
            arguments_digest=digest,
            promise_digest=self._promise_of(data),
            expires_at=_in(options().CONFIRMATION_SECONDS),
        )
        self.call.outcome = Outcome.PREVIEWED
        return Question(code, result.text) if self.ask else result

    def _applied(self, data: dict[str, Any], *, replayed: bool) -> Result:
        heading = "Applied earlier; this repeat changed nothing." if replayed else "Applied."
        envelope = {"status": "applied"} | ({"replayed": True} if replayed else {})
        tool = self.tool
        result = build(
            data, text=tool.text, outside=tool.outside, heading=heading, envelope=envelope
        )
        if result.fits:
            return result
        # The write stands, so this must not read as a failure.
        ids = {key: data[key] for key in tool.generated if key in data}
        heading += " The full result is too large to show."
        return build(ids, heading=heading, envelope={**envelope, "shortened": True})

    def _binding(self) -> tuple[str, str]:
        return self.tool.name, _digest(self.arguments)

    def _promise_of(self, data: dict[str, Any]) -> str:
        promise = self.tool.promise
        return _digest(promise(data)) if promise else ""


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _in(seconds: float) -> Any:
    return timezone.now() + timedelta(seconds=seconds)


def _without(data: Any, keys: Any) -> Any:
    """Ids from a rolled-back transaction mean nothing, and SQLite hands them out again."""
    if isinstance(data, list):
        return [_without(value, keys) for value in data]
    if isinstance(data, dict):
        return {key: _without(value, keys) for key, value in data.items() if key not in keys}
    return data
