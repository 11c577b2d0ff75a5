"""Text boxes that suggest the values in use, and accept any other too."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from inventory import ledger, summary
from inventory.access import Scope
from inventory.models import lookup_key
from inventory.reports.hints import near_names

MAX_HINTS = 200

categories = partial(summary.values_in_use, "category")
suppliers = partial(summary.values_in_use, "supplier")


def location_codes(scope: Scope) -> list[str]:
    """Of many locations, the sites and the largest areas."""
    return sorted(scope.locations().order_by("path").values_list("code", flat=True)[:MAX_HINTS])


def spellings(field: Literal["category", "supplier"], text: str) -> list[str]:
    """The stored names that `text` is a spelling of. Raises NotFound, with near matches."""
    names = summary.values_in_use(field)
    if found := [name for name in names if lookup_key(name) == lookup_key(text)]:
        return found
    if near := near_names(text, names):
        message = _("No item has “%(name)s”. Near matches: %(choices)s.")
    else:
        message = _("No item has “%(name)s”. Some that are in use: %(choices)s.")
    choices = ", ".join(near or names[:10]) or _("none")
    raise ledger.NotFound(ledger.Problem(message % {"name": text, "choices": choices}, field))


class HintedInput(forms.TextInput):
    def __init__(self, hints: Callable[[], list[str]], attrs: Any = None) -> None:
        super().__init__(attrs)
        self.hints = hints

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        list_id = f"{name}-hints"
        box = super().render(name, value, {**(attrs or {}), "list": list_id}, renderer)
        options = format_html_join("", '<option value="{}">', zip(self.hints()[:MAX_HINTS]))
        return format_html('{}<datalist id="{}">{}</datalist>', box, list_id, options)
