"""The form that adds or edits an item."""

from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory import ledger
from inventory.admin.base.editing import LedgerModelForm
from inventory.admin.items.packs import PacksField
from inventory.admin.scanning.codes import product_code
from inventory.admin.widgets.fields import QuantityFormField
from inventory.admin.widgets.hints import HintedInput, categories, suppliers
from inventory.models import Item, QuantityField

FIELDSETS = (
    (_("Details"), ("sku", "name", "category", "unit", "pack_size", "pack_list", "active")),
    (_("Ways to find it"), ("barcode_list", "alias_list")),
    (
        _("Buying"),
        ("supplier", "unit_cost", "reorder_point", "reorder_quantity", "min_order", "lead_days"),
    ),
    (_("More about it"), ("notes", "esa_url")),
)


class LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        # Not splitlines(), which would also split at the separator inside a GS1 code.
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class BarcodesField(LinesField):
    widget = forms.Textarea({"rows": 2, "data-scan-into": True})

    def clean(self, value: Any) -> list[str]:
        return [product_code(line) for line in super().clean(value)]


class ItemForm(LedgerModelForm):
    pack_list = PacksField(
        label=_("Packs"),
        required=False,
        help_text=_(
            "Cases or boxes, each with its size in the item’s unit. Save to get more rows."
        ),
    )
    barcode_list = BarcodesField(
        label=_("Barcodes"), required=False, help_text=_("One on each line.")
    )
    alias_list = LinesField(
        label=_("Aliases"),
        required=False,
        help_text=_("Other names to find it by, such as a kana reading. One on each line."),
    )
    esa_url = Item._meta.get_field("esa_url").formfield(
        assume_scheme="https", widget=forms.URLInput({"class": "vURLField"})
    )
    ledger_names = {"pack_list": "packs", "barcode_list": "barcodes", "alias_list": "aliases"}

    class Meta:
        model = Item
        fields = ()  # The admin adds those of FIELDSETS that the user may see.
        widgets = {
            "sku": forms.TextInput({"class": "vTextField", "data-scan-into": True}),
            "notes": forms.Textarea({"rows": 3}),
            "category": HintedInput(categories, {"class": "vTextField"}),
            "supplier": HintedInput(suppliers, {"class": "vTextField"}),
        }
        help_texts = {
            "active": _("An inactive item is never reordered, but can still be issued."),
            "reorder_point": _(
                "Reorder when available plus on order is at or below this. Blank means never."
            ),
            "min_order": _("A suggested order is never less than this."),
            "lead_days": _("From ordering to delivery."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in Item._meta.fields:
            if isinstance(field, QuantityField) and field.name in self.fields:
                self.fields[field.name] = QuantityFormField(
                    label=capfirst(field.verbose_name),
                    required=False,
                    help_text=self.fields[field.name].help_text,
                )
        if self.instance.pk:
            self.initial.update({name: getattr(self.instance, name) for name in self.ledger_names})

    def write(self, actor: ledger.Actor, create: bool) -> tuple[Item, list[str]]:
        values = self.ledger_values()
        if "packs" in values:
            values["packs"] = [pack._asdict() for pack in values["packs"]]
        item = values.pop("sku") if create else self.instance
        saved = ledger.save_item(item, values, create=create, actor=actor)
        return saved.item, saved.warnings
