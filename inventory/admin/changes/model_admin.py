"""The list of changes, and a change's page."""

import re
from typing import Any

from django.contrib import admin
from django.db.models import Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.filters import ChangeKindFilter, UserFilter
from inventory.admin.base.lists import ReadOnlyAdmin
from inventory.admin.changes import undo
from inventory.admin.changes.details import describe, details_of, with_first_line
from inventory.admin.widgets.display import local_time
from inventory.models import Change, Via, of_reference

# Text has no index, so without a period only this many of the newest changes are searched.
_SEARCHED = 20_000


@admin.register(Change)
class ChangeAdmin(ReadOnlyAdmin):
    list_display = (
        *("number", "day", "what", "user", "through", "reference", "party", "reason", "when"),
    )
    list_filter = (ChangeKindFilter, "via", ("occurred_on", admin.DateFieldListFilter), UserFilter)
    search_fields = ("reference", "reason", "client", "party")
    search_help_text = _(
        "A number or a whole reference. In the last 20,000 changes or the chosen period, also part"
        " of a reference, reason, client, customer or supplier"
    )
    ordering = ("-id",)
    sortable_by = ("number", "day", "when")
    change_form_template = "admin/inventory/change.html"
    fields = ("at",)

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        return with_first_line(scope.changes(rows), scope)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("<int:pk>/undo/", view(undo.UndoView.as_view()), name="inventory_undo"),
            path(
                "undo/", view(undo.UndoConnectionView.as_view()), name="inventory_undo_connection"
            ),
            *super().get_urls(),
        ]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        if not (term := search_term.strip()):
            return queryset, False
        recent = Change.log.all()
        if "occurred_on__gte" in request.GET:
            recent = queryset
        else:
            newest = recent.aggregate(id=Max("id"))["id"] or 0
            recent = recent.filter(pk__gt=newest - _SEARCHED)
        with_text, _duplicates = super().get_search_results(request, recent, term)
        movements = access.request_scope(request).movements().filter(of_reference(term))
        found: list[Any] = [with_text.order_by().values("pk"), movements.values("change")]
        if number := re.fullmatch(r"#?([0-9]{1,18})", term):
            found.append(Change.log.filter(pk=number[1]).values("pk"))
        return queryset.filter(Q(pk__in=found[0].union(*found[1:]))), False

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        change, user = kwargs["obj"], request.user
        details = details_of(change, access.request_scope(request))
        is_stock = change.kind == Change.Kind.STOCK
        title = _("Stock change %(change)s") if is_stock else _("Change %(change)s")
        context |= details | {
            "title": title % {"change": change},
            "subtitle": None,
            "can_undo": undo.offers_undo(user, change, details),
        }
        by_connection = change.user_id and change.via in (Via.MCP, Via.REST)
        if by_connection and user.has_perms(undo.UNDO_CONNECTION):
            context["undo_connection_url"] = undo.undo_connection_url(change)
        return super().render_change_form(request, context, **kwargs)

    @admin.display(description=_("number"), ordering="id")
    def number(self, change: Change) -> str:
        return str(change)

    @admin.display(description=_("date"), ordering="occurred_on")
    def day(self, change: Change) -> str:
        return str(change.occurred_on)

    @admin.display(description=_("booked at"), ordering="at")
    def when(self, change: Change) -> str:
        return local_time(change.at)

    @admin.display(description=_("what"))
    def what(self, change: Change) -> str:
        return describe(change)

    @admin.display(description=_("made through"))
    def through(self, change: Change) -> str:
        return change.client or change.get_via_display()
