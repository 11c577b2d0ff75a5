"""The morning digest: what needs one person's attention, in their sites. It names no cost."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.events.notices.text import fill, link
from inventory.models import Hold, Via
from inventory.reports import PERMISSIONS, report

# The whole digest must fit in a chat message.
_ROWS = 4


class _Section(NamedTuple):
    title: str
    total: int
    lines: list[str]
    url: str


def digest(user: Any) -> str:
    """Empty if nothing needs attention."""
    scope = Scope(user)
    wanted = (
        (_low, PERMISSIONS["reorder"]),
        (_expiring, PERMISSIONS["expiring"]),
        (_overdue, "inventory.view_hold"),
        (_by_assistants, "inventory.view_change"),
    )
    sections = (read(scope) for read, permission in wanted if user.has_perm(permission))
    return "\n\n".join("\n".join(_lines(section)) for section in sections if section.total)


def _lines(section: _Section) -> Iterator[str]:
    yield f"{section.title}: {section.total:,}"
    yield from (f"• {line}" for line in section.lines)
    yield section.url


def _low(scope: Scope) -> _Section:
    found = report("reorder", scope=scope, limit=_ROWS)
    message = _("%(sku)s %(name)s: %(available)s %(unit)s available")
    lines = [fill(message, **row) for row in found.rows]
    return _Section(_("To reorder"), found.count, lines, link("admin:inventory_report", "reorder"))


def _expiring(scope: Scope) -> _Section:
    found = report("expiring", scope=scope, limit=_ROWS)
    message = _("%(sku)s %(name)s: %(quantity)s %(unit)s of lot %(lot)s, good until %(expires_on)s")
    lines = [fill(message, **row) for row in found.rows]
    url = link("admin:inventory_report", "expiring")
    return _Section(_("Expiring lots"), found.count, lines, url)


def _overdue(scope: Scope) -> _Section:
    holds = scope.holds().filter(status=Hold.Status.OPEN, due_on__lt=timezone.localdate())
    lines = [
        fill(
            _("%(order)s: %(quantity)s %(unit)s of %(name)s %(kind)s, due %(day)s"),
            order=hold.reference or f"#{hold.pk}",
            quantity=hold.quantity,
            unit=hold.item.unit,
            name=hold.item.name,
            kind=hold.get_kind_display(),
            day=hold.due_on,
        )
        for hold in holds.select_related("item").order_by("due_on", "pk")[:_ROWS]
    ]
    url = link("admin:inventory_hold_changelist", query="?status=overdue")
    return _Section(_("Overdue holds"), holds.count(), lines, url)


def _by_assistants(scope: Scope) -> _Section:
    changes = scope.changes().filter(via=Via.MCP, at__gte=timezone.now() - timedelta(days=1))
    groups = changes.values("user__username", "client").annotate(count=Count("pk"))
    lines = [
        fill(
            _("%(user)s, through %(client)s: %(count)s"),
            user=group["user__username"],
            client=group["client"] or "MCP",
            count=group["count"],
        )
        for group in groups.order_by("-count", "user__username")[:_ROWS]
    ]
    url = link("admin:inventory_change_changelist", query="?kind=all&via__exact=mcp")
    return _Section(_("Changes by AI assistants in the last 24 hours"), changes.count(), lines, url)
