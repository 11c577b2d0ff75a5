"""What an item's page shows above its form."""

from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Sum
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.admin.base.lists import PAGE_SIZE
from inventory.admin.changes.details import latest_edits
from inventory.admin.widgets.charts import Series, daily_chart, last_days
from inventory.models import Edit, Hold, Item

CHART_DAYS = 60
_MOVEMENTS = 10


def overview(item: Item, scope: Scope) -> dict[str, Any]:
    """The item must come from `scope.items()`."""
    user = scope.user
    context: dict[str, Any] = {"title": item.name, "subtitle": None, "overview": True}
    # Imports skip the field's validator, so check the scheme before making it a link.
    if item.esa_url.lower().startswith(("https://", "http://")):
        context["esa_url"] = item.esa_url
    if user.has_perm("inventory.view_balance"):
        balances = scope.balances(item.balances.filter(quantity__gt=0)).select_related("location")
        context["balances"] = balances.order_by("location__code_key", "expires_on")[:PAGE_SIZE]
    if user.has_perm("inventory.view_hold"):
        holds = scope.holds(item.holds.filter(status=Hold.Status.OPEN))
        context["holds"] = holds.select_related("location").order_by("id")[:PAGE_SIZE]
    if user.has_perm("inventory.view_movement"):
        movements = scope.movements(item.movements.select_related("location", "user", "change"))
        context["movements"] = movements.order_by("-at", "-id")[:_MOVEMENTS]
        days = last_days(CHART_DAYS)
        point = item.reorder_point
        context["chart"] = daily_chart(
            _("Stock over time"),
            days,
            [Series(_("On hand at the end of the day"), "in", closing_stock(item, days, scope))],
            gap=0,
            threshold=None if point is None else (_("Reorder point"), point),
        )
    context["edits"] = latest_edits(scope, item=item, subject=Edit.Subject.ITEM)
    return context


def closing_stock(item: Item, days: list[date], scope: Scope) -> dict[date, Decimal]:
    """Each day's closing stock, worked back from today so that older movements are not read."""
    recent = scope.movements(item.movements.filter(occurred_on__gte=days[0]))
    moved = dict(recent.values_list("occurred_on").annotate(Sum("quantity")).order_by())
    level, closing = item.on_hand, {}
    for day in reversed(days):
        closing[day] = level
        level -= moved.get(day, 0)
    return closing
