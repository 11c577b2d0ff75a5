from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.deleting import ProtectHistoryMixin
from inventory.admin.base.editing import LedgerFormMixin
from inventory.admin.base.lists import PAGE_SIZE, LargeTableAdmin
from inventory.admin.location_form import LocationForm
from inventory.admin.scanning.labels import print_labels
from inventory.admin.stock.actions import stock_admin_actions
from inventory.admin.widgets.pickers import location_label
from inventory.ledger.storage.locks import lock_all
from inventory.models import Location, lookup_key


@admin.register(Location)
class LocationAdmin(LedgerFormMixin, ProtectHistoryMixin, LargeTableAdmin):
    list_display = ("code", "name", "sellable")
    list_filter = ("sellable",)
    search_fields = ("code_key", "name_key")
    actions = [*stock_admin_actions("location", "count"), print_labels]
    form = LocationForm
    fields = ("code", "name", "parent_code", "sellable")
    change_form_template = "admin/inventory/location.html"
    protected_message = _("The stock history of %(name)s. You can rename it instead.")

    def get_queryset(self, request: HttpRequest) -> Any:
        return access.request_scope(request).locations(super().get_queryset(request))

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        location = super().get_object(request, *args, **kwargs)
        if location:
            location.parent_is_visible = access.request_scope(request).covers(location.parent)
        return location

    def lock_row(self, row: Any) -> None:
        lock_all()  # The lock that the ledger takes to save a location.

    @admin.display(description=_("Part of"))
    def parent_code(self, location: Any) -> str:
        return (
            location_label(location.parent)
            if location.parent and location.parent_is_visible
            else ""
        )

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return super().get_search_results(request, queryset, lookup_key(search_term))

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        location = kwargs["obj"]
        if location and request.method == "GET" and request.user.has_perm("inventory.view_balance"):
            context |= {"title": location_label(location), "subtitle": None}
            stock = location.balances.filter(quantity__gt=0).select_related("item")
            balances = list(stock.order_by("item_id", "lot")[: PAGE_SIZE + 1])
            context |= {"balances": balances[:PAGE_SIZE], "more": len(balances) > PAGE_SIZE}
        return super().render_change_form(request, context, **kwargs)
