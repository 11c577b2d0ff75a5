"""A write is previewed, then applied exactly once by the preview's code, unless a rule holds it."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from django.db import transaction

from mcp_endpoint.audit import entries
from mcp_endpoint.calls import confirmations, write_results
from mcp_endpoint.calls.approvals import requests
from mcp_endpoint.calls.approvals.pause import refuse_if_paused
from mcp_endpoint.calls.approvals.rules import Reason, Rules
from mcp_endpoint.calls.measures import ONE_WRITE
from mcp_endpoint.calls.steps import Run, WriteSteps
from mcp_endpoint.calls.write_results import Question
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result
from mcp_endpoint.dispatch.arguments import validate_arguments
from mcp_endpoint.dispatch.database import time_limited_transaction, write_transaction
from mcp_endpoint.models import Confirmation, Outcome
from mcp_endpoint.registry.access import require_scope
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.listing import CONFIRMATION, input_schema


class Write:
    """One call of a write tool. The pause and the rules stand between its steps.

    `ask` means that the host can put a form to the person, and `opens_links` a page.
    """

    def __init__(
        self,
        call: Call,
        tool: Tool,
        given: Mapping[str, Any],
        *,
        ask: bool,
        opens_links: bool = False,
    ) -> None:
        require_scope(call, tool)
        arguments = validate_arguments(given, input_schema(tool))
        self.code = str(arguments.pop(CONFIRMATION, "")).strip().upper()
        self.steps = WriteSteps(call, tool, arguments)
        self.rules = Rules(self.steps)
        self.call = call
        self.tool = tool
        self.ask = ask
        self.opens_links = opens_links

    def preview(self) -> Result | Question:
        if self.steps.previews_result:
            self.steps.check()
        refuse_if_paused()
        # One transaction for the trial run and its code, so that SQLite is locked only once.
        with write_transaction() if self.steps.previews_result else nullcontext():
            return self._offer(self.steps.preview())

    def confirm(self, code: str) -> Result | Question:
        self.steps.check()
        with write_transaction():
            confirmation = confirmations.claim(code, self.steps)
            if confirmation.state == Confirmation.State.APPLIED:
                data = json.loads(confirmation.result)
                return write_results.applied(self.tool, data, replayed=True)
            if confirmation.state == Confirmation.State.HELD:
                return self._outcome_of_request(code)
            refuse_if_paused()
            answer = self._apply_or_hold(confirmation)
        if answer.outcome == Outcome.APPLIED:
            self.call.needs_audit = False
        return answer

    def report(self, code: str) -> Result:
        """How the code's approval request stands. This never applies anything."""
        self.steps.check()
        with write_transaction():
            if confirmations.claim(code, self.steps).state != Confirmation.State.HELD:
                raise CallError("No approval was asked for, so nothing was changed.")
        return self._outcome_of_request(code)

    def decline(self, code: str) -> Result | Question:
        with write_transaction():
            confirmation = confirmations.claim(code, self.steps)
            if confirmation.state == Confirmation.State.OPEN:
                confirmations.spend(confirmation, Confirmation.State.DECLINED)
        if confirmation.state != Confirmation.State.DECLINED:
            return self.confirm(code)
        raise CallError(
            "The person did not approve, so nothing was changed. Ask what they want instead.",
            Outcome.DECLINED,
        )

    def _apply_or_hold(self, confirmation: Confirmation) -> Result | Question:
        steps = self.steps
        with time_limited_transaction(read_only=False):
            self.rules.lock_user()
            # A view that was not declared safe to roll back runs only when nothing can stop it.
            if not steps.previews_result and (reasons := self.rules.judge(ONE_WRITE)):
                run = None
            else:
                run = steps.execute()
                reasons = self.rules.judge(run.amounts)
                if reasons or run.promise_digest != confirmation.promise_digest:
                    transaction.set_rollback(True)
        run = run or steps.preview()
        if run.promise_digest != confirmation.promise_digest:
            confirmations.spend(confirmation, Confirmation.State.OUTDATED)
            return self._offer(run, outdated=True)
        if reasons:
            return self._hold(confirmation, run, reasons)
        result = write_results.applied(self.tool, run.data)
        steps.start_work(run)
        confirmations.mark_applied(confirmation, run.data)
        self.rules.count(run.amounts)
        entries.record_applied(self.call, run.data)
        return result

    def _hold(self, held: Confirmation, run: Run, reasons: list[Reason]) -> Result | Question:
        asked = requests.ask(held.code, self.steps, run, reasons)
        confirmations.mark_held(held, until=asked.expires_at)
        if self.opens_links:
            return write_results.invitation(self.steps, asked)
        return write_results.waiting(self.steps, asked)

    def _outcome_of_request(self, code: str) -> Result:
        asked = requests.find(code, self.call)
        if error := requests.refusal(asked):
            raise error
        if decision := requests.decision_of(asked):
            data = json.loads(decision.result)
            return write_results.applied(
                self.tool, data, replayed=True, approved_by=decision.username
            )
        return write_results.waiting(self.steps, asked)

    def _offer(self, run: Run, *, outdated: bool = False) -> Result | Question:
        code, reasons = confirmations.new_code(), self.rules.judge(run.amounts)
        answer = write_results.preview(
            self.steps, run.data, code, reasons, ask=self.ask, outdated=outdated
        )
        confirmations.store(code, self.steps, run)
        return answer
