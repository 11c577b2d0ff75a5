from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.deleting import ProtectHistoryMixin
from inventory.admin.base.editing import LedgerFormMixin
from inventory.admin.base.filters import InsideFilter
from inventory.admin.base.lists import PAGE_SIZE, LargeTableAdmin
from inventory.admin.changes.details import latest_edits
from inventory.admin.locations.form import LocationForm
from inventory.admin.scanning.labels import print_labels
from inventory.admin.stock.actions import stock_admin_actions
from inventory.admin.widgets.display import link
from inventory.admin.widgets.pickers import location_label
from inventory.ledger.storage.locks import lock_all
from inventory.models import Hold, Location, below, lookup_key


@admin.register(Location)
class LocationAdmin(LedgerFormMixin, ProtectHistoryMixin, LargeTableAdmin):
    list_display = ("code", "name", "parent_code", "for_sale")
    list_select_related = ("parent",)
    list_filter = (InsideFilter, "sellable")
    search_fields = ("code_key", "name_key")
    actions = [*stock_admin_actions("location", "count"), print_labels]
    form = LocationForm
    fields = ("code", "name", "parent_code", "sellable")
    change_form_template = "admin/inventory/location.html"
    protected_message = _(
        "The stock history, bins or staff of %(name)s. You can rename it instead."
    )

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        parent = scope.locations().filter(pk=OuterRef("parent"))
        return scope.locations(rows).annotate(parent_is_visible=Exists(parent))

    def lock_row(self, row: Any) -> None:
        lock_all()  # The lock that the ledger takes to save a location.

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return super().get_search_results(request, queryset, lookup_key(search_term))

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        if kwargs["obj"] and request.method == "GET":
            context |= _overview(kwargs["obj"], access.request_scope(request))
        return super().render_change_form(request, context, **kwargs)

    @admin.display(description=_("Part of"))
    def parent_code(self, location: Any) -> str:
        parent = location.parent_is_visible and location.parent
        return link(parent, location_label(parent)) if parent else ""

    @admin.display(description=_("sellable"), boolean=True)
    def for_sale(self, location: Location) -> bool:
        return location.for_sale


def _overview(location: Location, scope: access.Scope) -> dict[str, Any]:
    """What the page shows above its form. Stock and holds include those of the bins below."""
    children = list(location.children.all()[: PAGE_SIZE + 1])
    above = scope.locations().filter(pk__in=location.lineage[:-1]).order_by("path")
    context: dict[str, Any] = {
        "title": location_label(location),
        "subtitle": None,
        "above": above,
        "children": children[:PAGE_SIZE],
        "more_children": len(children) > PAGE_SIZE,
        "edits": latest_edits(scope, location=location),
    }
    here = below(location)
    if scope.user.has_perm("inventory.view_balance"):
        stock = scope.balances().filter(here, quantity__gt=0).select_related("item", "location")
        balances = list(stock.order_by("location_id", "item_id", "lot")[: PAGE_SIZE + 1])
        context |= {"balances": balances[:PAGE_SIZE], "more": len(balances) > PAGE_SIZE}
    if scope.user.has_perm("inventory.view_hold"):
        holds = scope.holds().filter(here, status=Hold.Status.OPEN)
        context["holds"] = holds.select_related("item", "location").order_by("id")[:PAGE_SIZE]
    return context
