"""Editing an item. Only the fields that were touched are written, so two editors can both save."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from inventory import ledger
from inventory.admin.base.writing import SubmitOnceForm, add_ledger_error
from inventory.admin.widgets.hints import HintedInput, categories, suppliers
from inventory.models import Item, format_quantity

_LISTS = {"barcode_list": "barcodes", "alias_list": "aliases"}
_FORM_NAMES = {ledger_name: name for name, ledger_name in _LISTS.items()}


class EditConflict(Exception):
    """`current` has the present value of each field that someone else changed too."""

    def __init__(self, current: dict[str, str]) -> None:
        self.current = current


class LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _as_text(value: Any) -> str:
    """A field's value as text that is the same after the browser has sent it back."""
    if isinstance(value, list | tuple):
        return "\n".join(sorted(value))
    if isinstance(value, Decimal):
        return format_quantity(value)
    return "" if value is None else "\n".join(str(value).strip().splitlines())


class ItemForm(SubmitOnceForm, forms.ModelForm):
    barcode_list = LinesField(label=_("Barcodes"), required=False, help_text=_("One on each line."))
    alias_list = LinesField(
        label=_("Aliases"),
        required=False,
        help_text=_("Other names to find it by, such as a kana reading. One on each line."),
    )
    esa_url = Item._meta.get_field("esa_url").formfield(
        assume_scheme="https", widget=forms.URLInput({"class": "vURLField"})
    )
    # The values that the page was opened with.
    opened = forms.JSONField(widget=forms.HiddenInput, required=False)
    # The error from the first attempt to save these values.
    refusal: Exception | None = None

    class Meta:
        model = Item
        fields = (
            *("sku", "name", "category", "unit", "pack_size", "active", "notes", "esa_url"),
            *("supplier", "unit_cost", "reorder_point", "reorder_quantity"),
        )
        widgets = {
            "notes": forms.Textarea({"rows": 3}),
            "category": HintedInput(categories, {"class": "vTextField"}),
            "supplier": HintedInput(suppliers, {"class": "vTextField"}),
        }
        help_texts = {
            "active": _("An inactive item is never reordered, but can still be issued."),
            "reorder_point": _(
                "Reorder when available plus on order is at or below this. Blank means never."
            ),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial.update({name: getattr(self.instance, name) for name in _LISTS})
            self.initial["opened"] = {name: _as_text(value) for name, value in self.initial.items()}

    def clean_opened(self) -> Mapping[str, str]:
        opened = self.cleaned_data["opened"] or self.initial.get("opened", {})
        if not isinstance(opened, dict):
            raise ValidationError(_("Reload the page, and try again."))
        return opened

    def clean(self) -> None:
        super().clean()
        if isinstance(self.refusal, ledger.LedgerError):
            for problem in self.refusal.problems:
                add_ledger_error(self, problem, _FORM_NAMES.get(problem.field or "", ""))
        elif isinstance(self.refusal, EditConflict):
            self._show_conflict(self.refusal.current)

    @property
    def changed_data(self) -> list[str]:
        """The fields that this user edited. Others may differ through someone else's edit."""
        values, opened = self.cleaned_data, self.cleaned_data.get("opened", {})
        names = [name for name in (*self.Meta.fields, *_LISTS) if name in values]
        return [name for name in names if _as_text(values[name]) != opened.get(name)]

    def write(self, create: bool) -> ledger.Saved:
        """Call this in a transaction, so that a conflict rolls the save back."""
        values = {_LISTS.get(name, name): self.cleaned_data[name] for name in self.changed_data}
        if create:
            return ledger.save_item(values.pop("sku"), values, create=True)
        saved = ledger.save_item(self.instance, values)
        replaced = {
            _FORM_NAMES.get(name, name): _as_text(old)
            for name, (old, _new) in saved.changes.items()
        }
        opened = self.cleaned_data["opened"]
        if unseen := {name: old for name, old in replaced.items() if old != opened.get(name)}:
            raise EditConflict(unseen)
        return saved

    def _show_conflict(self, current: dict[str, str]) -> None:
        message = _("Someone changed this to “%(value)s” meanwhile. Save again to replace that.")
        for name, value in current.items():
            self.add_error(name, message % {"value": value})
        self.data = self.data.copy()  # type: ignore[attr-defined]
        seen = self.cleaned_data["opened"] | current
        self.data["opened"] = self.fields["opened"].prepare_value(seen)
