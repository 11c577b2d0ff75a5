"""List pages whose cost does not grow with the table."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory import access
from inventory.models import Item
from inventory.search import matching
from mcp_endpoint.core.pagination import CappedCountMixin

PAGE_SIZE = 50
_FEW_ITEMS = 100
# What our own links put in a list's address.
_LINKED_LOOKUPS = ("item", "change", "hold")
_COMPARISONS = {"id", "exact", "gte", "lt", "isnull"}


class LargeTableAdmin(CappedCountMixin, admin.ModelAdmin):
    list_per_page = PAGE_SIZE
    empty_value_display = ""
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def in_scope(self, scope: access.Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        """The rows that the user may see. Lists, pages, actions and searches all start here."""
        return rows

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.in_scope(access.request_scope(request), super().get_queryset(request))

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        # Django would take ?unit_cost__gt=100, which tells a figure that the page does not show.
        scope = access.request_scope(request)
        if scope.limited or not scope.sees_cost:
            filters = (each[0] if isinstance(each, tuple) else each for each in self.list_filter)
            names = [getattr(each, "parameter_name", each) for each in filters]
            field, *rest = lookup.split("__")
            return field in (*names, *_LINKED_LOOKUPS) and set(rest) <= _COMPARISONS
        return super().lookup_allowed(lookup, value, request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        # Any parameter can become a filter, and PostgreSQL refuses text that contains NUL.
        if "%00" in request.GET.urlencode():
            raise BadRequest("The address contains a NUL character.")
        title = {"title": capfirst(self.opts.verbose_name_plural)}
        try:
            return super().changelist_view(request, title | (extra_context or {}))
        except OverflowError:  # SQLite raises this for an id larger than 64 bits.
            raise BadRequest("The address contains a number that is too large.") from None

    def has_move_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("inventory.add_change")

    def has_hold_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("inventory.add_hold")


class ItemSearchMixin(admin.ModelAdmin):
    """Searches a list's rows by their item, in the same way as the tools."""

    search_fields = ("item__name",)  # Only makes the admin show its search box.
    search_help_text = _("Name, SKU, alias or barcode")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        if not search_term.strip():
            return queryset, False
        items = matching(Item.objects.all(), search_term, limit=_FEW_ITEMS + 1)
        # Given the ids of a few items, the database reads just their rows, from an index.
        if len(ids := list(items.values_list("pk", flat=True))) <= _FEW_ITEMS:
            return queryset.filter(item__in=ids), False
        return self.of_many_items(queryset, search_term), False

    def of_many_items(self, queryset: QuerySet, search_term: str) -> QuerySet:
        return matching(queryset, search_term, field="item")


class ReadOnlyAdmin(LargeTableAdmin):
    """For rows that only the ledger writes. Not even a superuser can edit them here."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
