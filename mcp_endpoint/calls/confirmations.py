"""The stored codes that tie a confirming call to its preview."""

import json
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.crypto import get_random_string

from mcp_endpoint.calls.steps import Run, WriteSteps
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Confirmation

# No 0, 1, I, L or O: people read codes out.
_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 10
_PREVIEW_AGAIN = "Nothing was changed. Call again without confirmation for a new preview."
_SPENT = {
    Confirmation.State.DECLINED: "The person declined this preview.",
    Confirmation.State.OUTDATED: "This preview went out of date and was replaced.",
}


def new_code() -> str:
    return get_random_string(_CODE_LENGTH, _CODE_ALPHABET)


def store(code: str, steps: WriteSteps, run: Run) -> None:
    Confirmation.objects.create(
        code=code,
        user=steps.call.caller.user,
        client_id=steps.call.client_id,
        tool=steps.tool.name,
        arguments_digest=steps.arguments_digest,
        promise_digest=run.promise_digest,
        expires_at=_after(options().CONFIRMATION_SECONDS),
    )


def claim(code: str, steps: WriteSteps) -> Confirmation:
    """Find and lock the code's row, so that simultaneous confirmations take turns."""
    found = Confirmation.objects.select_for_update().filter(
        code=code, user=steps.call.caller.user, client_id=steps.call.client_id
    )
    if (confirmation := found.first()) is None:
        raise CallError(f"This user and client have no such confirmation. {_PREVIEW_AGAIN}")
    if (
        confirmation.tool != steps.tool.name
        or confirmation.arguments_digest != steps.arguments_digest
    ):
        raise CallError(
            "This confirmation is for another tool or other arguments, so nothing was changed. "
            "Send exactly what was previewed, or leave out confirmation for a new preview."
        )
    if confirmation.expires_at < timezone.now():
        if confirmation.state == Confirmation.State.APPLIED:
            raise CallError("This change was applied long ago, and was not applied again.")
        if confirmation.state == Confirmation.State.HELD:
            raise CallError("This request ended long ago. Look at the data before asking again.")
        raise CallError(f"This confirmation has expired. {_PREVIEW_AGAIN}")
    if confirmation.state in _SPENT:
        raise CallError(f"{_SPENT[Confirmation.State(confirmation.state)]} {_PREVIEW_AGAIN}")
    return confirmation


def spend(confirmation: Confirmation, state: Confirmation.State) -> None:
    confirmation.state = state
    confirmation.save(update_fields=["state"])


def mark_held(confirmation: Confirmation, *, until: datetime) -> None:
    """From here on the code only tells how its approval request stands."""
    confirmation.state = Confirmation.State.HELD
    confirmation.expires_at = until + timedelta(seconds=options().REPLAY_SECONDS)
    confirmation.save(update_fields=["state", "expires_at"])


def mark_applied(confirmation: Confirmation, data: dict[str, Any]) -> None:
    """Keep the result, to answer a repeat of the call with."""
    confirmation.state = Confirmation.State.APPLIED
    confirmation.result = json.dumps(data)
    confirmation.expires_at = _after(options().REPLAY_SECONDS)
    confirmation.save(update_fields=["state", "result", "expires_at"])


def _after(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)
