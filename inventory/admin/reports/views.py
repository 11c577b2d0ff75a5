"""A report as a page, or whole as a file."""

from io import BytesIO
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from inventory import access
from inventory.admin.base.lists import PAGE_SIZE
from inventory.admin.reports.columns import COLUMNS, Column, table, total_names, totals_of
from inventory.admin.reports.filters import FilterForm
from inventory.admin.reports.next_steps import next_steps
from inventory.admin.reports.pages import PAGES, columns_of, pages_for
from inventory.admin.widgets.display import number
from inventory.ledger import books
from inventory.money import currency
from inventory.reports import Report
from inventory.reports.costs import is_cost
from inventory.reports.selection import Row
from inventory.spreadsheets.export import write_table

_COSTED = ("valuation", "flow")
FORMATS = ("xlsx", "csv")
# A file is built in memory, within the request.
MAX_DOWNLOAD_ROWS = 20_000


def report_page(request: HttpRequest, kind: str) -> HttpResponseBase:
    pages = pages_for(request.user)
    if kind not in PAGES:
        raise Http404
    if kind not in pages:
        raise PermissionDenied
    form = FilterForm(request.GET, kind, access.request_scope(request))
    if (format := request.GET.get("format")) in FORMATS and (file := _download(form, format)):
        return file
    context = {"title": pages[kind].title, "about": pages[kind].about, "form": form}
    context |= {"kind": kind, "pages": list(pages.items()), "sites": form.scope.sites}
    page = (form.is_valid() and form.cleaned_data["page"]) or 1
    if found := form.run(slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)):
        context |= {
            "table": table(found.rows, columns_of(kind, form.filters, form.scope)),
            "totals": totals_of(_totals(kind, found)),
            "details": found.details,
            "short": table(found.details.get("short", ()), ("item", "quantity", "unit")),
            "next_steps": next_steps(kind, found, form.filters, form.scope),
            "method": _method(form),
            "previous": page - 1,
            "next": page * PAGE_SIZE < found.count and page + 1,
        }
    context |= admin.site.each_context(request)
    return TemplateResponse(request, "admin/inventory/report.html", context)


def _totals(kind: str, found: Report) -> Row:
    totals = {"count": found.count} | found.totals
    if kind == "trace":  # Beside what was received and issued, "quantity" would not say which.
        totals["on_hand"] = totals.pop("quantity")
    return totals


def _method(form: FilterForm) -> str:
    is_costed = form.kind in _COSTED and form.scope.sees_cost
    return str(books.METHOD_NAMES[books.method()]) if is_costed else ""


def _file_columns(names: list[str], scope: access.Scope) -> list[Column]:
    columns = [part for name in names for part in COLUMNS[name].in_files()]
    return [column for column in columns if scope.sees_cost or not is_cost(column.name)]


def _file_totals(form: FilterForm, found: Report, columns: list[Column]) -> list[tuple[str, Any]]:
    """The page's totals as exact numbers, and what its money is measured in."""
    totals = _totals(form.kind, found)
    figures = _file_columns(total_names(totals), form.scope)
    facts = [(column.label, column.value(totals)) for column in figures]
    if method := _method(form):
        facts.append((_("costing method"), method))
    if currency() and any(is_cost(column.name) for column in columns):
        facts.append((_("currency"), currency()))
    return [(str(capfirst(label)), value) for label, value in facts]


def _download(form: FilterForm, format: str) -> FileResponse | None:
    """None if there is nothing to download. The form then says why."""
    if not (found := form.run(slice(MAX_DOWNLOAD_ROWS))):
        return None
    if found.count > MAX_DOWNLOAD_ROWS:
        message = _("A download has at most %(most)s rows. Narrow the report with a filter.")
        form.add_error(None, message % {"most": number(MAX_DOWNLOAD_ROWS)})
        return None
    columns = _file_columns(columns_of(form.kind, form.filters, form.scope), form.scope)
    headings = [str(capfirst(column.label)) for column in columns]
    rows = ([column.value(row) for column in columns] for row in found.rows)
    file = BytesIO()
    write_table(file, format, headings, rows, _file_totals(form, found, columns))
    file.seek(0)
    days = [(form.filters | found.details).get(name) for name in ("as_of", "since", "until")]
    period = "_".join(str(day) for day in days if day) or timezone.localdate()
    return FileResponse(file, as_attachment=True, filename=f"{form.kind}_{period}.{format}")
