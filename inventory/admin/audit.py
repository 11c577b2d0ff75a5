"""The audit log of AI hosts, with each write shown as the change that it made."""

import json
import re
from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.filters import TextFilter
from inventory.admin.base.lists import ReadOnlyAdmin
from inventory.admin.changes.details import describe, details_of, with_first_line
from inventory.admin.changes.undo import offers_undo
from inventory.admin.widgets.display import local_time
from inventory.models import Item, lookup_key
from mcp_endpoint.admin import AuditEntryAdmin
from mcp_endpoint.models import AuditEntry

# A long result or argument list is stored cut short, so it may not be valid JSON any more.
_CHANGE_ID = re.compile(r'"change_id": ?([0-9]{1,18})\b')
_ASKED_FOR = re.compile(r'"(?:sku|query)": ?("(?:[^"\\]|\\.)*")')
_NAMES_MONEY = (
    Q(arguments__contains="unit_cost")
    | Q(change__contains="unit_cost")
    | Q(change__contains='value"')
)
_ITEMS_NAMED = 3
_ENTRIES_FOR_HINTS = 2000


class _UserFilter(TextFilter):
    title = _("user")
    parameter_name = "user"

    def condition(self, value: str) -> Q:
        # The stored name, so that a deleted user's entries are found too.
        return Q(username__iexact=value)


class _HostFilter(TextFilter):
    title = _("AI host")
    parameter_name = "host"

    def known(self) -> list[str]:
        latest = AuditEntry.objects.order_by("-at").values_list("client_name", "host_name")
        return sorted({client or host for client, host in latest[:_ENTRIES_FOR_HINTS]} - {""})

    def condition(self, value: str) -> Q:
        return Q(client_name__iexact=value) | Q(host_name__iexact=value)


admin.site.unregister(AuditEntry)


@admin.register(AuditEntry)
class InventoryAuditAdmin(AuditEntryAdmin, ReadOnlyAdmin):
    list_display = ["when", "what", "outcome", "username", "host", "name", "calls"]
    list_filter = [_UserFilter, _HostFilter, *AuditEntryAdmin.list_filter]
    change_form_template = "admin/inventory/audit_entry.html"

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Entries hold raw arguments, results and errors, which may name any site or cost."""
        if scope.limited:
            rows = rows.filter(user_id=scope.user.pk)
        return rows if scope.sees_cost else rows.exclude(_NAMES_MONEY)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        _look_up(changelist.result_list, access.request_scope(request))
        return changelist

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        entry, scope = kwargs["obj"], access.request_scope(request)
        _look_up([entry], scope)
        context |= {"title": _("Audit entry #%(number)s") % {"number": entry.pk}, "subtitle": None}
        if entry.made:
            details = details_of(entry.made, scope)
            context |= details | {"can_undo": offers_undo(request.user, entry.made, details)}
        return super().render_change_form(request, context, **kwargs)

    @admin.display(description=_("time"), ordering="at")
    def when(self, entry: AuditEntry) -> str:
        return local_time(entry.at)

    @admin.display(description=_("what"))
    def what(self, entry: Any) -> str:
        return describe(entry.made) if entry.made else entry.item_names

    @admin.display(description=_("AI host"))
    def host(self, entry: AuditEntry) -> str:
        return entry.client_name or entry.host_name


def _look_up(entries: Sequence[Any], scope: access.Scope) -> None:
    """Gives each entry the change that it `made`, and the `item_names` that it asked about."""
    ids = {entry.pk: _change_id(entry) for entry in entries}
    asked = {entry.pk: _asked_for(entry) for entry in entries}
    changes, names = {}, {}
    if scope.user.has_perm("inventory.view_change"):
        changes = with_first_line(scope.changes(), scope).in_bulk(set(ids.values()) - {None})
    if scope.user.has_perm("inventory.view_item"):
        keys = {lookup_key(sku) for skus in asked.values() for sku in skus}
        names = dict(Item.objects.filter(sku_key__in=keys).values_list("sku_key", "name"))
    for entry in entries:
        entry.made = changes.get(ids[entry.pk])
        named = [names.get(lookup_key(sku), f"“{sku}”") for sku in asked[entry.pk]]
        entry.item_names = ", ".join(named[:_ITEMS_NAMED] + ["…"] * (len(named) > _ITEMS_NAMED))


def _change_id(entry: AuditEntry) -> int | None:
    found = _CHANGE_ID.search(entry.change)
    return int(found[1]) if found else None


def _asked_for(entry: AuditEntry) -> list[str]:
    """The first few SKUs or search words in the arguments, as the model wrote them."""
    quoted = list(dict.fromkeys(_ASKED_FOR.findall(entry.arguments)))[: _ITEMS_NAMED + 1]
    return [Truncator(json.loads(each)).chars(64) for each in quoted]
