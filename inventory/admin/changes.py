"""Changes, and undoing them."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory import ledger
from inventory.admin.base.filters import UserFilter
from inventory.admin.base.lists import ReadOnlyAdmin
from inventory.admin.base.writing import LedgerView, SubmitOnceForm, success_result
from inventory.admin.widgets.display import admin_url, flag, link, local_time
from inventory.models import Action, Balance, Change, Movement

_LINES_SHOWN = 200


def with_first_line(changes: QuerySet[Change]) -> QuerySet[Change]:
    """Annotates each change with its first movement. An import has too many to load them all."""
    lines = Movement.objects.filter(change=OuterRef("pk")).order_by("at", "id")
    first = {"action": "action", "name": "item__name", "item": "item"}
    return changes.select_related("user", "undone_by").annotate(
        **{f"first_{name}": Subquery(lines.values(field)[:1]) for name, field in first.items()},
        other_items=Exists(lines.exclude(item=OuterRef("first_item"))),
    )


def describe(change: Any) -> str:
    """Describes a change in a few words. It must come from `with_first_line`."""
    if not change.first_action:
        return ""
    words = (
        _("%(action)s: %(item)s and others") if change.other_items else _("%(action)s: %(item)s")
    )
    text = words % {
        "action": capfirst(Action(change.first_action).label),
        "item": change.first_name,
    }
    undone = flag(_("undone")) if hasattr(change, "undone_by") else ""
    return format_html("{} {}", link(change, text), undone)


def may_undo(user: Any, change: Change) -> bool:
    may_undo_any = user.has_perm("inventory.undo_any_change")
    return user.has_perm("inventory.add_change") and (may_undo_any or change.user_id == user.pk)


def _lines_of(change: Change) -> dict[str, Any]:
    rows = change.movements.select_related("item", "location").order_by("at", "id")
    balance = Balance.objects.filter(
        **{name: OuterRef(name) for name in ("item", "location", "lot")}
    )
    rows = rows.annotate(expires_on=Subquery(balance.values("expires_on")))
    movements = list(rows[: _LINES_SHOWN + 1])
    return {"movements": movements[:_LINES_SHOWN], "more": len(movements) > _LINES_SHOWN}


class UndoForm(SubmitOnceForm):
    reason = forms.CharField(label=_("Reason"), required=False, max_length=500)


class UndoView(LedgerView):
    permission = "inventory.add_change"
    form_class = UndoForm
    template_name = "admin/inventory/undo.html"

    @cached_property
    def change(self) -> Change:
        change = get_object_or_404(Change, pk=self.kwargs["pk"])
        if not may_undo(self.request.user, change):
            raise PermissionDenied
        return change

    def write(self, form: forms.Form) -> dict[str, Any]:
        undone = ledger.undo(self.change.pk, self.actor, reason=form.cleaned_data["reason"])
        message = _("Change %(change)s is undone.") % {"change": self.change}
        return success_result(admin_url(Change, undone.change.pk), message, undone.warnings)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        title = _("Undo change %(change)s") % {"change": self.change}
        return super().get_context_data(title=title, **_lines_of(self.change), **kwargs)


@admin.register(Change)
class ChangeAdmin(ReadOnlyAdmin):
    list_display = ("number", "when", "what", "user", "through", "reference", "reason")
    list_filter = ("via", ("at", admin.DateFieldListFilter), UserFilter)
    search_fields = ("reference", "reason", "client")
    search_help_text = _("Reference, reason or client")
    ordering = ("-id",)
    sortable_by = ("number", "when")
    change_form_template = "admin/inventory/change.html"
    fields = ("at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Change]:
        return with_first_line(super().get_queryset(request).filter(kind=Change.Kind.STOCK))

    def get_urls(self) -> list[URLPattern]:
        undo = self.admin_site.admin_view(UndoView.as_view())
        return [path("<int:pk>/undo/", undo, name="inventory_undo"), *super().get_urls()]

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        change = kwargs["obj"]
        final = change.undoes_id or hasattr(change, "undone_by")
        context |= _lines_of(change) | {
            "title": _("Stock change %(change)s") % {"change": change},
            "subtitle": None,
            "can_undo": not final and may_undo(request.user, change),
        }
        return super().render_change_form(request, context, **kwargs)

    @admin.display(description=_("number"), ordering="id")
    def number(self, change: Change) -> str:
        return str(change)

    @admin.display(description=_("time"), ordering="at")
    def when(self, change: Change) -> str:
        return local_time(change.at)

    @admin.display(description=_("what"))
    def what(self, change: Change) -> str:
        return describe(change)

    @admin.display(description=_("made through"))
    def through(self, change: Change) -> str:
        return change.client or change.get_via_display()
