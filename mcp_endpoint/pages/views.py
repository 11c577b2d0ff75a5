from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from mcp_endpoint.calls.approvals import decisions, inbox, pause, requests, reviews, rules
from mcp_endpoint.core.errors import from_exception
from mcp_endpoint.models import ApprovalDecision, ApprovalRequest
from mcp_endpoint.pages.base import ApprovalPage

MAX_REASON_LENGTH = 500


class InboxView(ApprovalPage):
    def get(self, request: HttpRequest) -> HttpResponseBase:
        context = {
            "waiting": inbox.waiting_for(self.user),
            "ended": inbox.ended_for(self.user),
            "pause": pause.current_pause(),
            "may_pause": self.user.has_perm(pause.PAUSE),
        }
        return self.render("inbox", context)


class PauseView(ApprovalPage):
    def get(self, request: HttpRequest) -> HttpResponseBase:
        return redirect("mcp_approvals:inbox")

    def post(self, request: HttpRequest) -> HttpResponseBase:
        if not self.user.has_perm(pause.PAUSE):
            raise PermissionDenied(_("You may not pause or resume assistants' changes."))
        (pause.resume if "resume" in request.POST else pause.pause)(self.user.get_username())
        back = request.POST.get("next", "")
        is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
        return redirect(back if is_ours else "mcp_approvals:inbox")


class RequestView(ApprovalPage):
    def get(self, request: HttpRequest, request_id: str) -> HttpResponseBase:
        if (asked := self._find(request_id)) is None:
            return self._unavailable()
        return self._page(asked)

    def post(self, request: HttpRequest, request_id: str) -> HttpResponseBase:
        if (asked := self._find(request_id)) is None:
            return self._unavailable()
        if "decline" in request.POST:
            reason = " ".join(request.POST.get("reason", "")[:MAX_REASON_LENGTH].split())
            decisions.decline(asked.pk, self.user, reason)
        elif "approve" in request.POST:
            seen = request.POST.get("seen") or decisions.version_of(asked)
            try:
                decisions.approve(asked.pk, self.user, seen)
            except decisions.NotApplied as refusal:
                return self._page_again(request_id, str(refusal), refusal.status)
            except Exception as exception:
                failed = _("Not applied. It is still waiting, so you can try again.")
                detail = from_exception(exception).message
                return self._page_again(request_id, f"{failed} {detail}", 503)
        return redirect(asked)

    def _find(self, request_id: str) -> ApprovalRequest | None:
        """A request that this user may not see looks like one that does not exist."""
        entry = inbox.review_for(request_id, self.user)
        return entry.request if entry else None

    def _unavailable(self) -> HttpResponseBase:
        message = _(
            "There is no such request, or it is not yours to see. Only the person who asked, and "
            "approvers who may see all that it changes, can open it."
        )
        return self.render("unavailable", {"message": message}, 404)

    def _page_again(self, request_id: str, problem: str, status: int) -> HttpResponseBase:
        asked = self._find(request_id)
        return self._page(asked, problem, status) if asked else self._unavailable()

    def _page(self, asked: ApprovalRequest, problem: str = "", status: int = 200) -> Any:
        decision = requests.decision_of(asked)
        context: dict[str, Any] = {
            "asked": asked,
            "decision": decision,
            "review": reviews.stored_review(asked, self.user),
            "reasons": rules.explain(requests.reasons_of(asked), self.user),
            "is_own": reviews.is_own(asked, self.user),
            "problem": problem,
        }
        if decision and decision.state == ApprovalDecision.State.FAILED:
            context["obstacle"] = decision.reason
        if decision is None and not asked.has_lapsed:
            try:
                context |= self._open_request(asked)
            except PermissionDenied:
                return self._unavailable()
        if (obstacle := context.get("obstacle", "")) in decisions.OWN_REASONS:
            context["why_not"] = [_(obstacle)]
        elif obstacle and not context["review"].hides_errors:
            context["why_not"] = reviews.marked(obstacle, asked)
        context["warnings"] = [reviews.marked(each, asked) for each in context["review"].warnings]
        return self.render("request", context, status)

    def _open_request(self, asked: ApprovalRequest) -> dict[str, Any]:
        """The form, and the figures as they are at this moment."""
        context: dict[str, Any] = {
            "is_open": True,
            "may_approve": reviews.may_approve(asked, self.user),
            "pause": pause.current_pause(),
            "twins": requests.twins_of(asked).count(),
            "version": decisions.version_of(asked),
            "max_reason_length": MAX_REASON_LENGTH,
        }
        try:
            now = decisions.preview_again(asked)
        except Exception as exception:
            return {**context, "obstacle": from_exception(exception).message}
        context["review"] = reviews.review(asked, self.user, now.result, now.amounts)
        if now.version != context["version"]:
            context["new_version"] = now.version
        return context
