"""Fields for quantities, days and times, which read what people type and what the pages print."""

import re
from datetime import date, time
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from inventory.limits import DAY_VALIDATORS
from inventory.models import to_quantity

# Converts full-width digits. NFKC is not used, because it would also turn 10² into 102.
_ASCII_DIGITS = str.maketrans("０１２３４５６７８９．，＋－／：", "0123456789.,+-/:")
# Only whole groups of three: "1,5" and "0,250" may mean a decimal comma.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_DAY = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?|(\d{4})(\d\d)(\d\d)")
_TIME = re.compile(r"(\d\d?)[:.時]?(\d\d)分?")


class QuantityFormField(forms.CharField):
    """A text box, because a number box changes on scrolling and refuses full-width digits."""

    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off", "class": "number"})

    def clean(self, value: Any) -> Any:
        text = super().clean(value).translate(_ASCII_DIGITS)
        if _THOUSANDS.fullmatch(text):
            text = text.replace(",", "")
        return to_quantity(text) if text else None


class DayInput(forms.DateInput):
    """A text box with a calendar button.

    A browser's date box sends nothing for June 31 or a missing year, so the date would be lost.
    """

    class Media:
        js = ["inventory/calendar.js"]
        css = {"all": ["inventory/calendar.css"]}

    def __init__(self) -> None:
        attrs = {"placeholder": _("YYYY-MM-DD"), "inputmode": "numeric", "autocomplete": "off"}
        super().__init__(attrs, "%Y-%m-%d")

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return format_html(
            '<span class="day">{}<input type="date" tabindex="-1" aria-hidden="true"></span>',
            super().render(name, value, attrs, renderer),
        )


class DayField(forms.DateField):
    """Takes the year first, because 03/04/2027 is March to some people and April to others."""

    widget = DayInput
    default_validators = [*DAY_VALIDATORS]
    default_error_messages = {
        "invalid": _("Enter a day that exists, with its year first, such as 2027-06-30.")
    }

    def strptime(self, value: str, format: str) -> date:
        if not (match := _DAY.fullmatch(value.translate(_ASCII_DIGITS))):
            raise ValidationError(self.error_messages["invalid"], code="invalid")
        return date(*(int(part) for part in match.groups() if part))


class ClockField(forms.TimeField):
    """A time on the 24-hour clock. The colon may be left out, as a phone's keypad has none."""

    widget = forms.TextInput({"placeholder": "HH:MM", "inputmode": "numeric", "size": 6})
    default_error_messages = {"invalid": _("Enter a time on the 24-hour clock, such as 18:30.")}

    def strptime(self, value: str, format: str) -> time:
        if not (match := _TIME.fullmatch(value.translate(_ASCII_DIGITS))):
            raise ValidationError(self.error_messages["invalid"], code="invalid")
        return time(int(match[1]), int(match[2]))
