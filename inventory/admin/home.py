"""The home page: what needs attention today."""

from datetime import date
from typing import Any

from django.db.models import Count, Value
from django.template import Context
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import summary
from inventory.admin.changes import with_first_line
from inventory.admin.views.reports import PERMISSIONS, table
from inventory.admin.widgets.charts import Series, daily_chart, last_days
from inventory.admin.widgets.display import money
from inventory.models import Action, Change, Hold, Movement, Via
from inventory.reports import report
from inventory.reports.selection import end_of, start_of

CHART_DAYS = 30
_ROWS = 6
_CHANGES = 4
_OUT = (Action.ISSUE, Action.DISCARD)


def home(context: Context) -> dict[str, Any]:
    user = context["user"]
    if not user.has_perms((*PERMISSIONS, "inventory.view_change", "inventory.view_hold")):
        return {}
    totals = summary.totals()
    reorder, expiring = report("reorder", limit=_ROWS), report("expiring", limit=_ROWS)
    overdue = Hold.objects.filter(status=Hold.Status.OPEN, due_on__lt=timezone.localdate())
    days = last_days(CHART_DAYS)
    received, issued = movements_by_day(days)
    series = [
        Series(_("Received"), "in", received),
        Series(_("Issued or discarded"), "out", issued),
    ]
    return {
        "perms": context["perms"],
        "totals": totals,
        "value": money(totals.value),
        "expiring_count": expiring.count,
        "overdue_count": overdue.count(),
        "reorder": table(reorder.rows, ("item", "available", "suggested_quantity")),
        "expiring": table(expiring.rows, ("item", "expires_on", "quantity")),
        "chart": daily_chart(_("Movements a day"), days, series),
        "by_hosts": with_first_line(Change.objects.filter(via=Via.MCP)).order_by("-id")[:_CHANGES],
    }


def movements_by_day(days: list[date]) -> tuple[dict[date, int], dict[date, int]]:
    """Counts movements in and out. Quantities are not summed, because their units differ."""
    # One index range for each day. Grouping by date makes SQLite call Python for every row.
    first, *others = (
        Movement.objects.filter(
            action__in=(Action.RECEIVE, *_OUT),
            at__gte=start_of(day),
            at__lt=end_of(day),
        )
        .values_list("action")
        .annotate(day=Value(number), movements=Count("*"))
        for number, day in enumerate(days)
    )
    received, issued = dict.fromkeys(days, 0), dict.fromkeys(days, 0)
    for action, number, movements in first.union(*others, all=True):
        (issued if action in _OUT else received)[days[number]] += movements
    return received, issued
