from dataclasses import fields
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from inventory.models import Location
from inventory.spreadsheets.files import FIELDS, MAX_FILE_MB, Options
from inventory.spreadsheets.reading.table import file_too_large

_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp932": _("Shift_JIS (cp932), from Japanese Excel"),
    "cp1252": _("Western (cp1252), from Western Excel"),
    "utf-16": _("UTF-16, Excel's “Unicode Text”"),
    "euc_jp": "EUC-JP",
}
_BY_THE_FILE = ("", _("Go by the file"))


class EncodingField(forms.ChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            label=_("Encoding"),
            required=False,
            choices=lambda: {settings.IMPORT_ENCODING: settings.IMPORT_ENCODING} | _ENCODINGS,
            help_text=_("For CSV and TSV only."),
            **kwargs,
        )


class OptionsForm(forms.Form):
    """The same options as the command has."""

    encoding = EncodingField()
    sheet = forms.CharField(
        label=_("Sheet"),
        required=False,
        max_length=100,
        help_text=_("Its name, if the workbook has several."),
    )
    map = forms.CharField(
        label=_("Column mapping"),
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 3, "cols": 40}),
        help_text=_(
            "One a line: “Their header=sku”. “A+B=name” joins two columns, and “Their header=”"
            " ignores one."
        ),
    )
    decimal_mark = forms.ChoiceField(
        label=_("Decimal mark"),
        required=False,
        choices=[_BY_THE_FILE, ("point", _("Point: 1,234.5")), ("comma", _("Comma: 1.234,5"))],
    )
    date_order = forms.ChoiceField(
        label=_("Date order"),
        required=False,
        choices=[
            _BY_THE_FILE,
            ("dmy", _("Day, month, year")),
            ("mdy", _("Month, day, year")),
            ("ymd", _("Year, month, day")),
        ],
    )
    on_conflict = forms.ChoiceField(
        label=_("Rows that disagree"),
        required=False,
        choices=[
            ("", _("Report them")),
            ("first", _("The first row wins")),
            ("last", _("The last row wins")),
        ],
        help_text=_("Such as one SKU with two names."),
    )
    sum_duplicates = forms.BooleanField(
        label=_("Add up rows of the same item, location and lot"), required=False
    )
    overwrite = forms.BooleanField(
        label=_("Overwrite balances that have moved since the file was exported"), required=False
    )

    field_names = ", ".join(FIELDS[:-1])

    def options(self) -> Options:
        values = {field.name: self.cleaned_data[field.name] for field in fields(Options)}
        values["map"] = [line for line in values["map"].splitlines() if line.strip()]
        return Options(**values)


class UploadForm(OptionsForm):
    file = forms.FileField(
        label=_("File"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.xlsm"})
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > MAX_FILE_MB * 2**20:
            raise forms.ValidationError(str(file_too_large()))
        return self.cleaned_data["file"]


class ExportForm(forms.Form):
    format = forms.ChoiceField(
        label=_("Format"),
        choices=[("xlsx", "Excel (xlsx)"), ("csv", "CSV"), ("tsv", "TSV")],
        help_text=_("Choose xlsx for Excel, which drops the leading zeros of codes in a CSV file."),
    )
    encoding = EncodingField()
    location = forms.ModelChoiceField(
        Location.objects.all(), label=_("Location"), required=False, empty_label=_("All locations")
    )
    category = forms.CharField(
        label=_("Category"), required=False, help_text=_("Leave blank for all items.")
    )
