"""The month-end page: a month's flow, what is doubtful in it, and closing or reopening it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inventory import access, ledger
from inventory.admin.base.writing import admin_actor
from inventory.admin.reports.columns import table, totals_of
from inventory.admin.reports.pages import PERMISSIONS, columns_of
from inventory.admin.widgets.charts import Series, monthly_chart
from inventory.admin.widgets.display import admin_url, local_time, report_url
from inventory.ledger import books
from inventory.models import Closing, Hold, Item, Movement
from inventory.reports import report
from inventory.reports.selection import start_of
from inventory.spreadsheets.models import Upload
from inventory.spreadsheets.uploads.steps import uploads_of

MONTH_END = (*PERMISSIONS, "inventory.view_hold", "inventory.close_month")
_EXAMPLES = 10
_LOG_ROWS = 12
_LARGE = ("data", "outcome", "all_problems")


@dataclass(frozen=True)
class Doubt:
    title: str
    advice: str
    count: int
    # A label and an address, which may be empty, for the first few.
    examples: list[tuple[str, str]]


class MonthForm(forms.Form):
    month = forms.TypedChoiceField(label=gettext_lazy("Month"), coerce=books.parse_month)

    def __init__(self, month: str | None) -> None:
        """Offers every month since the first movement, and starts on the last that has ended."""
        months = [timezone.localdate().replace(day=1)]
        first_day = Movement.objects.aggregate(day=Min("occurred_on"))["day"] or months[0]
        while len(months) < 2 or months[-1] > first_day:
            months.append((months[-1] - timedelta(1)).replace(day=1))
        super().__init__({"month": month or f"{months[1]:%Y-%m}"})
        choices = [(f"{each:%Y-%m}", _name(each)) for each in months]
        self.fields["month"].choices = choices  # type: ignore[attr-defined]


@permission_required(MONTH_END, raise_exception=True)
def month_end_page(request: HttpRequest) -> HttpResponse:
    scope, form = access.request_scope(request), MonthForm(request.GET.get("month"))
    context: dict[str, Any] = {"title": _("Month end"), "form": form, "sites": scope.sites}
    if form.is_valid():
        month = form.cleaned_data["month"]
        if request.method == "POST":
            _close_or_reopen(request, month)
            return redirect(f"{request.path}?month={month:%Y-%m}")
        context |= _state(month, scope)
        try:
            context |= _figures(month, scope)
        except ledger.LedgerError as error:
            form.add_error(None, str(error))
    context |= admin.site.each_context(request)
    return TemplateResponse(request, "admin/inventory/month_end.html", context)


def _name(month: date) -> str:
    return date_format(month, "YEAR_MONTH_FORMAT")


def _close_or_reopen(request: HttpRequest, month: date) -> None:
    try:
        if "close" in request.POST:
            ledger.close_month(month, admin_actor(request))
            messages.success(request, _("%(month)s is closed.") % {"month": _name(month)})
        elif "reopen" in request.POST:
            ledger.reopen_month(month, admin_actor(request))
            messages.success(request, _("%(month)s is open again.") % {"month": _name(month)})
    except ledger.LedgerError as error:
        messages.error(request, str(error))


def _state(month: date, scope: access.Scope) -> dict[str, Any]:
    last_day = books.month_end(month)
    return {
        "month": month,
        "month_name": _name(month),
        "is_closed": last_day <= (books.closed_through() or date.min),
        "has_ended": last_day < timezone.localdate(),
        "may_close": not scope.limited,
        "log": Closing.objects.select_related("user").order_by("-id")[:_LOG_ROWS],
    }


def _figures(month: date, scope: access.Scope) -> dict[str, Any]:
    period: dict[str, Any] = {"since": month, "until": books.month_end(month)}
    found = report("flow", scope=scope, paginate=list, group_by="category", **period)
    context: dict[str, Any] = {
        "table": table(found.rows, columns_of("flow", {"group_by": "category"}, scope)),
        "totals": totals_of(found.totals),
        "flow_url": report_url("flow", **period),
        "doubts": [doubt for doubt in _doubts(month, scope) if doubt.count],
    }
    if scope.sees_cost:
        values = dict(books.value_by_month(scope=scope))
        series = Series(_("Stock value at the end of the month"), "in", values)
        context["chart"] = monthly_chart(_("Stock value by month"), series)
        context["method"] = books.METHOD_NAMES[books.method()]
    return context


def _doubts(month: date, scope: access.Scope) -> Iterator[Doubt]:
    last_day = min(books.month_end(month), timezone.localdate())
    if scope.sees_cost:
        yield _items_without_a_cost(last_day, scope)
    yield _open_counts(month, scope)
    yield _overdue_orders(last_day, scope)


def _items_without_a_cost(last_day: date, scope: access.Scope) -> Doubt:
    held = {each.item_id for each in books.stock_on(last_day, scope=scope) if each.uncosted}
    # What has sold out is missing from the cost of goods sold all the same.
    costless = Item.objects.filter(unit_cost=None)
    moved = books.flow(last_day.replace(day=1), last_day, items=costless, scope=scope).uncosted
    ids = moved | held
    examples = Item.objects.filter(pk__in=sorted(ids)[:_EXAMPLES]).order_by("sku_key")
    return Doubt(
        _("Items without a cost"),
        _("Their stock and movements add nothing to the values. Give each a unit cost."),
        len(ids),
        [(f"{i.sku} {i.name}", admin_url(Item, i.pk)) for i in examples],
    )


def _open_counts(month: date, scope: access.Scope) -> Doubt:
    """A count in a form is booked at once, so only an uploaded sheet can be left open."""
    own = uploads_of(scope.user)
    uploads = (own if scope.limited else Upload.objects.all()).filter(
        status=Upload.Status.PREVIEWED, created_at__gte=start_of(month)
    )
    first = list(uploads.select_related("user").defer(*_LARGE).order_by("created_at")[:_EXAMPLES])
    linked = set(own.filter(pk__in=[each.pk for each in first]).values_list("pk", flat=True))
    return Doubt(
        _("Counts still open"),
        _("These sheets were previewed and never imported. Import any that count this month."),
        uploads.count(),
        [
            (
                f"{each.name} · {each.user} · {local_time(each.created_at)}",
                reverse("admin:inventory_upload", args=[each.pk]) if each.pk in linked else "",
            )
            for each in first
        ],
    )


def _overdue_orders(last_day: date, scope: access.Scope) -> Doubt:
    holds = scope.holds().filter(
        status=Hold.Status.OPEN, due_on__lte=last_day, due_on__lt=timezone.localdate()
    )
    orders = holds.values("reference", "party").annotate(due=Min("due_on"), lines=Count("*"))
    overdue = reverse("admin:inventory_hold_changelist", query={"status": "overdue"})
    return Doubt(
        _("Orders overdue"),
        _("They were due by the end of this month. If the goods did move, book them on that day."),
        orders.count(),
        [
            (
                " · ".join(filter(None, [order["reference"], order["party"], str(order["due"])])),
                report_url("order", reference=order["reference"])
                if order["reference"]
                else overdue,
            )
            for order in orders.order_by("due", "reference")[:_EXAMPLES]
        ],
    )
