"""List pages whose cost does not grow with the table."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory.search import matching
from mcp_endpoint.core.pagination import CappedCountMixin

PAGE_SIZE = 50


class LargeTableAdmin(CappedCountMixin, admin.ModelAdmin):
    list_per_page = PAGE_SIZE
    empty_value_display = ""
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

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
        return matching(queryset, search_term, field="item"), False


class ReadOnlyAdmin(LargeTableAdmin):
    """For rows that only the ledger writes. Not even a superuser can edit them here."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
