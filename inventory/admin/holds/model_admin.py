"""The list of holds: reserved and expected stock."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.filters import HoldStatusFilter, LocationFilter, PartyFilter
from inventory.admin.base.lists import ItemSearchMixin, ReadOnlyAdmin
from inventory.admin.base.selection import redirect_with_rows
from inventory.admin.changes.details import latest_edits
from inventory.admin.holds.forms import HoldsView, ReleaseView, UpdateView
from inventory.admin.stock.actions import STOCK_ACTIONS
from inventory.admin.widgets.display import (
    flag,
    link_column,
    local_time,
    number,
    number_column,
    order_link,
)
from inventory.models import Hold, lookup_key

_FULFILLED_BY = {Hold.Kind.RESERVED.value: "issue", Hold.Kind.EXPECTED.value: "receive"}


@admin.register(Hold)
class HoldAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = (
        *("number", "kind", "order", "party", "item_", "quantity_", "fulfilled_", "location_"),
        *("due", "state"),
    )
    list_select_related = ("item", "location")
    list_filter = (HoldStatusFilter, "kind", PartyFilter, LocationFilter)
    ordering = ("-id",)
    search_help_text = _(
        "A whole reference, customer or supplier, or an item’s name, SKU, alias or barcode"
    )
    actions = ("fulfil", "release")
    change_form_template = "admin/inventory/hold.html"

    item_ = link_column("item", _("item"))
    location_ = link_column("location", _("location"))
    quantity_ = number_column("quantity", _("quantity"))
    fulfilled_ = number_column("fulfilled", _("fulfilled so far"))

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        return scope.holds(rows)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        is_purchase = obj and obj.kind == Hold.Kind.EXPECTED
        cost = ["cost"] if is_purchase and access.request_scope(request).sees_cost else []
        return [
            *("kind", "state", "item_", "quantity_", "fulfilled_", *cost),
            *("order", "party", "location_", "due", "made"),
        ]

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        context["edits"] = latest_edits(access.request_scope(request), hold=kwargs["obj"])
        return super().render_change_form(request, context, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("update/", view(UpdateView.as_view()), name="inventory_hold_update"),
            path("release/", view(ReleaseView.as_view()), name="inventory_hold_release"),
            *super().get_urls(),
        ]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        found, _duplicates = super().get_search_results(request, queryset, search_term)
        if key := lookup_key(search_term):
            found |= queryset.filter(Q(reference_key=key) | Q(party_key=key))
        return found, False

    def has_release_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(HoldsView.permission)

    @admin.action(description=_("Issue or receive"), permissions=["move"])
    def fulfil(self, request: HttpRequest, holds: QuerySet[Hold]) -> HttpResponse | None:
        kinds = set(holds.order_by().values_list("kind", flat=True).distinct())
        if len(kinds) != 1:
            messages.error(request, _("Choose either reserved or expected holds, not both."))
            return None
        return redirect_with_rows(
            request, STOCK_ACTIONS[_FULFILLED_BY[kinds.pop()]].url, "hold", holds
        )

    @admin.action(description=_("Release"), permissions=["release"])
    def release(self, request: HttpRequest, holds: QuerySet[Hold]) -> HttpResponse | None:
        return redirect_with_rows(request, reverse("admin:inventory_hold_release"), "hold", holds)

    @admin.display(description=_("number"), ordering="id")
    def number(self, hold: Hold) -> str:
        return f"#{hold.pk}"

    @admin.display(description=_("reference"), ordering="reference_key")
    def order(self, hold: Hold) -> str:
        return order_link(hold.reference)

    @admin.display(description=_("status"), ordering="status")
    def state(self, hold: Hold) -> str:
        waits = hold.backorder and hold.status == Hold.Status.OPEN
        return format_html(
            "{} {}", hold.get_status_display(), flag(_("backorder")) if waits else ""
        )

    @admin.display(description=_("unit cost"))
    def cost(self, hold: Hold) -> str:
        return number(hold.unit_cost)

    @admin.display(description=_("created"))
    def made(self, hold: Hold) -> str:
        return f"{local_time(hold.created_at)} {hold.user or ''}"

    @admin.display(description=_("due date"), ordering="due_on")
    def due(self, hold: Hold) -> str:
        return format_html("{} {}", hold.due_on or "", flag(_("overdue")) if hold.overdue else "")
