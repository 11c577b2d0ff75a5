"""Pagination for admin lists over large tables, where a full count would read every row."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.functional import cached_property

_PAGE_PARAMETER = "p"  # The admin's PAGE_VAR. Importing it would need the admin app installed.
_PAGES_AHEAD = 20
_LAST_PAGE = 1_000_000


def count_limit(request: HttpRequest, per_page: int) -> int:
    """How many rows to count: up to the last page that the requested page links to."""
    try:
        page = min(max(int(request.GET.get(_PAGE_PARAMETER, 1)), 1), _LAST_PAGE)
    except ValueError:
        page = 1
    return (page - 1 + _PAGES_AHEAD) * per_page


class CappedPaginator(Paginator):
    """Stops counting one row past `limit`. `capped` is true if there are more rows than that."""

    object_list: Any

    def __init__(self, object_list: Any, per_page: int, limit: int) -> None:
        super().__init__(object_list, per_page)
        self.limit = limit

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[: self.limit + 1].count()

    @property
    def capped(self) -> bool:
        return self.count > self.limit


class CappedCountMixin:
    """Makes a ModelAdmin's list count only a few pages ahead."""

    def get_paginator(
        self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any
    ) -> Paginator:
        return CappedPaginator(queryset, per_page, count_limit(request, per_page))
