"""The pages of the stock forms."""

from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from inventory import ledger
from inventory.admin.base.writing import LedgerView, add_ledger_error, success_result
from inventory.admin.stock.actions import STOCK_ACTIONS, StockAction
from inventory.admin.stock.forms import DetailsForm, LineFormSet
from inventory.admin.stock.prefill import Prefill, describe_shortfall
from inventory.admin.widgets.display import admin_url
from inventory.admin.widgets.pickers import Picker
from inventory.ledger.storage.once import run_once
from inventory.models import Change, lookup_key


class StockFormView(LedgerView):
    """A form of several lines. Subclasses say what saving them does."""

    template_name = "admin/inventory/stock_form.html"
    form_class = DetailsForm
    stock_action: StockAction = STOCK_ACTIONS["receive"]

    @property
    def permission(self) -> str:  # type: ignore[override]
        return self.stock_action.permission

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not self.stock_action.is_open_to(request.user):
            raise PermissionDenied
        return super().dispatch(request, *args, **kwargs)

    @cached_property
    def prefill(self) -> Prefill:
        return Prefill(self.request, self.stock_action)

    @cached_property
    def lines(self) -> Any:
        posted = self.request.method == "POST"
        given: Any = {"data": self.request.POST} if posted else {"initial": self.prefill.lines()}
        form_kwargs = {"stock_action": self.stock_action, "scope": self.scope}
        return LineFormSet(prefix="lines", form_kwargs=form_kwargs, **given)

    def get_initial(self) -> dict[str, Any]:
        return self.prefill.details() if self.request.method == "GET" else {}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"stock_action": self.stock_action}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        if not all([form.is_valid(), self.lines.is_valid()]):
            return self.form_invalid(form)
        return self.form_valid(form)

    def save_lines(self, form: DetailsForm) -> dict[str, Any]:
        """Call the ledger, and return a `success_result`."""
        raise NotImplementedError

    def write(self, form: DetailsForm) -> dict[str, Any]:
        result = self.save_lines(form)
        result["warnings"] += self._unused_location_warnings(form.cleaned_data["scanned_location"])
        if codes := form.cleaned_data["refused_scans"]:
            message = _(
                "These scans were refused: %(codes)s. Check that no line is missing or wrong."
            )
            result["warnings"].append(message % {"codes": codes})
        # If the answer to a submission is lost, its lines stay on the page and may be added to.
        token = f"form:{form.cleaned_data['token']}"
        earlier, sent_before = run_once(token, self.request.user, lambda: result["message"])
        if sent_before:
            message = _(
                "This form was already sent: %(earlier)s All its lines would be booked again."
            )
            result["warnings"].append(message % {"earlier": earlier})
        return result

    def _unused_location_warnings(self, code: str) -> list[str]:
        """Someone who scans each shelf after its item would book items to the shelf before."""
        used = {
            lookup_key(line.cleaned_data.get(name, ""))
            for line in self.lines.filled()
            for name in ("location", "to_location")
        }
        if not code or lookup_key(code) in used:
            return []
        message = _(
            "You scanned %(location)s last, but no line has it. A location applies to the items"
            " that are scanned after it, so check the location of each line."
        )
        return [message % {"location": code}]

    def add_problem(self, form: forms.Form, problem: ledger.Problem) -> None:
        lines = self.lines.filled()
        at_a_line = problem.line is not None and problem.line < len(lines)
        add_ledger_error(lines[problem.line] if at_a_line else form, problem)

    def form_saved(self, url: str) -> HttpResponse:
        # The page's script would use up the messages if it followed a redirect.
        if self.request.headers.get("X-Requested-With") == "fetch":
            return JsonResponse({"url": url})
        return super().form_saved(url)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        self.lines.load_labels()
        if kind := self.stock_action.hold_kind:
            picker = Picker(f"{kind}_order")
            kwargs["order_picker"] = picker.render("", self.prefill.order, {"id": "order"})
        context = super().get_context_data(
            title=self.stock_action.label,
            stock_action=self.stock_action,
            lines=self.lines,
            **kwargs,
        )
        return context | {"media": context["form"].media + self.lines.media}


class NewHoldsView(StockFormView):
    """Reserve and Expect."""

    def save_lines(self, form: DetailsForm) -> dict[str, Any]:
        lines = [ledger.HoldLine(**line.values()) for line in self.lines.filled()]
        details = form.values("reference", "party", "due_on", "backorder")
        held = ledger.hold(self.stock_action.name, lines, self.actor, **details)
        count = len(held.holds)
        message = ngettext("Recorded %(count)d hold.", "Recorded %(count)d holds.", count)
        url = reverse("admin:inventory_hold_changelist")
        notes = map(describe_shortfall, held.short)
        return success_result(url, message % {"count": count}, held.warnings, notes)


class StockChangeView(StockFormView):
    """The forms that record a stock change, and so have a preview."""

    applied: ledger.Applied

    def ledger_lines(self, form: DetailsForm) -> list[ledger.Line]:
        shared = {"action": self.stock_action.name} | form.values("min_days_left", "change_id")
        return [ledger.Line(**shared | line.values()) for line in self.lines.filled()]

    def save_lines(self, form: DetailsForm) -> dict[str, Any]:
        when = form.values("occurred_on", "counted_at")
        # Checked first, or a bad time would be reported at every line.
        ledger.check_date(**when)
        details = form.values("reference", "party", "reason") | when
        self.applied = applied = ledger.apply(self.ledger_lines(form), self.actor, **details)
        message = _("Recorded as change %(change)s.") % {"change": applied.change}
        url = admin_url(Change, applied.change.pk)
        return success_result(url, message, applied.warnings, self.notes())

    def notes(self) -> list[str]:
        return [*self.applied.notes, *map(describe_shortfall, self.applied.short)]

    def form_valid(self, form: DetailsForm) -> HttpResponse:
        if "_preview" not in self.request.POST:
            return super().form_valid(form)
        try:
            with transaction.atomic():
                warnings = self.write(form)["warnings"]
                transaction.set_rollback(True)
        except ledger.LedgerError as error:
            return self.form_refused(form, error)
        return self.form_warned(form, warnings)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if "warnings" in kwargs:
            kwargs |= {"preview": self.applied, "notes": self.notes()}
            kwargs["with_values"] = self.scope.sees_cost
        return super().get_context_data(**kwargs)
