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
from inventory.admin.base.writing import DayInput, LedgerView, OnceForm, outcome, show_problem
from inventory.admin.views.lines import MAX_LINES, BaseLines, Lines
from inventory.admin.widgets.display import page_of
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


TASKS = {
    task.name: task
    for task in (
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


def tasks_for(user: Any) -> list[StockAction]:
    return [task for task in TASKS.values() if user.has_perm(task.permission)]


def open_with(request: HttpRequest, url: str, kind: str, rows: Any) -> HttpResponse | None:
    """For a list's action: go to a form, with a line for each chosen row."""
    ids = list(rows.values_list("pk", flat=True)[: MAX_LINES + 1])
    if len(ids) > MAX_LINES:
        messages.error(request, _("Use at most %(num)d lines in one form.") % {"num": MAX_LINES})
        return None
    return redirect(f"{url}?{urlencode({kind: ids}, doseq=True)}")


def task_actions(kind: str, *names: str) -> list[Any]:
    def action_for(task: StockAction) -> Any:
        def action(_admin: Any, request: HttpRequest, rows: Any) -> HttpResponse | None:
            return open_with(request, task.url, kind, rows)

        action.__name__ = task.name
        needs = "hold" if task.makes_holds else "move"
        return admin.action(action, description=task.label, permissions=[needs])

    return [action_for(TASKS[name]) for name in names]


def ids_in(request: HttpRequest, name: str) -> list[int]:
    values = request.GET.getlist(name)[:MAX_LINES]
    return [int(value) for value in values if value.isdecimal() and len(value) < 19]


class ChangeForm(OnceForm):
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    reason = forms.CharField(label=_("Reason"), required=False, max_length=500)


class HoldForm(OnceForm):
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    due_on = DayInput(label=_("Due date"), required=False)


class StockFormView(LedgerView):
    template_name = "admin/inventory/stock_form.html"
    task: StockAction = TASKS["receive"]

    @property
    def permission(self) -> str:  # type: ignore[override]
        return self.task.permission

    @cached_property
    def holds(self) -> list[Hold]:
        holds = Hold.objects.filter(pk__in=ids_in(self.request, "hold"), status=Hold.Status.OPEN)
        return list(holds.select_related("item").order_by("id"))

    @cached_property
    def lines(self) -> BaseLines:
        posted = self.request.method == "POST"
        given: Any = {"data": self.request.POST} if posted else {"initial": self.first_lines()}
        return cast(BaseLines, Lines(prefix="lines", form_kwargs={"task": self.task}, **given))

    def get_form_class(self) -> type[forms.Form]:
        return HoldForm if self.task.makes_holds else ChangeForm

    def get_initial(self) -> dict[str, Any]:
        references = {hold.reference for hold in self.holds}
        return {"reference": references.pop()} if len(references) == 1 else {}

    def first_lines(self) -> list[dict[str, Any]]:
        """The lines that the link asked for: holds, balances, all of a location, or items."""
        items = Item.objects.filter(pk__in=ids_in(self.request, "item")).order_by("sku_key")
        balances = Balance.objects.filter(pk__in=ids_in(self.request, "balance"))
        if places := ids_in(self.request, "location"):
            balances = Balance.objects.filter(location__in=places, quantity__gt=0)
        elif self.task.name == "count":
            balances |= Balance.objects.filter(item__in=items, quantity__gt=0)
        # Where an item has lots, a blank one would mean any of them.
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
        for item in items.annotate(suggested=suggested_quantity()):
            if self.task.name == "expect" and item.needs_reorder:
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
        if "_preview" in request.POST and not self.task.makes_holds:
            return self.preview(form)
        return self.form_valid(form)

    def preview(self, form: forms.Form) -> HttpResponse:
        try:
            with transaction.atomic():
                applied = self.apply(form)
                transaction.set_rollback(True)
        except ledger.LedgerError as error:
            return self.refused(form, error)
        return self.render_to_response(self.get_context_data(form=form, preview=applied))

    def apply(self, form: forms.Form) -> ledger.Applied:
        lines = [ledger.Line(self.task.name, **values) for values in self.values()]
        about = {name: form.cleaned_data[name] for name in ("reason", "reference")}
        return ledger.apply(lines, self.actor, **about)

    def values(self) -> list[dict[str, Any]]:
        return [
            {name: value for name, value in line.cleaned_data.items() if value not in ("", None)}
            for line in self.lines.filled()
        ]

    def write(self, form: forms.Form) -> dict[str, Any]:
        if not self.task.makes_holds:
            applied = self.apply(form)
            message = _("Recorded as change %(change)s.") % {"change": applied.change}
            return outcome(page_of(Change, applied.change.pk), message, applied.warnings)
        lines = [ledger.HoldLine(**values) for values in self.values()]
        about = {name: form.cleaned_data[name] for name in ("reference", "due_on")}
        held = ledger.hold(self.task.name, lines, self.actor, **about)
        count = len(held.holds)
        message = ngettext("Recorded %(count)d hold.", "Recorded %(count)d holds.", count)
        url = reverse("admin:inventory_hold_changelist")
        return outcome(url, message % {"count": count}, held.warnings)

    def show(self, form: forms.Form, problem: ledger.Problem) -> None:
        show_problem(form if problem.line is None else self.lines.filled()[problem.line], problem)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        self.lines.label_choices()
        return super().get_context_data(
            title=self.task.label, task=self.task, lines=self.lines, **kwargs
        )
