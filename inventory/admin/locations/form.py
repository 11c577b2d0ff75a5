"""The form that adds or edits a location."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from inventory import ledger
from inventory.admin.base.editing import LedgerModelForm
from inventory.admin.widgets.pickers import Picker, location_label
from inventory.models import Location


class LocationForm(LedgerModelForm):
    # Not the model's field, whose list would load every location.
    parent_code = forms.CharField(
        label=_("Part of"),
        required=False,
        widget=Picker("location"),
        help_text=_("The site or area that this is in. Leave it blank for a site."),
    )
    ledger_names = {"parent_code": "parent"}

    class Meta:
        model = Location
        fields = ("code", "name", "sellable")
        widgets = {"code": forms.TextInput({"class": "vTextField", "data-scan-into": True})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        parent, field = self.instance.parent, self.fields["parent_code"]
        if not self.scope.covers(parent):
            field.disabled = True
        elif parent:
            self.initial["parent_code"] = parent.code
            field.widget.labels = {parent.code: location_label(parent)}
        elif self.instance.pk:
            self.initial["parent_code"] = ""

    def write(self, actor: ledger.Actor, create: bool) -> tuple[Location, list[str]]:
        values = self.ledger_values()
        location = values.pop("code") if create else self.instance
        saved = ledger.save_location(location, values, actor, create=create)
        return saved.location, saved.warnings
