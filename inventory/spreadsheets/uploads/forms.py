from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from django import forms
from django.conf import settings
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory.access import Scope
from inventory.models import Item, Location
from inventory.spreadsheets.files import MAX_FILE_MB, Options
from inventory.spreadsheets.headers import IMPORT_FIELDS, header_key
from inventory.spreadsheets.problems import Column
from inventory.spreadsheets.reading.table import file_too_large

_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp932": _("Shift_JIS (cp932), from Japanese Excel"),
    "cp1252": _("Western (cp1252), from Western Excel"),
    "utf-16": _("UTF-16, Excel's “Unicode Text”"),
    "euc_jp": "EUC-JP",
}
# Of the fields that are not an item's own.
_LABELS = {
    "location": _("Location"),
    "quantity": _("Quantity"),
    "lot": _("Lot"),
    "expires_on": _("Expiry date"),
    "barcode": _("Barcodes"),
    "aliases": _("Other names"),
    "exported_at": _("Time of the export"),
    "location_parent": _("Location's parent"),
    "location_sellable": _("Location is sellable"),
    "discontinued": _("Discontinued"),
    "on_order": _("Quantity on order"),
    "currency": _("Currency of the cost"),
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
    occurred_on = forms.DateField(
        label=_("Date, if not today"),
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text=_("Of the delivery, or of the counts, which are then as of the end of that day."),
    )
    receive = forms.BooleanField(
        label=_("This file is a delivery: add its quantities to stock, at its costs"),
        required=False,
    )
    party = forms.CharField(label=_("Supplier of the delivery"), required=False, max_length=200)
    reference = forms.CharField(label=_("Reference"), required=False, max_length=100)
    counted_at = forms.DateTimeField(
        label=_("Time of the count, if not now"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        help_text=_("What was booked after this time stays on top of the counts."),
    )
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
        label=_("Where someone else changed the same value after the export, use the file's"),
        required=False,
    )
    relocated = forms.ChoiceField(
        label=_("Exported rows with a changed location or lot"),
        required=False,
        choices=[
            ("", _("Report them")),
            ("move", _("The stock moved: empty the old place")),
            ("add", _("The stock is extra: leave the old place")),
        ],
    )

    field_names = ", ".join(name for name in IMPORT_FIELDS if name != "exported_at")

    def __init__(self, *args: Any, columns: Iterable[Any] = (), **kwargs: Any) -> None:
        """Each of the file's `columns` gets a picker, which is another way to write `map`."""
        super().__init__(*args, **kwargs)
        self._columns = {f"column_{i}": Column(*column) for i, column in enumerate(columns)}
        choices = [("", _("(ignore)")), *((name, _label(name)) for name in IMPORT_FIELDS)]
        for name, column in self._columns.items():
            self.fields[name] = forms.ChoiceField(
                label=column.header, required=False, choices=choices, initial=column.field
            )

    def pickers(self) -> list[tuple[forms.BoundField, str]]:
        """Each with an example of its column's cells."""
        return [(self[name], column.example) for name, column in self._columns.items()]

    def option_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self._columns]

    def options(self) -> Options:
        values = {field.name: self.cleaned_data[field.name] for field in fields(Options)}
        values["map"] = [line for line in values["map"].splitlines() if line.strip()]
        for name, column in self._columns.items():
            if name in self.data and self.cleaned_data[name] != column.field:
                others = [rule for rule in values["map"] if not _names(rule, column)]
                values["map"] = [*others, f"{column.source}={self.cleaned_data[name]}"]
        return Options(**values)


def _label(name: str) -> Any:
    if name in _LABELS:
        return _LABELS[name]
    field: Any = Item._meta.get_field(name)
    return capfirst(field.verbose_name)


def _names(rule: str, column: Column) -> bool:
    source = rule.rpartition("=")[0]
    return header_key(column.source) in map(header_key, (source, *source.split("+")))


class UploadForm(OptionsForm):
    file = forms.FileField(
        label=_("File"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.xlsm"})
    )

    # The others are under "More options".
    main_names = ("file", "encoding", "occurred_on", "receive")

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
        Location.objects.none(), label=_("Location"), required=False, empty_label=_("All locations")
    )
    category = forms.CharField(
        label=_("Category"), required=False, help_text=_("Leave blank for all items.")
    )

    def __init__(self, *args: Any, scope: Scope, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        location: Any = self.fields["location"]
        location.queryset = scope.locations()
