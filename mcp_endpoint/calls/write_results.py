"""What the host is told of a write: its preview, that it waits, or that it was applied."""

import json
from dataclasses import dataclass, replace
from typing import Any

from mcp_endpoint.calls.approvals import requests
from mcp_endpoint.calls.approvals.rules import Reason
from mcp_endpoint.calls.steps import WriteSteps
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result, build
from mcp_endpoint.models import ApprovalRequest, Outcome
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.listing import CONFIRMATION

_OUTDATED = "NOT applied: things changed after the last preview. This is a new one.\n"
_SHORTENED = {"shortened": True}


@dataclass(frozen=True)
class Question:
    """For the host to put to the person: a preview to agree to, or a page to open."""

    #: The confirmation code. It travels sealed, and comes back with the answer.
    code: str
    text: str
    url: str = ""
    outcome: Outcome = Outcome.PREVIEWED


def preview(
    steps: WriteSteps,
    data: dict[str, Any],
    code: str,
    reasons: list[Reason],
    *,
    ask: bool,
    outdated: bool,
) -> Result | Question:
    envelope: dict[str, Any] = {"status": "preview", CONFIRMATION: code}
    if ask:
        heading = f"{steps.tool.title}: apply this change?"
    else:
        heading = (
            "Preview only: nothing has changed. Show it to the person. If they agree, repeat "
            f'the call with the same arguments and confirmation="{code}".'
        )
    if outdated:
        heading = _OUTDATED + heading
        envelope["outdated"] = True
    if reasons:
        why = requests.why(reasons, steps.call.caller.user)
        heading += f"\nIt needs approval, so confirming will only ask for that. {why}"
        envelope |= {"needs_approval": True, "approval_reason": why}
    result = _unapplied(steps, steps.shown(data), heading, envelope)
    if not result.fits:
        raise CallError(
            f"The preview takes {result.size} bytes, too many to show whole, so nothing was "
            "changed. Please split this change into smaller ones. If it cannot be split, the "
            "person must make it in the application itself.",
            Outcome.LIMITED,
        )
    return Question(code, result.text) if ask else replace(result, outcome=Outcome.PREVIEWED)


def waiting(steps: WriteSteps, asked: ApprovalRequest) -> Result:
    heading = requests.waiting_heading(asked, steps.call)
    envelope = {
        "status": "pending_approval",
        "approval_url": requests.url_of(asked, steps.call),
        "approval_reason": requests.why(requests.reasons_of(asked), steps.call.caller.user),
        CONFIRMATION: asked.code,
    }
    result = _unapplied(steps, json.loads(asked.preview), heading, envelope)
    if not result.fits:
        result = build({}, text=lambda _: "", heading=heading, envelope=envelope | _SHORTENED)
    return replace(result, outcome=Outcome.HELD)


def invitation(steps: WriteSteps, asked: ApprovalRequest) -> Question:
    why = requests.why(requests.reasons_of(asked), steps.call.caller.user)
    text = f"{steps.tool.title}: this change is waiting for approval. {why}"
    return Question(asked.code, text, requests.url_of(asked, steps.call), Outcome.HELD)


def applied(
    tool: Tool, data: dict[str, Any], *, replayed: bool = False, approved_by: str = ""
) -> Result:
    heading = "Applied earlier; this repeat changed nothing." if replayed else "Applied."
    envelope: dict[str, Any] = {"status": "applied"} | ({"replayed": True} if replayed else {})
    if approved_by:
        heading = f"Applied when {approved_by} approved it; this repeat changed nothing more."
        envelope["approved_by"] = approved_by
    result = build(data, text=tool.text, outside=tool.outside, heading=heading, envelope=envelope)
    if not result.fits:
        # The write was made, so this must not read as a failure.
        ids = {key: data[key] for key in tool.generated if key in data}
        heading += " The full result is too large to show."
        result = build(ids, heading=heading, envelope=envelope | _SHORTENED)
    return replace(result, outcome=Outcome.REPLAYED if replayed else Outcome.APPLIED)


def _unapplied(
    steps: WriteSteps, shown: dict[str, Any], heading: str, envelope: dict[str, Any]
) -> Result:
    text = steps.tool.text if steps.previews_result else None
    return build(shown, text=text, outside=steps.tool.outside, heading=heading, envelope=envelope)
