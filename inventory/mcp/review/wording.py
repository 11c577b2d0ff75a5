"""The values of a result as a person reads them."""

from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from django.core.exceptions import FieldDoesNotExist
from django.db.models import Model
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inventory.models import format_quantity
from inventory.money import format_money
from mcp_endpoint import Quoted

_LABELS = {
    "barcodes": gettext_lazy("Barcodes"),
    "aliases": gettext_lazy("aliases"),
}
_NUMBERS = ("DecimalField", "BigIntegerField")


def number(value: Any) -> str:
    return number_format(format_quantity(Decimal(str(value))), force_grouping=True)


def quantity(value: Any, unit: str) -> str:
    return f"{number(value)} {unit}".strip()


def difference(value: Any, unit: str) -> str:
    return f"{'+' if value > 0 else '−' if value < 0 else ''}{quantity(abs(value), unit)}"


def money(value: Any) -> str:
    return _("Unknown: no cost") if value is None else format_money(value)


def moment(value: str) -> str:
    return f"{timezone.localtime(datetime.fromisoformat(value)):%Y-%m-%d %H:%M}"


def label(model: type[Model], name: str) -> str:
    field = _field(model, name)
    known = _LABELS.get(name) or getattr(field, "verbose_name", None)
    return str(capfirst(known or name.replace("_", " ")))


def field_value(model: type[Model], name: str, value: Any, *, quoted: bool) -> str:
    """`quoted` means that any text in it is the model's own."""
    field = _field(model, name)
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if value in (None, "", []):
        return "—"
    if isinstance(value, int | float):
        return number(value)
    if choices := dict(getattr(field, "flatchoices", ())):
        return str(choices.get(value, value))
    if field and field.get_internal_type() in _NUMBERS:
        try:
            return number(value)
        except InvalidOperation:
            pass
    text = _text(value)
    return Quoted(text) if quoted else text


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        return " / ".join(_text(each) for each in value.values() if each not in (None, ""))
    return str(value)


def _field(model: type[Model], name: str) -> Any:
    try:
        return model._meta.get_field(name)
    except FieldDoesNotExist:
        return None
