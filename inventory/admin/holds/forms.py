"""The pages that change or release holds."""

from functools import cached_property
from typing import Any

from django import forms
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from inventory import ledger
from inventory.admin.base.selection import query_ids
from inventory.admin.base.stale import StaleGuardForm
from inventory.admin.base.writing import LedgerView, SubmitOnceForm, success_result
from inventory.admin.widgets.display import admin_url
from inventory.admin.widgets.fields import DayField, QuantityFormField
from inventory.admin.widgets.pickers import Picker
from inventory.ledger.storage.locks import lock_items, share_ledger
from inventory.models import Hold


class UpdateForm(StaleGuardForm, SubmitOnceForm):
    quantity = QuantityFormField(label=_("Quantity still open"))
    due_on = DayField(label=_("Due date"), required=False)
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    party = forms.CharField(label=_("Customer"), required=False, max_length=200)
    location = forms.CharField(label=_("Location"), required=False, widget=Picker("location"))
    unit_cost = QuantityFormField(label=_("Unit cost"), required=False)

    def __init__(self, *args: Any, hold: Hold, sees_cost: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        is_purchase = hold.kind == Hold.Kind.EXPECTED
        if is_purchase:
            self.fields["party"].label = _("Supplier")
        if not (is_purchase and sees_cost):
            del self.fields["unit_cost"]
        self.initial = {field.name: getattr(hold, field.name) for field in self.visible_fields()}
        self.initial["location"] = hold.location.code if hold.location else ""

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        for name in self.changed_data:
            if values[name] in ("", None):
                self.add_error(name, _("This can be changed, but not removed."))
        return values


class HoldsView(LedgerView):
    permission = "inventory.change_hold"
    template_name = "admin/inventory/hold_form.html"

    @cached_property
    def holds(self) -> list[Hold]:
        rows = self.scope.holds().filter(pk__in=query_ids(self.request, "hold")).order_by("id")
        if holds := list(rows.select_related("item", "location")):
            return holds
        raise Http404

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(holds=self.holds, **kwargs)


class UpdateView(HoldsView):
    form_class = UpdateForm
    extra_context = {"title": _("Change the hold"), "button": _("Save")}

    def get_form_kwargs(self) -> dict[str, Any]:
        hold = {"hold": self.holds[0], "sees_cost": self.scope.sees_cost}
        return super().get_form_kwargs() | hold

    @transaction.atomic
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # The form compares with the stored hold, so nobody may change it until this is saved.
        share_ledger()
        lock_items([self.holds[0].item_id])
        self.holds[0].refresh_from_db()
        return super().post(request, *args, **kwargs)

    def write(self, form: UpdateForm) -> dict[str, Any]:
        url = admin_url(Hold, self.holds[0].pk)
        changed = {name: form.cleaned_data[name] for name in form.changed_data}
        if not changed:
            return success_result(url, str(_("Nothing was changed.")))
        of_line = {name: changed.pop(name, None) for name in ("quantity", "unit_cost")}
        line = ledger.HoldLine(hold_id=self.holds[0].pk, **of_line)
        held = ledger.hold("update", [line], self.actor, **changed)
        return success_result(url, str(_("The hold is changed.")), held.warnings)


class ReleaseView(HoldsView):
    form_class = SubmitOnceForm
    extra_context = {"title": _("Release these holds?"), "button": _("Release")}

    def write(self, form: forms.Form) -> dict[str, Any]:
        lines = [ledger.HoldLine(hold_id=hold.pk) for hold in self.holds]
        held = ledger.hold("release", lines, self.actor)
        message = ngettext("Released %(count)d hold.", "Released %(count)d holds.", len(lines))
        url = reverse("admin:inventory_hold_changelist")
        return success_result(url, message % {"count": len(lines)}, held.warnings)
