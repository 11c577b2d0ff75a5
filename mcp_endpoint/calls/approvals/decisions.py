"""The person's side of an approval: previewing a request again, approving it, declining it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from mcp_endpoint.audit import entries
from mcp_endpoint.calls import measures
from mcp_endpoint.calls.approvals import connections, reviews
from mcp_endpoint.calls.approvals.pause import current_pause
from mcp_endpoint.calls.approvals.requests import decision_of
from mcp_endpoint.calls.approvals.rules import Reason, Rules, strictest
from mcp_endpoint.calls.steps import Run, WriteSteps
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.sanitize import clean_text
from mcp_endpoint.dispatch.database import time_limited_transaction, write_transaction
from mcp_endpoint.models import ApprovalDecision, ApprovalRequest, Approver, AuditEntry, Outcome
from mcp_endpoint.registry.catalog import find_tool
from mcp_endpoint.registry.reviews import Amounts

_NO_TOOL = gettext_noop("The tool that it used is not offered any more.")
_NO_SCOPE = gettext_noop("The connection that asked may not make changes any more.")
_NO_PERMISSION = gettext_noop("The person who asked may not make this change any more.")
#: Why a request cannot be applied, in our own words. They reveal nothing of the project's data.
OWN_REASONS = (connections.NO_USER, connections.NO_CONNECTION, _NO_TOOL, _NO_SCOPE, _NO_PERMISSION)


class NotApplied(Exception):
    """The request still waits. The message tells the approver why."""

    def __init__(self, message: str, status: int = 200) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Preview:
    result: dict[str, Any]
    amounts: Amounts
    version: str


def version_of(asked: ApprovalRequest) -> str:
    """Names the figures that a page showed. Its form sends this back with the approval."""
    return _version(asked.promise_digest, asked.measures)


def _version_of_run(run: Run) -> str:
    return _version(run.promise_digest, measures.to_stored(run.amounts))


def _version(promise_digest: str, amounts: dict[str, str | None]) -> str:
    spelled = json.dumps([promise_digest, amounts], sort_keys=True)
    # An HMAC: with a plain hash, a viewer could find hidden amounts by hashing guesses.
    return salted_hmac("mcp_endpoint.approval", spelled, algorithm="sha256").hexdigest()


def _is_final(error: CallError) -> bool:
    """Whether trying again could not help, as it could after a time-out or a busy database."""
    return error.status < 500 and error.status != 429


def preview_again(asked: ApprovalRequest) -> Preview:
    """What approving would do now. Raises CallError if it would be refused."""
    steps = _resume(asked)
    run = steps.preview()
    return Preview(steps.shown(run.data), run.amounts, _version_of_run(run))


def approve(request_id: str, approver: Any, seen: str) -> None:
    """Apply the write as its requester, once. `seen` is the version that the approver was shown.

    Raises NotApplied, or a CallError that is not final, and then the request still waits.
    """
    with write_transaction():
        asked = _lock(request_id)
        if not _is_open(asked):
            return
        if not reviews.may_approve(asked, approver):
            raise NotApplied(_("Not applied: somebody else must approve this change."), 403)
        if current_pause():
            raise NotApplied(_("Not applied: all changes by assistants are paused."))
        try:
            obstacle = _apply(asked, approver, seen)
        except CallError as error:
            if not _is_final(error):
                raise
            _close(asked, approver, ApprovalDecision.State.FAILED, error.message)
            return
    if obstacle:
        raise NotApplied(obstacle)


def decline(request_id: str, user: Any, reason: str) -> None:
    with write_transaction():
        if _is_open(asked := _lock(request_id)):
            _close(asked, user, ApprovalDecision.State.DECLINED, reason)


def _lock(request_id: str) -> ApprovalRequest:
    return ApprovalRequest.objects.select_for_update().get(pk=request_id)


def _is_open(asked: ApprovalRequest) -> bool:
    return decision_of(asked) is None and not asked.has_lapsed


def _resume(asked: ApprovalRequest) -> WriteSteps:
    """The write, with the requester's connection, scope and permission checked again."""
    arguments = json.loads(asked.arguments)
    params = {"name": asked.called_as, "arguments": arguments}
    call = Call(connections.restore(asked), "tools/call", params)
    call.host_name = asked.host_name
    call.audit_as(asked.tool, arguments)
    tool = find_tool(asked.tool)
    if tool is None or not tool.operation.writes:
        raise CallError(_NO_TOOL)
    if not call.caller.has_scope(tool.scope):
        raise CallError(_NO_SCOPE, Outcome.REFUSED, status=403)
    steps = WriteSteps(call, tool, arguments)
    try:
        steps.check()
    except CallError as error:
        if error.outcome != Outcome.REFUSED:
            raise
        raise CallError(_NO_PERMISSION, Outcome.REFUSED, status=403) from error
    return steps


def _apply(asked: ApprovalRequest, approver: Any, seen: str) -> str:
    """Returns why it was not applied, or nothing if it was."""
    steps = _resume(asked)
    rules, is_own = Rules(steps), reviews.is_own(asked, approver)

    def needs_other(amounts: Amounts) -> bool:
        # The day's sum may have grown since the request, or a rule may have been added.
        return is_own and strictest(rules.judge(amounts)) == Approver.OTHER

    with time_limited_transaction(read_only=False):
        rules.lock_user()
        # A view that was not declared safe to roll back runs only when nothing can stop it.
        if not steps.previews_result and needs_other(measures.ONE_WRITE):
            return _pass_on(asked, rules.judge(measures.ONE_WRITE))
        run = steps.execute()
        has_changed = steps.previews_result and seen != _version_of_run(run)
        is_for_other = needs_other(run.amounts)
        if has_changed or is_for_other:
            transaction.set_rollback(True)
    _update(
        asked,
        preview=json.dumps(steps.shown(run.data)) if has_changed else asked.preview,
        promise_digest=run.promise_digest,
        measures=measures.to_stored(run.amounts),
    )
    if is_for_other:
        return _pass_on(asked, rules.judge(run.amounts))
    if has_changed:
        return _("Not applied: things have changed since you looked. This is the new preview.")
    steps.start_work(run)
    if is_own:
        rules.count(run.amounts, self_approved=True)
    _decide(asked, approver, ApprovalDecision.State.APPLIED, result=json.dumps(run.data))
    entries.record_applied(steps.call, run.data, f"Approved by {approver.get_username()}.")
    return ""


def _pass_on(asked: ApprovalRequest, reasons: list[Reason]) -> str:
    _update(asked, approver=Approver.OTHER, reasons=[asdict(reason) for reason in reasons])
    return _("Not applied: a rule asks for somebody else to approve this change.")


def _update(asked: ApprovalRequest, **fields: Any) -> None:
    ApprovalRequest.objects.filter(pk=asked.pk).update(**fields)


def _decide(asked: ApprovalRequest, user: Any, state: str, **fields: str) -> None:
    ApprovalDecision.objects.create(
        request=asked, state=state, user=user, username=user.get_username(), **fields
    )
    # A password among the arguments is kept only while the write may still be applied.
    _update(asked, arguments=json.dumps(redact(json.loads(asked.arguments))))


def _close(asked: ApprovalRequest, user: Any, state: ApprovalDecision.State, reason: str) -> None:
    """End a request without applying it, and say so in the audit log."""
    reason = clean_text(reason)
    _decide(asked, user, state, reason=reason)
    declined = state == ApprovalDecision.State.DECLINED
    AuditEntry.objects.create(
        at=timezone.now(),
        user_id=asked.user_id,
        username=asked.username,
        client_id=asked.client_id,
        client_name=asked.client_name,
        host_name=asked.host_name,
        transport=asked.connection["transport"],
        method="tools/call",
        name=asked.tool,
        arguments=entries.stored_arguments(json.loads(asked.arguments)),
        outcome=Outcome.DECLINED if declined else Outcome.REFUSED,
        message=f"{'Declined' if declined else 'Approved'} by {user.get_username()}. {reason}",
        duration_ms=0,
    )
