"""Receive, issue, discard, transfer, count, reserve and order: one form of several lines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext, pgettext_lazy

from inventory import ledger
from inventory.access import Scope
from inventory.admin.base.writing import (
    DayField,
    LedgerView,
    SubmitOnceForm,
    add_ledger_error,
    success_result,
)
from inventory.admin.stock.lines import MAX_LINES, BaseLineFormSet, LineFormSet
from inventory.admin.widgets.display import admin_url
from inventory.models import Balance, Change, Hold, Item, format_quantity
from inventory.summary.measures import suggested_quantity


@dataclass(frozen=True)
class StockAction:
    name: str
    label: Any
    help: Any
    columns: tuple[str, ...] = ()
    hold_kind: str = ""

    @property
    def makes_holds(self) -> bool:
        return self.name in ("reserve", "expect")

    @property
    def permission(self) -> str:
        return "inventory.add_hold" if self.makes_holds else "inventory.add_change"

    @property
    def url(self) -> str:
        return reverse(f"admin:inventory_{self.name}")


STOCK_ACTIONS = {
    stock_action.name: stock_action
    for stock_action in (
        StockAction(
            "receive",
            pgettext_lazy("task", "Receive"),
            _("With a pack size, the quantity counts packs. Choose the hold if this was on order."),
            ("pack_size", "location", "lot", "expires_on", "hold_id"),
            Hold.Kind.EXPECTED,
        ),
        StockAction(
            "issue",
            pgettext_lazy("task", "Issue"),
            _("Without a lot, the earliest expiry leaves first. Reserved stock needs its hold."),
            ("pack_size", "location", "lot", "hold_id"),
            Hold.Kind.RESERVED,
        ),
        StockAction(
            "transfer",
            pgettext_lazy("task", "Transfer"),
            _("Move stock between locations. Lots and expiry dates go with it."),
            ("location", "to_location", "lot"),
        ),
        StockAction(
            "count",
            pgettext_lazy("task", "Count"),
            _("Enter what is really there. A line without a quantity is left as it is."),
            ("location", "lot", "expires_on"),
        ),
        StockAction(
            "discard",
            pgettext_lazy("task", "Discard"),
            _("Write off what is broken or expired."),
            ("location", "lot"),
        ),
        StockAction(
            "reserve",
            pgettext_lazy("task", "Reserve"),
            _("Set stock aside for an order. It stays on hand, but is no longer available."),
        ),
        StockAction(
            "expect",
            pgettext_lazy("task", "Expect"),
            _("Record what you have ordered from a supplier. It counts as on order."),
        ),
    )
}


def stock_actions_for(user: Any) -> list[StockAction]:
    return [
        stock_action
        for stock_action in STOCK_ACTIONS.values()
        if user.has_perm(stock_action.permission)
    ]


def redirect_with_rows(request: HttpRequest, url: str, kind: str, rows: Any) -> HttpResponse | None:
    """Redirects an admin action to a form that has a line for each selected row."""
    ids = list(rows.values_list("pk", flat=True)[: MAX_LINES + 1])
    if len(ids) > MAX_LINES:
        messages.error(request, _("Use at most %(num)d lines in one form.") % {"num": MAX_LINES})
        return None
    return redirect(f"{url}?{urlencode({kind: ids}, doseq=True)}")


def stock_admin_actions(kind: str, *names: str) -> list[Any]:
    def action_for(stock_action: StockAction) -> Any:
        def action(_admin: Any, request: HttpRequest, rows: Any) -> HttpResponse | None:
            return redirect_with_rows(request, stock_action.url, kind, rows)

        action.__name__ = stock_action.name
        needs = "hold" if stock_action.makes_holds else "move"
        return admin.action(action, description=stock_action.label, permissions=[needs])

    return [action_for(STOCK_ACTIONS[name]) for name in names]


def query_ids(request: HttpRequest, name: str) -> list[int]:
    values = request.GET.getlist(name)[:MAX_LINES]
    return [int(value) for value in values if value.isdecimal() and len(value) < 19]


class ChangeForm(SubmitOnceForm):
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    reason = forms.CharField(label=_("Reason"), required=False, max_length=500)


class HoldForm(SubmitOnceForm):
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    due_on = DayField(label=_("Due date"), required=False)


class StockFormView(LedgerView):
    template_name = "admin/inventory/stock_form.html"
    stock_action: StockAction = STOCK_ACTIONS["receive"]

    @property
    def permission(self) -> str:  # type: ignore[override]
        return self.stock_action.permission

    @cached_property
    def holds(self) -> list[Hold]:
        holds = Hold.objects.filter(pk__in=query_ids(self.request, "hold"), status=Hold.Status.OPEN)
        return list(holds.select_related("item").order_by("id"))

    @cached_property
    def lines(self) -> BaseLineFormSet:
        posted = self.request.method == "POST"
        given: Any = {"data": self.request.POST} if posted else {"initial": self.initial_lines()}
        return cast(
            BaseLineFormSet,
            LineFormSet(prefix="lines", form_kwargs={"stock_action": self.stock_action}, **given),
        )

    def get_form_class(self) -> type[forms.Form]:
        return HoldForm if self.stock_action.makes_holds else ChangeForm

    def get_initial(self) -> dict[str, Any]:
        references = {hold.reference for hold in self.holds}
        return {"reference": references.pop()} if len(references) == 1 else {}

    def initial_lines(self) -> list[dict[str, Any]]:
        """The lines for the holds, balances, locations or items in the query string."""
        items = Item.objects.filter(pk__in=query_ids(self.request, "item")).order_by("sku_key")
        balances = Balance.objects.filter(pk__in=query_ids(self.request, "balance"))
        if places := query_ids(self.request, "location"):
            balances = Balance.objects.filter(location__in=places, quantity__gt=0)
        elif self.stock_action.name == "count":
            balances |= Balance.objects.filter(item__in=items, quantity__gt=0)
        # If an item has lots, a blank lot means "any lot", so stock without one gets NO_LOT.
        lots = Balance.objects.filter(item=OuterRef("item"), quantity__gt=0).exclude(lot="")
        stock = balances.select_related("item", "location").annotate(has_lots=Exists(lots))
        lines: list[dict[str, Any]] = [
            {
                "sku": row.item.sku,
                "location": row.location.code,
                "lot": row.lot or (ledger.NO_LOT if row.has_lots else ""),
            }
            for row in stock.order_by("location__code_key", "item__sku_key", "lot")[: MAX_LINES + 1]
        ]
        listed = {line["sku"] for line in lines}
        for item in Scope().items(items).annotate(suggested=suggested_quantity()):
            if self.stock_action.name == "expect" and item.needs_reorder:
                lines.append({"sku": item.sku, "quantity": format_quantity(item.suggested)})
            elif item.sku not in listed:
                lines.append({"sku": item.sku})
        lines += [
            {"sku": hold.item.sku, "quantity": format_quantity(hold.quantity), "hold_id": hold.pk}
            for hold in self.holds
        ]
        if len(lines) > MAX_LINES:
            note = _("Only the first %(num)d lines fit. Choose the rest from the list of balances.")
            messages.warning(self.request, note % {"num": MAX_LINES})
        return lines[:MAX_LINES]

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        if not all([form.is_valid(), self.lines.is_valid()]):
            return self.form_invalid(form)
        if "_preview" in request.POST and not self.stock_action.makes_holds:
            return self.preview(form)
        return self.form_valid(form)

    def preview(self, form: forms.Form) -> HttpResponse:
        try:
            with transaction.atomic():
                applied = self.apply(form)
                transaction.set_rollback(True)
        except ledger.LedgerError as error:
            return self.form_refused(form, error)
        return self.render_to_response(self.get_context_data(form=form, preview=applied))

    def apply(self, form: forms.Form) -> ledger.Applied:
        lines = [ledger.Line(self.stock_action.name, **values) for values in self.values()]
        about = {name: form.cleaned_data[name] for name in ("reason", "reference")}
        return ledger.apply(lines, self.actor, **about)

    def values(self) -> list[dict[str, Any]]:
        return [
            {name: value for name, value in line.cleaned_data.items() if value not in ("", None)}
            for line in self.lines.filled()
        ]

    def write(self, form: forms.Form) -> dict[str, Any]:
        if not self.stock_action.makes_holds:
            applied = self.apply(form)
            message = _("Recorded as change %(change)s.") % {"change": applied.change}
            return success_result(admin_url(Change, applied.change.pk), message, applied.warnings)
        lines = [ledger.HoldLine(**values) for values in self.values()]
        about = {name: form.cleaned_data[name] for name in ("reference", "due_on")}
        held = ledger.hold(self.stock_action.name, lines, self.actor, **about)
        count = len(held.holds)
        message = ngettext("Recorded %(count)d hold.", "Recorded %(count)d holds.", count)
        url = reverse("admin:inventory_hold_changelist")
        return success_result(url, message % {"count": count}, held.warnings)

    def add_problem(self, form: forms.Form, problem: ledger.Problem) -> None:
        add_ledger_error(
            form if problem.line is None else self.lines.filled()[problem.line], problem
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        self.lines.label_choices()
        return super().get_context_data(
            title=self.stock_action.label,
            stock_action=self.stock_action,
            lines=self.lines,
            **kwargs,
        )
