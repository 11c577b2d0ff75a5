"""The reports of `inventory.reports`, as pages."""

from dataclasses import dataclass
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory import ledger
from inventory.admin.base.lists import PAGE_SIZE
from inventory.admin.widgets.display import flag, money, number
from inventory.admin.widgets.fields import DayField
from inventory.admin.widgets.hints import HintedInput, categories, location_codes, suppliers
from inventory.reports import report

PERMISSIONS = ("inventory.view_item", "inventory.view_balance", "inventory.view_movement")


@dataclass(frozen=True)
class Page:
    title: Any
    about: Any
    filters: tuple[str, ...]
    columns: tuple[str, ...]


PAGES = {
    "reorder": Page(
        _("To reorder"),
        _("Active items whose available plus on order is at or below the reorder point."),
        ("supplier", "category"),
        (
            *("supplier", "item", "available", "on_order", "reorder_point"),
            *("suggested_quantity", "unit", "estimated_cost"),
        ),
    ),
    "expiring": Page(
        _("Expiring lots"),
        _("Lots in stock that have expired, or will within 30 days unless you choose otherwise."),
        ("within_days", "location", "category"),
        ("item", "location", "lot", "expires_on", "quantity", "unit"),
    ),
    "valuation": Page(
        _("Stock value"),
        _("Everything on hand, at each item’s current unit cost."),
        ("as_of", "location", "supplier", "category"),
        ("item", "quantity", "unit", "unit_cost", "value"),
    ),
    "top_movers": Page(
        _("Top movers"),
        _("What was issued most, in the last 30 days unless you choose otherwise."),
        ("since", "until", "location", "category"),
        ("item", "quantity", "unit", "value"),
    ),
    "idle": Page(
        _("Idle stock"),
        _("In stock and not issued, in the last 90 days unless you choose otherwise."),
        ("since", "location", "category"),
        ("item", "quantity", "unit", "value", "last_issued_on"),
    ),
}
_LABELS = {
    "item": _("item"),
    "supplier": _("supplier"),
    "location": _("location"),
    "lot": _("lot"),
    "unit": _("unit"),
    "expires_on": _("expiry date"),
    "last_issued_on": _("last issued"),
}
_FIGURES = {
    "count": _("rows"),
    "available": _("available"),
    "on_order": _("on order"),
    "reorder_point": _("reorder point"),
    "suggested_quantity": _("suggested"),
    "estimated_cost": _("estimated cost"),
    "quantity": _("quantity"),
    "expired_quantity": _("expired"),
    "unit_cost": _("unit cost"),
    "value": _("value"),
    "uncosted_items": _("items without a cost"),
}


class FilterForm(forms.Form):
    supplier = forms.CharField(label=_("Supplier"), required=False, widget=HintedInput(suppliers))
    category = forms.CharField(label=_("Category"), required=False, widget=HintedInput(categories))
    location = forms.CharField(
        label=_("Location"), required=False, widget=HintedInput(location_codes)
    )
    within_days = forms.IntegerField(
        label=_("Within days"), required=False, min_value=0, max_value=3650
    )
    as_of = DayField(label=_("At the end of"), required=False)
    since = DayField(label=_("Since"), required=False)
    until = DayField(label=_("Until"), required=False)
    page = forms.IntegerField(
        widget=forms.HiddenInput, required=False, min_value=1, max_value=1_000_000
    )

    def __init__(self, data: Any, names: tuple[str, ...]) -> None:
        super().__init__(data)
        self.fields = {name: self.fields[name] for name in (*names, "page")}

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", _("Choose a day that is not before the first one."))


def table(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> dict[str, Any]:
    """The context of report_table.html."""
    styles = {name: "number" if name in _FIGURES else name for name in columns}
    return {
        "headings": [(styles[name], (_LABELS | _FIGURES)[name]) for name in columns],
        "rows": [[(styles[name], _cell(name, row)) for name in columns] for row in rows],
    }


def _cell(name: str, row: dict[str, Any]) -> str:
    value = row.get(name)
    if name == "item":
        url = f"{reverse('admin:inventory_find')}?{urlencode({'term': row['sku']})}"
        return format_html('<a href="{}">{} {}</a>', url, row["sku"], row["name"])
    if isinstance(value, date):
        late = flag(_("expired")) if row.get("expired") else ""
        return format_html("<time>{}</time> {}", value, late)
    if name in ("value", "estimated_cost"):
        return money(value)
    return number(value) if name in _FIGURES else value or ""


def report_page(request: HttpRequest, kind: str) -> HttpResponse:
    if not request.user.has_perms(PERMISSIONS):
        raise PermissionDenied
    if kind not in PAGES:
        raise Http404
    form = FilterForm(request.GET, PAGES[kind].filters)
    context = {"title": PAGES[kind].title, "kind": kind, "pages": PAGES, "form": form}
    context |= admin.site.each_context(request) | {"about": PAGES[kind].about}
    if form.is_valid():
        try:
            context |= _run(kind, **form.cleaned_data)
        except ledger.NotFound as error:
            form.add_error("location", str(error))
    return TemplateResponse(request, "admin/inventory/report.html", context)


def _run(kind: str, page: int | None, **filters: Any) -> dict[str, Any]:
    page = page or 1
    end = page * PAGE_SIZE
    found = report(kind, paginate=lambda records: records[end - PAGE_SIZE : end], **filters)
    totals = {"count": found.count} | found.totals
    return {
        "table": table(found.rows, PAGES[kind].columns),
        "totals": [(_FIGURES[name], _cell(name, totals)) for name in totals if name in _FIGURES],
        "previous": page - 1,
        "next": end < found.count and page + 1,
    }
