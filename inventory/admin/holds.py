"""Reserved and expected stock: the list, and changing, fulfilling or releasing a hold."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from inventory import ledger
from inventory.admin.base.filters import HoldStatusFilter
from inventory.admin.base.lists import ItemSearchMixin, ReadOnlyAdmin
from inventory.admin.base.writing import (
    DayField,
    LedgerView,
    QuantityFormField,
    SubmitOnceForm,
    success_result,
)
from inventory.admin.stock.views import STOCK_ACTIONS, query_ids, redirect_with_rows
from inventory.admin.widgets.display import admin_url, flag, link_column, local_time, number_column
from inventory.models import Hold, format_quantity, lookup_key

_FULFILLED_BY = {Hold.Kind.RESERVED.value: "issue", Hold.Kind.EXPECTED.value: "receive"}


class UpdateForm(SubmitOnceForm):
    quantity = QuantityFormField(label=_("Quantity"))
    due_on = DayField(label=_("Due date"), required=False)
    # The quantity when the page was opened. Part of the hold may be fulfilled since then.
    shown = QuantityFormField(widget=forms.HiddenInput)


class HoldsView(LedgerView):
    permission = "inventory.change_hold"
    template_name = "admin/inventory/hold_form.html"

    @cached_property
    def holds(self) -> list[Hold]:
        rows = Hold.objects.filter(pk__in=query_ids(self.request, "hold")).select_related("item")
        if holds := list(rows.order_by("id")):
            return holds
        raise Http404

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(holds=self.holds, **kwargs)


class UpdateView(HoldsView):
    form_class = UpdateForm
    extra_context = {"title": _("Change the hold"), "button": _("Save")}

    def get_initial(self) -> dict[str, Any]:
        quantity = format_quantity(self.holds[0].quantity)
        return {"quantity": quantity, "shown": quantity, "due_on": self.holds[0].due_on}

    def write(self, form: forms.Form) -> dict[str, Any]:
        values = form.cleaned_data
        if self.holds[0].due_on and not values["due_on"]:
            problem = ledger.Problem(str(_("A due date can be moved, but not removed.")), "due_on")
            raise ledger.LedgerError(problem)
        quantity = None if values["quantity"] == values["shown"] else values["quantity"]
        line = ledger.HoldLine(hold_id=self.holds[0].pk, quantity=quantity)
        held = ledger.hold("update", [line], self.actor, due_on=values["due_on"])
        return success_result(
            admin_url(Hold, line.hold_id), str(_("The hold is changed.")), held.warnings
        )


class ReleaseView(HoldsView):
    form_class = SubmitOnceForm
    extra_context = {"title": _("Release these holds?"), "button": _("Release")}

    def write(self, form: forms.Form) -> dict[str, Any]:
        lines = [ledger.HoldLine(hold_id=hold.pk) for hold in self.holds]
        held = ledger.hold("release", lines, self.actor)
        message = ngettext("Released %(count)d hold.", "Released %(count)d holds.", len(lines))
        url = reverse("admin:inventory_hold_changelist")
        return success_result(url, message % {"count": len(lines)}, held.warnings)


@admin.register(Hold)
class HoldAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = ("number", "kind", "reference", "item_", "quantity_", "due", "status", "user")
    list_select_related = ("item", "user")
    list_filter = (HoldStatusFilter, "kind")
    ordering = ("-id",)
    search_help_text = _("A whole reference, or an item’s name, SKU, alias or barcode")
    actions = ("fulfil", "release")
    fields = (
        *("kind", "status", "item", "quantity", "fulfilled"),
        *("reference", "due", "made"),
    )
    change_form_template = "admin/inventory/hold.html"

    item_ = link_column("item", _("item"))
    quantity_ = number_column("quantity", _("quantity"))

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("update/", view(UpdateView.as_view()), name="inventory_hold_update"),
            path("release/", view(ReleaseView.as_view()), name="inventory_hold_release"),
            *super().get_urls(),
        ]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        found, _duplicates = super().get_search_results(request, queryset, search_term)
        if key := lookup_key(search_term):
            found |= queryset.filter(reference_key=key)
        return found, False

    def has_release_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(HoldsView.permission)

    @admin.action(description=_("Issue or receive"), permissions=["move"])
    def fulfil(self, request: HttpRequest, holds: QuerySet[Hold]) -> HttpResponse | None:
        kinds = set(holds.order_by().values_list("kind", flat=True).distinct())
        if len(kinds) != 1:
            messages.error(request, _("Choose either reserved or expected holds, not both."))
            return None
        return redirect_with_rows(
            request, STOCK_ACTIONS[_FULFILLED_BY[kinds.pop()]].url, "hold", holds
        )

    @admin.action(description=_("Release"), permissions=["release"])
    def release(self, request: HttpRequest, holds: QuerySet[Hold]) -> HttpResponse | None:
        return redirect_with_rows(request, reverse("admin:inventory_hold_release"), "hold", holds)

    @admin.display(description=_("number"), ordering="id")
    def number(self, hold: Hold) -> str:
        return f"#{hold.pk}"

    @admin.display(description=_("created"))
    def made(self, hold: Hold) -> str:
        return f"{local_time(hold.created_at)} {hold.user or ''}"

    @admin.display(description=_("due date"), ordering="due_on")
    def due(self, hold: Hold) -> str:
        return format_html("{} {}", hold.due_on or "", flag(_("overdue")) if hold.overdue else "")
