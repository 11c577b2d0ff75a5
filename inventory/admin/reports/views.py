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
from inventory.admin.reports.columns import COLUMNS, table, totals_of
from inventory.admin.reports.filters import FilterForm
from inventory.admin.reports.next_steps import next_steps
from inventory.admin.reports.pages import PAGES, columns_of, pages_for
from inventory.admin.widgets.display import number
from inventory.ledger import books
from inventory.reports import Report
from inventory.reports.costs import is_cost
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
            "totals": _totals(kind, found),
            "details": found.details,
            "short": table(found.details.get("short", ()), ("item", "quantity", "unit")),
            "next_steps": next_steps(kind, found, form.filters, form.scope),
            "method": kind in _COSTED
            and form.scope.sees_cost
            and books.METHOD_NAMES[books.method()],
            "previous": page - 1,
            "next": page * PAGE_SIZE < found.count and page + 1,
        }
    context |= admin.site.each_context(request)
    return TemplateResponse(request, "admin/inventory/report.html", context)


def _totals(kind: str, found: Report) -> list[tuple[Any, str]]:
    totals = {"count": found.count} | found.totals
    if kind == "trace":  # Beside what was received and issued, "quantity" would not say which.
        totals["on_hand"] = totals.pop("quantity")
    return totals_of(totals)


def _download(form: FilterForm, format: str) -> FileResponse | None:
    """None if there is nothing to download. The form then says why."""
    if not (found := form.run(slice(MAX_DOWNLOAD_ROWS))):
        return None
    if found.count > MAX_DOWNLOAD_ROWS:
        message = _("A download has at most %(most)s rows. Narrow the report with a filter.")
        form.add_error(None, message % {"most": number(MAX_DOWNLOAD_ROWS)})
        return None
    names = columns_of(form.kind, form.filters, form.scope)
    columns = [part for name in names for part in COLUMNS[name].in_files()]
    columns = [column for column in columns if form.scope.sees_cost or not is_cost(column.name)]
    rows = ([column.value(row) for column in columns] for row in found.rows)
    file = BytesIO()
    write_table(file, format, [str(capfirst(column.label)) for column in columns], rows)
    file.seek(0)
    days = [(form.filters | found.details).get(name) for name in ("as_of", "since", "until")]
    period = "_".join(str(day) for day in days if day) or timezone.localdate()
    return FileResponse(file, as_attachment=True, filename=f"{form.kind}_{period}.{format}")
