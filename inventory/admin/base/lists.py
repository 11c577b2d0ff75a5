"""List pages whose cost does not grow with the table."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.functional import cached_property
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory.search import matching

PAGE_SIZE = 50
_PAGES_AHEAD = 20
_LAST_PAGE = 1_000_000


def rows_in_reach(request: HttpRequest) -> int:
    """The rows up to the last page that this one links to."""
    try:
        page = min(max(int(request.GET.get(PAGE_VAR, 1)), 1), _LAST_PAGE)
    except ValueError:
        page = 1
    return (page - 1 + _PAGES_AHEAD) * PAGE_SIZE


class LookAheadPaginator(Paginator):
    """Counts only as far as `limit` rows; `capped` says that there are more."""

    object_list: QuerySet
    limit: int

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[: self.limit + 1].count()

    @property
    def capped(self) -> bool:
        return self.count > self.limit


class LargeTableAdmin(admin.ModelAdmin):
    list_per_page = PAGE_SIZE
    empty_value_display = ""
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet, per_page: int, *args: Any, **kwargs: Any
    ) -> Paginator:
        paginator = LookAheadPaginator(queryset, per_page)
        paginator.limit = rows_in_reach(request)
        return paginator

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        # Any field can be a filter, and PostgreSQL cannot even compare text with a NUL.
        if "%00" in request.GET.urlencode():
            raise BadRequest("The address contains a NUL character.")
        title = {"title": capfirst(self.opts.verbose_name_plural)}
        try:
            return super().changelist_view(request, title | (extra_context or {}))
        except OverflowError:  # SQLite, given an id past 64 bits.
            raise BadRequest("The address contains a number that is too large.") from None

    def has_move_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("inventory.add_change")

    def has_hold_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("inventory.add_hold")


class SearchesItems(admin.ModelAdmin):
    """The search that the tools use, over a list of rows that each have an item."""

    search_fields = ("item__name",)  # Only makes the admin show its search box.
    search_help_text = _("Name, SKU, alias or barcode")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        return matching(queryset, search_term, field="item"), False


class HistoryAdmin(LargeTableAdmin):
    """Rows that only the ledger writes. Nobody edits them here, not even a superuser."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
