"""Decides whether a write must wait for approval, and says why."""

import zlib
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_endpoint.calls import measures
from mcp_endpoint.calls.steps import WriteSteps
from mcp_endpoint.models import ApprovalRule, Approver, MeasuredWrite
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.reviews import Amounts

DAY = timedelta(hours=24)
# Keeps our advisory locks apart from the project's own. The bytes spell "MCPw".
_LOCK_CLASS = 0x4D435077


@dataclass(frozen=True)
class Reason:
    """Why a write waits. It is stored, and worded for each reader in their language."""

    #: "connection", "always", "unknown", or the period whose limit was passed.
    kind: str
    approver: str
    measure: str = ""
    limit: str = ""

    def describe(self, reader: Any) -> str:
        if self.kind == "connection":
            return _("This connection makes a change only after each one is approved.")
        if self.kind == "always":
            return _("A rule asks for approval of every change of this kind.")
        measure = measures.measure_named(self.measure)
        if self.kind == "unknown":
            text = _("%(measure)s: unknown, which counts as over any limit.")
        elif not measure.is_shown_to(reader):
            text = _("%(measure)s: over the limit.")
        elif self.kind == ApprovalRule.Period.DAY:
            text = _("%(measure)s: over the limit of %(limit)s in 24 hours, with earlier changes.")
        else:
            text = _("%(measure)s: over the limit of %(limit)s for one change.")
        return text % {"measure": measure.label, "limit": measure.format(Decimal(self.limit or 0))}


def strictest(reasons: list[Reason]) -> Approver:
    needs_other = any(reason.approver == Approver.OTHER for reason in reasons)
    return Approver.OTHER if needs_other else Approver.SELF


def explain(reasons: list[Reason], reader: Any) -> list[str]:
    return list(dict.fromkeys(reason.describe(reader) for reason in reasons))


class Rules:
    """The rules that apply to one write, by its tool and its user."""

    def __init__(self, steps: WriteSteps) -> None:
        self._caller = steps.call.caller
        self._tool = steps.tool.name
        # A rule for `write_api` also binds a discovered operation that is listed as a tool.
        is_declared = self._tool in registry.tools
        self._called_as = steps.call.target if is_declared else "write_api"

    @cached_property
    def _rules(self) -> list[ApprovalRule]:
        rules = list(ApprovalRule.objects.filter(tool__in=["", self._tool, self._called_as]))
        groups: set[int | None] = {None}
        if any(rule.group_id for rule in rules) and hasattr(self._caller.user, "groups"):
            groups.update(self._caller.user.groups.values_list("pk", flat=True))
        return [rule for rule in rules if rule.group_id in groups]

    def lock_user(self) -> None:
        """Make this user's writes take turns until the commit, so that each sees the day's sum."""
        if not any(rule.period == ApprovalRule.Period.DAY for rule in self._rules):
            return
        user = self._caller.user
        if connection.vendor == "postgresql":
            # Not the user's row: locking it takes the right to edit users.
            key = zlib.crc32(str(user.pk).encode()) >> 1
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [_LOCK_CLASS, key])
        elif connection.features.has_select_for_update:
            users = user._meta.base_manager.select_for_update()
            list(users.filter(pk=user.pk).values_list("pk"))
        # SQLite has one writer at a time already.

    def judge(self, amounts: Amounts) -> list[Reason]:
        """Every reason why a write of these amounts must wait. None means that it may go ahead."""
        reasons = [reason for rule in self._rules if (reason := self._match(rule, amounts))]
        if getattr(self._caller.token, "approve_each", False):
            reasons.append(Reason("connection", Approver.SELF))
        return reasons

    def count(self, amounts: Amounts, *, self_approved: bool = False) -> None:
        """Add an applied write to the day's sums. Also with no rule, since one may come later."""
        MeasuredWrite.objects.create(
            user_id=self._caller.user.pk,
            tool=self._tool,
            called_as=self._called_as,
            measures=measures.to_stored(amounts),
            self_approved=self_approved,
        )

    def _match(self, rule: ApprovalRule, amounts: Amounts) -> Reason | None:
        if not rule.measure:
            return Reason("always", rule.approver)
        amount, limit = amounts.get(rule.measure, Decimal(0)), rule.limit or Decimal(0)
        if amount is None:
            return Reason("unknown", rule.approver, rule.measure)
        if amount and rule.period == ApprovalRule.Period.DAY:
            amount += self._used_today(rule)
        if amount > limit:
            return Reason(rule.period, rule.approver, rule.measure, str(limit))
        return None

    def _used_today(self, rule: ApprovalRule) -> Decimal:
        """The sum of the writes that did not have the approval which this rule asks for."""
        counted = (
            measures.from_stored(write.measures).get(rule.measure)
            for write in self._todays_writes
            if rule.tool in ("", write.tool, write.called_as)
            and (rule.approver == Approver.OTHER or not write.self_approved)
        )
        return sum(filter(None, counted), Decimal(0))

    @cached_property
    def _todays_writes(self) -> list[MeasuredWrite]:
        since = timezone.now() - DAY
        return list(MeasuredWrite.objects.filter(user_id=self._caller.user.pk, at__gt=since))
