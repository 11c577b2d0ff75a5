"""The form above a report. Its fields have the names of the report's arguments."""

from functools import partial
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory import ledger, reports
from inventory.access import Scope
from inventory.admin.reports.columns import COLUMNS, FLOW
from inventory.admin.reports.pages import PAGES
from inventory.admin.widgets import hints
from inventory.admin.widgets.fields import DayField
from inventory.admin.widgets.hints import HintedInput
from inventory.ledger import books
from inventory.reports.costs import is_cost


def _text(label: Any, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=255, **options)


def _flow_figures(scope: Scope) -> list[tuple[str, Any]]:
    figures = [part for name in FLOW for part in COLUMNS[name].in_files()]
    shown = [each for each in figures if scope.sees_cost or not is_cost(each.name)]
    return [(each.name, capfirst(each.label)) for each in shown]


class FilterForm(forms.Form):
    sku = _text(_("Item"), widget=forms.TextInput({"data-scan-into": True}))
    supplier = _text(_("Supplier"), widget=HintedInput(hints.suppliers))
    category = _text(_("Category"), widget=HintedInput(hints.categories))
    location = _text(_("Location"))
    reference = _text(_("Reference"), widget=forms.TextInput({"data-scan-into": True}))
    party = _text(_("Customer or supplier"))
    lot = _text(_("Lot"))
    user = _text(_("User"))
    within_days = forms.IntegerField(
        label=_("Within days"), required=False, min_value=0, max_value=36500
    )
    as_of = DayField(label=_("At the end of"), required=False)
    since = DayField(label=_("Since"), required=False)
    until = DayField(label=_("Until"), required=False)
    group_by = forms.ChoiceField(label=_("Group by"), required=False)
    sort = forms.ChoiceField(label=_("Largest first"), required=False)
    page = forms.IntegerField(
        widget=forms.HiddenInput, required=False, min_value=1, max_value=1_000_000
    )

    def __init__(self, data: Any, kind: str, scope: Scope) -> None:
        super().__init__(data)
        self.kind, self.scope = kind, scope
        self.fields["location"].widget = HintedInput(partial(hints.location_codes, scope))
        self.fields["group_by"].choices = [  # type: ignore[attr-defined]
            (name, capfirst(COLUMNS[name].label)) for name in books.GROUPINGS
        ]
        self.fields["sort"].choices = [("", ""), *_flow_figures(scope)]  # type: ignore[attr-defined]
        # A link from a tool's result may use a filter that the page does not offer by itself.
        given = [name for name in self.fields if data.get(name)]
        self.fields = {name: self.fields[name] for name in (*PAGES[kind].filters, *given, "page")}

    def clean_user(self) -> User | None:
        if not (name := self.cleaned_data["user"]):
            return None
        if user := User.objects.filter(username__iexact=name).first():
            return user
        raise forms.ValidationError(_("Nobody has this username."))

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", _("Choose a day that is not before the first one."))

    @property
    def filters(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "page"}

    def run(self, rows: slice) -> reports.Report | None:
        """None if the filters are wrong or not yet given. The form then has any errors."""
        if not self.is_valid():
            return None
        filters, needs = self.filters, PAGES[self.kind].needs
        if needs and not filters[needs]:
            return None
        try:
            for name in ("category", "supplier"):
                if filters.get(name):
                    hints.spellings(name, filters[name])
            return reports.report(
                self.kind, scope=self.scope, paginate=lambda records: records[rows], **filters
            )
        except ledger.LedgerError as error:
            for problem in error.problems:
                self.add_error(problem.field if problem.field in filters else None, problem.message)
        except reports.ReportError as error:
            for name in error.problems:
                message = _("This report cannot use this here. Leave it blank.")
                self.add_error(name if name in filters else None, message)
        return None
