"""The list of holds: reserved and expected stock."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory.admin.base.filters import HoldStatusFilter
from inventory.admin.base.lists import ItemSearchMixin, ReadOnlyAdmin
from inventory.admin.base.selection import redirect_with_rows
from inventory.admin.hold_forms import HoldsView, ReleaseView, UpdateView
from inventory.admin.stock.actions import STOCK_ACTIONS
from inventory.admin.widgets.display import flag, link_column, local_time, number_column
from inventory.models import Hold, lookup_key

_FULFILLED_BY = {Hold.Kind.RESERVED.value: "issue", Hold.Kind.EXPECTED.value: "receive"}


@admin.register(Hold)
class HoldAdmin(ItemSearchMixin, ReadOnlyAdmin):
    list_display = ("number", "kind", "reference", "item_", "quantity_", "due", "status", "user")
    list_select_related = ("item", "user")
    list_filter = (HoldStatusFilter, "kind")
    ordering = ("-id",)
    search_help_text = _("A whole reference, or an item’s name, SKU, alias or barcode")
    actions = ("fulfil", "release")
    fields = (
        *("kind", "status", "item", "quantity", "fulfilled"),
        *("reference", "due", "made"),
    )
    change_form_template = "admin/inventory/hold.html"

    item_ = link_column("item", _("item"))
    quantity_ = number_column("quantity", _("quantity"))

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
            found |= queryset.filter(reference_key=key)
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

    @admin.display(description=_("created"))
    def made(self, hold: Hold) -> str:
        return f"{local_time(hold.created_at)} {hold.user or ''}"

    @admin.display(description=_("due date"), ordering="due_on")
    def due(self, hold: Hold) -> str:
        return format_html("{} {}", hold.due_on or "", flag(_("overdue")) if hold.overdue else "")
