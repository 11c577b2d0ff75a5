"""`limit` and `cursor`. A cursor names the last row given, so no row is skipped or repeated."""

from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from django.core import signing
from django.db.models import Q, QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

MAX_LIMIT = 50
# For REST lists. A larger `limit` would change what those who already send one are given.
PAGE_SIZE, MAX_PAGE_SIZE = "page_size", 1000
_DESCRIPTIONS = {"limit": "1-50, default 10.", "cursor": "The last page's next_cursor."}
PAGE_ARGUMENTS = tuple(_DESCRIPTIONS)
PAGE_PARAMETERS = [
    OpenApiParameter("limit", int, description=_DESCRIPTIONS["limit"]),
    OpenApiParameter("cursor", str, description=_DESCRIPTIONS["cursor"]),
]


class Page:
    """The page that a request asks for, of the list called `name`."""

    def __init__(self, request: Request, name: str, default_limit: int = 10) -> None:
        self.limit = _clamped(
            "limit", request.query_params.get("limit") or default_limit, MAX_LIMIT
        )
        if size := request.query_params.get(PAGE_SIZE):
            self.limit = _clamped(PAGE_SIZE, size, MAX_PAGE_SIZE)
        self._cursor = request.query_params.get("cursor")
        self._salt = f"inventory.cursor.{name}"
        #: `next_cursor`, if there is more.
        self.more: dict[str, str] = {}

    def position(self) -> Any:
        """The last row of the previous page. Cursors are signed, so the values can be trusted."""
        if not self._cursor:
            return None
        try:
            return signing.Signer(salt=self._salt).unsign_object(self._cursor)
        except signing.BadSignature:
            problem = "Send this list's next_cursor unchanged, or none for the first page."
            raise ValidationError({"cursor": [problem]}) from None

    def continue_after(self, position: Sequence[Any]) -> None:
        values = [each if isinstance(each, int | float) else str(each) for each in position]
        self.more = {"next_cursor": signing.Signer(salt=self._salt).sign_object(values)}

    def take(self, rows: QuerySet[Any, Any] | list[Any]) -> list[Any]:
        """This page of `rows`. A queryset's ordering must be non-null, and unique together."""
        if isinstance(rows, list):
            [start] = self.position() or [0]
            if len(rows) > start + self.limit:
                self.continue_after([start + self.limit])
            return rows[start : start + self.limit]
        ordering = [str(column) for column in rows.query.order_by]
        self._salt += str(ordering)
        if position := self.position():
            rows = rows.filter(_after(ordering, position))
        taken = list(rows[: self.limit + 1])
        if len(taken) > self.limit:
            last = taken[self.limit - 1]
            values = last if isinstance(last, Mapping) else vars(last)
            self.continue_after([values[column.lstrip("-")] for column in ordering])
        return taken[: self.limit]


def _clamped(name: str, limit: str | int, most: int) -> int:
    try:
        return int(min(max(Decimal(limit), Decimal(1)), Decimal(most)))
    except InvalidOperation:
        raise ValidationError({name: [f"Send a number from 1 to {most}."]}) from None


def _after(ordering: list[str], position: list[Any]) -> Q:
    column, lookup = ordering[0].lstrip("-"), "lt" if ordering[0].startswith("-") else "gt"
    past = Q((f"{column}__{lookup}", position[0]))
    if len(ordering) == 1:
        return past
    # In this form the first column is a range, which an index can seek to.
    return Q((f"{column}__{lookup}e", position[0])) & (past | _after(ordering[1:], position[1:]))


class Pagination(BasePagination):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.page = Page(request, queryset.model._meta.model_name)
        return self.page.take(queryset)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, **self.page.more})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        properties = {
            "results": schema,
            "next_cursor": {"type": "string"},
            "note": {"type": "string"},
        }
        return {"type": "object", "required": ["results"], "properties": properties}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [
            {"name": name, "in": "query", "description": text, "schema": {"type": kind}}
            for (name, text), kind in zip(_DESCRIPTIONS.items(), ("integer", "string"), strict=True)
        ]
