"""The fields of a stock form: its lines, and the details that apply to all of them."""

from datetime import datetime
from typing import Any

from django import forms
from django.forms.utils import from_current_timezone
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.selection import MAX_ROWS
from inventory.admin.base.writing import SubmitOnceForm
from inventory.admin.stock.actions import StockAction
from inventory.admin.widgets.fields import ClockField, DayField, QuantityFormField
from inventory.admin.widgets.pickers import Picker, hold_choice, item_choice, location_choice
from inventory.models import Item, lookup_key

MAX_LINES = MAX_ROWS
_MAX_ID = 2**62
_SUPPLIER_ACTIONS = ("receive", "expect", "return_out")


class DetailsForm(SubmitOnceForm):
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    party = forms.CharField(label=_("Customer"), required=False, max_length=200)
    reason = forms.CharField(label=_("Reason"), required=False, max_length=500)
    due_on = DayField(label=_("Due date"), required=False)
    occurred_on = DayField(label=_("Date, if not today"), required=False)
    counted_at = ClockField(label=_("Time of the count, if not now"), required=False)
    change_id = forms.IntegerField(
        label=_("Number of the receipt’s change"),
        min_value=1,
        max_value=_MAX_ID,
        widget=forms.TextInput({"inputmode": "numeric", "class": "number"}),
    )
    min_days_left = forms.IntegerField(
        label=_("Days of shelf life left, at least"),
        required=False,
        min_value=0,
        max_value=3650,
        widget=forms.TextInput({"inputmode": "numeric", "class": "number"}),
    )
    backorder = forms.BooleanField(label=_("Backorder what is not available"), required=False)
    # The newest movement when the form was opened. A count warns of those that came later.
    last_movement = forms.IntegerField(
        widget=forms.HiddenInput, required=False, min_value=0, max_value=_MAX_ID
    )
    # The code of the location that was scanned last.
    scanned_location = forms.CharField(widget=forms.HiddenInput, required=False)
    # The codes of the scans that the page refused, as text for a warning.
    refused_scans = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, stock_action: StockAction, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = (
            "token",
            "warnings_seen",
            "last_movement",
            "scanned_location",
            "refused_scans",
            *stock_action.details,
        )
        self.fields = {name: self.fields[name] for name in names}
        if stock_action.name in _SUPPLIER_ACTIONS:
            self.fields["party"].label = _("Supplier")

    def clean_counted_at(self) -> datetime | None:
        if (clock := self.cleaned_data["counted_at"]) is None:
            return None
        day = self.cleaned_data.get("occurred_on") or timezone.localdate()
        return from_current_timezone(datetime.combine(day, clock))

    def values(self, *names: str) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in names if name in self.fields}


class LineForm(forms.Form):
    """Field names are those of the ledger's lines, so a ledger error is shown at its field."""

    sku = forms.CharField(label=_("Item"), widget=Picker("item"))
    action = forms.ChoiceField(
        label=_("Used or made"),
        choices=[("consume", _("Used up")), ("produce", _("Made"))],
        initial="consume",
    )
    quantity = QuantityFormField(label=_("Quantity"))
    unit = forms.CharField(label=_("Unit"), required=False, widget=forms.Select)
    pack_size = QuantityFormField(label=_("Pack size"), required=False)
    unit_cost = QuantityFormField(label=_("Unit cost"), required=False)
    location = forms.CharField(label=_("Location"), required=False, widget=Picker("location"))
    to_location = forms.CharField(label=_("To location"), widget=Picker("location"))
    lot = forms.CharField(
        label=_("Lot"), required=False, max_length=64, widget=forms.TextInput({"list": "lots"})
    )
    expires_on = DayField(label=_("Expiry date"), required=False)
    hold_id = forms.IntegerField(label=_("Hold"), required=False, min_value=1, max_value=_MAX_ID)
    # The quantity that the form opened with, such as what remains of an order. A scan replaces it.
    suggested = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(
        self, *args: Any, stock_action: StockAction, scope: access.Scope, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.stock_action = stock_action
        names = ("sku", *stock_action.columns, "suggested")
        self.fields = {name: self.fields[name] for name in names}
        if not scope.sees_cost:
            self.fields.pop("unit_cost", None)
        if "hold_id" in self.fields:
            self.fields["hold_id"].widget = Picker(stock_action.hold_kind)
        if "to_location" in self.fields:
            self.fields["location"].label = _("From location")
        if "quantity" not in self.fields:
            # Such a line is about its first field: the lot to block, or the right cost.
            self.fields[stock_action.columns[0]].required = True
        for field in self.visible_fields():
            field.field.widget.attrs["aria-label"] = field.label

    @property
    def folded(self) -> list[str]:
        """The fields that a small screen shows only on a tap."""
        fields = self.visible_fields()
        return [each.name for each in fields if not each.field.required and each.name != "unit"]

    def has_changed(self) -> bool:
        """An unchanged line is skipped."""
        changed = set(self.changed_data)
        # What was not counted, or did not come with the rest of its order, has no quantity.
        if self.stock_action.name == "count" or "suggested" in changed:
            return "quantity" in changed
        if self.stock_action.name == "reprice":
            return "unit_cost" in changed
        # A new line copies these from the line above.
        return bool(changed - {"action", "location", "to_location"})

    def values(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name != "suggested" and value not in ("", None)
        }


class BaseLineFormSet(forms.BaseFormSet):
    default_error_messages = {"too_many_forms": _("Use at most %(num)d lines in one form.")}

    def initial_form_count(self) -> int:
        """Treats prefilled lines as extra forms too, so that they may be left empty."""
        return 0

    def total_form_count(self) -> int:
        return super().total_form_count() if self.is_bound else len(self.initial or ()) or 1

    def clean(self) -> None:
        if self.filled():
            return
        if "quantity" in self.form_kwargs["stock_action"].columns:
            raise forms.ValidationError(_("Enter at least one item with its quantity."))
        raise forms.ValidationError(_("Fill in at least one line."))

    def filled(self) -> list[Any]:
        return [line for line in self.forms if line.has_changed()]

    def load_labels(self) -> None:
        """Loads the label of each picker's value, in three queries for all lines."""
        scope = self.form_kwargs["scope"]
        items = Item.objects.filter(sku_key__in=self._chosen("sku"))
        places = scope.locations().filter(code_key__in=self._chosen("location", "to_location"))
        hold_ids = [pk for pk in self._chosen("hold_id") if pk.isdecimal() and len(pk) < 19]
        choices = {
            "sku": [item_choice(item) for item in items],
            "location": [location_choice(place) for place in places],
            "hold_id": [hold_choice(hold) for hold in scope.holds().filter(pk__in=hold_ids)],
        }
        labels = {name: {row["id"]: row["text"] for row in rows} for name, rows in choices.items()}
        labels["to_location"] = labels["location"]
        units = {row["id"]: row["units"] for row in choices["sku"]}
        for line in self.forms:
            for name in labels.keys() & line.fields.keys():
                line.fields[name].widget.labels = labels[name]
            if "unit" in line.fields:
                line.fields["unit"].widget.choices = units.get(line["sku"].value(), [])

    def _chosen(self, *names: str) -> set[str]:
        fields = [line[name] for line in self.forms for name in names if name in line.fields]
        return {lookup_key(str(field.value())) for field in fields if field.value()}


LineFormSet = forms.formset_factory(
    LineForm, BaseLineFormSet, max_num=MAX_LINES, absolute_max=MAX_LINES + 1, validate_max=True
)
