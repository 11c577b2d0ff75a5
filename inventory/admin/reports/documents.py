"""The purchase order, delivery note and pick list, laid out for paper."""

from collections import defaultdict
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import access
from inventory.admin.reports.columns import table
from inventory.admin.reports.filters import FilterForm
from inventory.admin.reports.pages import pages_for
from inventory.admin.scanning.labels import Label
from inventory.admin.widgets.display import report_url
from inventory.models import Action, Hold
from inventory.reports import Report
from inventory.reports.selection import Row, not_undone


def order_page(request: HttpRequest) -> HttpResponse:
    """A reference with both sales and purchases gives two documents."""
    if not (found := _whole_report(request, "order")):
        return _back_to_report(request, "order")
    scope = access.request_scope(request)
    # Of a released line, only what had already left or arrived is still part of the order.
    lines = [row for row in found.rows if row["fulfilled"] or row["remaining"]]
    purchases = [row for row in lines if row["kind"] == Hold.Kind.EXPECTED]
    sales = [row for row in lines if row["kind"] == Hold.Kind.RESERVED]
    if not lines:
        messages.warning(request, _("Every line of this order was released."))
        return _back_to_report(request, "order")
    lots = _lots_shipped(sales, scope)
    context = {
        "title": _("Delivery note") if sales else _("Purchase order"),
        "purchases": purchases and _purchase_order(purchases, scope),
        "sales": sales and _heading(sales),
        "shipped": [row | {"lots": lots[row["hold_id"]]} for row in sales],
    }
    return _render(request, "print_order", found, context)


def pick_page(request: HttpRequest) -> HttpResponse:
    if not (found := _whole_report(request, "pick")):
        return _back_to_report(request, "pick")
    context = {
        "title": _("Pick list"),
        "party": found.details["party"],
        "rows": found.rows,
        "short": table(found.details["short"], ("item", "quantity", "unit")),
    }
    return _render(request, "print_pick", found, context)


def _whole_report(request: HttpRequest, kind: str) -> Report | None:
    if kind not in pages_for(request.user):
        raise PermissionDenied
    form = FilterForm(request.GET, kind, access.request_scope(request))
    return form.run(slice(None)) if request.GET.get("reference", "").strip() else None


def _back_to_report(request: HttpRequest, kind: str) -> HttpResponse:
    """The report's page says what is wrong, and has the form to mend it."""
    return redirect(f"{report_url(kind)}?{request.GET.urlencode()}")


def _render(request: HttpRequest, name: str, found: Report, context: Any) -> HttpResponse:
    reference = found.details["reference"]
    context |= {"label": Label(reference, ""), "today": timezone.localdate()}
    context |= admin.site.each_context(request) | {"subtitle": reference}
    return TemplateResponse(request, f"admin/inventory/{name}.html", context)


def _heading(rows: list[Row]) -> dict[str, Any]:
    parties = dict.fromkeys(filter(None, (row["party"] for row in rows)))
    return {"party": ", ".join(parties)}


def _purchase_order(rows: list[Row], scope: access.Scope) -> dict[str, Any]:
    rows = [row | {"ordered": row["fulfilled"] + row["remaining"]} for row in rows]
    values = [row.get("value") for row in rows]
    # A total that left out a line without a cost would mislead the supplier.
    total = None if None in values else sum(filter(None, values))
    return _heading(rows) | {"rows": rows, "sees_cost": scope.sees_cost, "total": total}


def _lots_shipped(rows: list[Row], scope: access.Scope) -> dict[int, list[Row]]:
    """By hold. The customer needs these for a recall."""
    issues = scope.movements(not_undone(Action.ISSUE)).exclude(lot="")
    issues = issues.filter(hold__in=[row["hold_id"] for row in rows])
    lots = defaultdict(list)
    for each in issues.values("hold", "lot").annotate(moved=Sum("quantity")).order_by("lot"):
        lots[each["hold"]].append({"lot": each["lot"], "quantity": -each["moved"]})
    return lots
