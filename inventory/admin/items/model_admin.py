from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR, SEARCH_VAR
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.admin.base.deleting import ProtectHistoryMixin
from inventory.admin.base.editing import LedgerFormMixin
from inventory.admin.base.filters import (
    CategoryFilter,
    StockedInFilter,
    StockLevelFilter,
    SupplierFilter,
)
from inventory.admin.base.lists import PAGE_SIZE, ItemSearchMixin, LargeTableAdmin
from inventory.admin.items.form import FIELDSETS, ItemForm
from inventory.admin.items.overview import overview
from inventory.admin.scanning.labels import print_labels
from inventory.admin.stock.actions import STOCK_ACTIONS, stock_admin_actions
from inventory.admin.urls import pages
from inventory.admin.widgets.display import flag, flags, number, number_column
from inventory.ledger.storage.locks import lock_catalogue
from inventory.models import Item, lookup_key
from inventory.search import matching, search
from mcp_endpoint.core.pagination import count_limit

_BEST_MATCHES = 10


@admin.register(Item)
class ItemAdmin(LedgerFormMixin, ProtectHistoryMixin, ItemSearchMixin, LargeTableAdmin):
    list_display = (
        *("sku_", "name_", "category", "on_hand_", "available", "on_order_", "reorder_point_"),
        "unit",
    )
    list_display_links = ("sku_", "name_")
    list_filter = (StockLevelFilter, CategoryFilter, SupplierFilter, StockedInFilter, "active")
    search_fields = ("name",)
    ordering = ("sku_key",)
    actions = [*stock_admin_actions("item", *STOCK_ACTIONS), print_labels]
    form = ItemForm
    change_form_template = "admin/inventory/item.html"
    change_list_template = "admin/inventory/item_list.html"
    protected_message = _("The stock history of %(name)s. Turn off “Active” instead.")

    on_order_ = number_column("seen_on_order", _("on order"))
    reorder_point_ = number_column("reorder_point", _("reorder point"))

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        return scope.items(rows)

    def get_urls(self) -> list[URLPattern]:
        return [*pages(self.admin_site), *super().get_urls()]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        best = [lookup_key(row["sku"]) for row in search(search_term, limit=_BEST_MATCHES).rows]
        if ORDER_VAR in request.GET or not best:
            return matching(queryset, search_term), False
        # A plain search loads only the matches that can be paged to, so a common word stays
        # fast. A filter or an action needs every match.
        if request.method == "GET" and request.GET.keys() <= {SEARCH_VAR, PAGE_VAR}:
            ids = Item.objects.values("pk")
            oldest = matching(ids, search_term, limit=count_limit(request, PAGE_SIZE) + 1)
            found = queryset.filter(pk__in=oldest.union(ids.filter(sku_key__in=best)))
        else:
            found = matching(queryset, search_term)
        ranks = [When(sku_key=key, then=rank) for rank, key in enumerate(best)]
        return found.order_by(Case(*ranks, default=_BEST_MATCHES), "id"), False

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        hidden = () if access.request_scope(request).sees_cost else ("unit_cost",)
        fieldsets = [
            (title, {"fields": [name for name in names if name not in hidden]})
            for title, names in FIELDSETS
        ]
        return self.with_stale_guard(request, obj, fieldsets)

    def lock_row(self, row: Any) -> None:
        lock_catalogue()  # Every edit of an item takes this lock first.

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        if kwargs["obj"] and request.method == "GET":
            context |= overview(kwargs["obj"], access.request_scope(request))
        return super().render_change_form(request, context, **kwargs)

    @admin.display(description=_("SKU"), ordering="sku_key")
    def sku_(self, item: Item) -> str:
        return item.sku

    @admin.display(description=_("name"), ordering="name_key")
    def name_(self, item: Item) -> str:
        return format_html("{} {}", item.name, "" if item.active else flag(_("inactive")))

    @admin.display(description=_("on hand"), ordering="seen_on_hand")
    def on_hand_(self, item: Item) -> str:
        unusable = flags(
            item.expired and f"{_('expired')} {number(item.expired)}",
            item.blocked and f"{_('blocked')} {number(item.blocked)}",
        )
        return format_html('{} <span class="number">{}</span>', unusable, number(item.on_hand))

    @admin.display(description=_("available"), ordering="seen_available")
    def available(self, item: Item) -> str:
        low = flag(_("reorder")) if item.needs_reorder else ""
        return format_html('{} <span class="number">{}</span>', low, number(item.available))

    @admin.display(description=_("Packs"))
    def pack_list(self, item: Item) -> str:
        packs = item.pack_list
        return "\n".join(f"{pack.name} ({number(pack.size)}) {pack.barcode}" for pack in packs)

    @admin.display(description=_("Barcodes"))
    def barcode_list(self, item: Item) -> str:
        return "\n".join(item.barcode_list)

    @admin.display(description=_("Aliases"))
    def alias_list(self, item: Item) -> str:
        return "\n".join(item.alias_list)
