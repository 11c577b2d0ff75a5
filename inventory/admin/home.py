"""The home page: what needs attention today."""

from datetime import date
from typing import Any

from django.db.models import Count
from django.template import Context
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory import access, summary
from inventory.admin.base.filters import blocked_stock, expired_stock
from inventory.admin.changes.details import with_first_line
from inventory.admin.reports.columns import table
from inventory.admin.reports.pages import PERMISSIONS
from inventory.admin.widgets.charts import Series, daily_chart, last_days
from inventory.models import Action, Hold, Via
from inventory.reports import report

CHART_DAYS = 30
_ROWS = 6
_CHANGES = 4
_OUT = (Action.ISSUE, Action.DISCARD)


def home(context: Context) -> dict[str, Any]:
    user = context["user"]
    if not user.has_perms((*PERMISSIONS, "inventory.view_change", "inventory.view_hold")):
        return {}
    scope = access.request_scope(context["request"])
    totals = summary.totals(scope)
    reorder = report("reorder", scope=scope, limit=_ROWS)
    expiring = report("expiring", scope=scope, limit=_ROWS)
    overdue = scope.holds().filter(status=Hold.Status.OPEN, due_on__lt=timezone.localdate())
    by_hosts = with_first_line(scope.changes().filter(via=Via.MCP), scope)
    days = last_days(CHART_DAYS)
    received, issued = movements_by_day(days, scope)
    series = [
        Series(_("Received"), "in", received),
        Series(_("Issued or discarded"), "out", issued),
    ]
    return {
        "perms": context["perms"],
        "totals": totals,
        "sites": scope.sites,
        "reorder_count": reorder.count,
        "expired_count": scope.balances().filter(expired_stock()).count(),
        "blocked_count": totals.blocked_units and scope.balances().filter(blocked_stock()).count(),
        "expiring_count": expiring.count,
        "overdue_count": overdue.count(),
        "reorder": table(reorder.rows, ("item", "available", "suggested_quantity")),
        "expiring": table(expiring.rows, ("item", "expires_on", "quantity")),
        "chart": daily_chart(_("Movements a day"), days, series),
        "by_hosts": by_hosts.order_by("-id")[:_CHANGES],
    }


def movements_by_day(
    days: list[date], scope: access.Scope
) -> tuple[dict[date, int], dict[date, int]]:
    """Counts movements in and out. Quantities are not summed, because their units differ."""
    rows = scope.movements().filter(
        action__in=(Action.RECEIVE, *_OUT), occurred_on__range=(days[0], days[-1])
    )
    counts = rows.values_list("action", "occurred_on").annotate(movements=Count("*")).order_by()
    received, issued = dict.fromkeys(days, 0), dict.fromkeys(days, 0)
    for action, day, movements in counts:
        (issued if action in _OUT else received)[day] += movements
    return received, issued
