"""Text boxes that suggest the values in use, and accept any other too."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from inventory import summary
from inventory.models import Location

MAX_HINTS = 200

categories = partial(summary.values_in_use, "category")
suppliers = partial(summary.values_in_use, "supplier")


def location_codes() -> list[str]:
    return list(Location.objects.values_list("code", flat=True)[:MAX_HINTS])


class HintedInput(forms.TextInput):
    def __init__(self, hints: Callable[[], list[str]], attrs: Any = None) -> None:
        super().__init__(attrs)
        self.hints = hints

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        list_id = f"{name}-hints"
        box = super().render(name, value, {**(attrs or {}), "list": list_id}, renderer)
        options = format_html_join("", '<option value="{}">', zip(self.hints()[:MAX_HINTS]))
        return format_html('{}<datalist id="{}">{}</datalist>', box, list_id, options)
