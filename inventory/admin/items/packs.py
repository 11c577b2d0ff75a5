"""The field of an item's form that lists its packs: a name, a size and a barcode for each."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from inventory.admin.scanning.codes import product_code
from inventory.admin.widgets.fields import QuantityFormField
from inventory.limits import MOST_LABELS
from inventory.models import Pack

_BLANK_ROWS = 2


class PacksWidget(forms.Widget):
    template_name = "admin/inventory/packs.html"

    def format_value(self, value: Any) -> Any:
        return [*(value or ()), *[("", "", "")] * _BLANK_ROWS]

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[list[str]]:
        rows = (
            [data.get(f"{name}-{number}-{part}", "").strip() for part in Pack._fields]
            for number in range(MOST_LABELS + _BLANK_ROWS)
        )
        return [row for row in rows if any(row)]

    def id_for_label(self, id_: str) -> str:
        return f"{id_}-0"


class PacksField(forms.Field):
    widget = PacksWidget

    def clean(self, value: Any) -> list[Pack]:
        if not all(name and size for name, size, _barcode in value):
            raise ValidationError(_("Give each pack a name and a size."))
        text, quantity = forms.CharField(required=False).clean, QuantityFormField().clean
        return [
            Pack(text(name), quantity(size), product_code(text(barcode)))
            for name, size, barcode in value
        ]
