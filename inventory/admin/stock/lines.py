"""The lines of a stock form."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from inventory.admin.base.writing import DayField, QuantityFormField
from inventory.admin.widgets.pickers import Picker, hold_label, item_label, location_label
from inventory.models import Hold, Item, Location, lookup_key

MAX_LINES = 200


class LineForm(forms.Form):
    """Field names are those of `ledger.Line`, so a ledger error is shown at its field."""

    sku = forms.CharField(label=_("Item"), widget=Picker("item"))
    quantity = QuantityFormField(label=_("Quantity"))
    pack_size = QuantityFormField(label=_("Pack size"), required=False)
    location = forms.CharField(label=_("Location"), required=False, widget=Picker("location"))
    to_location = forms.CharField(label=_("To location"), widget=Picker("location"))
    lot = forms.CharField(label=_("Lot"), required=False, max_length=64)
    expires_on = DayField(label=_("Expiry date"), required=False)
    hold_id = forms.IntegerField(label=_("Hold"), required=False, min_value=1, max_value=2**62)

    def __init__(self, *args: Any, stock_action: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stock_action = stock_action
        self.fields = {
            name: self.fields[name] for name in ("sku", "quantity", *stock_action.columns)
        }
        if "hold_id" in self.fields:
            self.fields["hold_id"].widget = Picker(stock_action.hold_kind)
        if "to_location" in self.fields:
            self.fields["location"].label = _("From location")
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = field.label
            if isinstance(field.widget, Picker):
                field.widget.attrs["lang"] = field.widget.i18n_name

    def has_changed(self) -> bool:
        """An unchanged line is skipped. Locations are ignored: new lines copy them from above."""
        if self.stock_action.name == "count":
            return "quantity" in self.changed_data
        return bool(set(self.changed_data) - {"location", "to_location"})


class BaseLineFormSet(forms.BaseFormSet):
    default_error_messages = {"too_many_forms": _("Use at most %(num)d lines in one form.")}

    def initial_form_count(self) -> int:
        """Treats prefilled lines as extra forms too, so that they may be left empty."""
        return 0

    def total_form_count(self) -> int:
        return super().total_form_count() if self.is_bound else len(self.initial or ()) or 1

    def clean(self) -> None:
        if not self.filled():
            raise forms.ValidationError(_("Enter at least one item with its quantity."))

    def filled(self) -> list[forms.Form]:
        return [line for line in self.forms if line.has_changed()]

    def label_choices(self) -> None:
        """Loads the label of each picker's value, in three queries for all lines."""

        def chosen(*names: str) -> set[str]:
            fields = [line[name] for line in self.forms for name in names if name in line.fields]
            return {str(field.value()).replace("\0", "") for field in fields if field.value()}

        items = Item.objects.filter(sku_key__in=map(lookup_key, chosen("sku")))
        places = Location.objects.filter(
            code_key__in=map(lookup_key, chosen("location", "to_location"))
        )
        holds = Hold.objects.filter(
            pk__in=[pk for pk in chosen("hold_id") if pk.isdecimal() and len(pk) < 19]
        )
        place_labels = {place.code: location_label(place) for place in places}
        labels = {
            "sku": {item.sku: item_label(item.sku, item.name, item.unit) for item in items},
            "location": place_labels,
            "to_location": place_labels,
            "hold_id": {str(hold.pk): hold_label(hold) for hold in holds},
        }
        for line in self.forms:
            for name in labels.keys() & line.fields.keys():
                line.fields[name].widget.labels = labels[name]


LineFormSet = forms.formset_factory(
    LineForm, BaseLineFormSet, max_num=MAX_LINES, absolute_max=MAX_LINES + 1, validate_max=True
)
