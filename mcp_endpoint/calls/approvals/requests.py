"""The host's side of an approval: storing the request, and telling the model how it stands."""

import json
from dataclasses import asdict
from datetime import timedelta
from typing import Any
from urllib.parse import urljoin

from django.db.models import Q, QuerySet
from django.utils import timezone

from mcp_endpoint.calls import measures
from mcp_endpoint.calls.approvals import connections
from mcp_endpoint.calls.approvals.pause import current_pause
from mcp_endpoint.calls.approvals.rules import Reason, explain, strictest
from mcp_endpoint.calls.steps import Run, WriteSteps
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.sanitize import clean_text, shorten
from mcp_endpoint.core.settings import options
from mcp_endpoint.core.text import one_line
from mcp_endpoint.models import ApprovalDecision, ApprovalRequest, Approver, Outcome

# More would let one misled assistant bury the requests of others.
MAX_WAITING_PER_USER = 25
_NAME_BYTES = 255


def ask(code: str, steps: WriteSteps, run: Run, reasons: list[Reason]) -> ApprovalRequest:
    call, user = steps.call, steps.call.caller.user
    if ApprovalRequest.waiting().filter(user=user).count() >= MAX_WAITING_PER_USER:
        raise CallError(
            f"{MAX_WAITING_PER_USER} changes of this user are waiting for approval already, so "
            "this one was not added. They must be approved or declined first.",
            Outcome.LIMITED,
        )
    return ApprovalRequest.objects.create(
        code=code,
        user=user,
        username=user.get_username(),
        client_id=call.client_id,
        client_name=shorten(clean_text(call.client_name), _NAME_BYTES),
        host_name=shorten(clean_text(call.host_name), _NAME_BYTES),
        connection=connections.remember(call.caller),
        tool=steps.tool.name,
        called_as=call.target,
        arguments=json.dumps(steps.arguments),
        arguments_digest=steps.arguments_digest,
        preview=json.dumps(steps.shown(run.data)),
        promise_digest=run.promise_digest,
        measures=measures.to_stored(run.amounts),
        reasons=[asdict(reason) for reason in reasons],
        approver=strictest(reasons),
        expires_at=timezone.now() + timedelta(seconds=options().APPROVAL_SECONDS),
    )


def find(code: str, call: Call) -> ApprovalRequest:
    own = ApprovalRequest.objects.filter(user=call.caller.user, client_id=call.client_id)
    return own.select_related("decision").filter(code=code).latest("created_at")


def twins_of(asked: ApprovalRequest) -> QuerySet[ApprovalRequest]:
    """The same user's other recent requests for the very same change, waiting or applied."""
    return ApprovalRequest.objects.filter(
        Q(decision=None) | Q(decision__state=ApprovalDecision.State.APPLIED),
        user_id=asked.user_id,
        tool=asked.tool,
        arguments_digest=asked.arguments_digest,
        expires_at__gt=timezone.now(),
    ).exclude(pk=asked.pk)


def reasons_of(asked: ApprovalRequest) -> list[Reason]:
    return [Reason(**each) for each in asked.reasons]


def decision_of(asked: ApprovalRequest) -> ApprovalDecision | None:
    return getattr(asked, "decision", None)


def url_of(asked: ApprovalRequest, call: Call) -> str:
    if public := options().PUBLIC_URL:
        return urljoin(public, asked.get_absolute_url())
    if call.transport == "stdio":
        return asked.get_absolute_url()
    return call.caller.request.build_absolute_uri(asked.get_absolute_url())


def why(reasons: list[Reason], user: Any) -> str:
    """For the model: why the write waits, and for whom."""
    if strictest(reasons) == Approver.OTHER:
        who = "Somebody else who may approve changes must approve it."
    else:
        who = "The person can approve it themselves."
    return " ".join([*explain(reasons, user), who])


def waiting_heading(asked: ApprovalRequest, call: Call) -> str:
    paused = " All changes are paused for now." if current_pause() else ""
    return (
        f"NOT applied: it is waiting for approval. {why(reasons_of(asked), call.caller.user)}"
        f"{paused} Give the person this link: {url_of(asked, call)}\n"
        "Do not open it yourself, split the change or try another way. To learn the outcome, "
        f'repeat the call with the same arguments and confirmation="{asked.code}".'
    )


def refusal(asked: ApprovalRequest) -> CallError | None:
    """The error for a request that ended without being applied."""
    decision = decision_of(asked)
    if decision is None:
        if not asked.has_lapsed:
            return None
        return CallError(
            "Nobody approved this change in time, so the request lapsed and nothing was changed. "
            "If it is still wanted, call again without confirmation for a new preview.",
            Outcome.DECLINED,
        )
    reason = one_line(decision.reason)
    if decision.state == ApprovalDecision.State.DECLINED:
        given = f" Their reason: {reason}" if reason else ""
        message = f"{decision.username} declined this change, so nothing was changed.{given}"
        return CallError(message, Outcome.DECLINED)
    if decision.state == ApprovalDecision.State.FAILED:
        return CallError(f"This change could not be applied, so nothing was changed. {reason}")
    return None
