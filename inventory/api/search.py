from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inventory.api.common.fields import Quantity
from inventory.api.common.pagination import PAGE_ARGUMENTS, PAGE_PARAMETERS, Page
from inventory.api.common.views import StockView
from inventory.search import MAX_QUERY_LENGTH, normalize, search

_WHAT_TO_SEND = "Send part of an item's name, SKU, alias or barcode."
_NO_MATCH = "No item matches. Every word must occur, so try fewer or shorter words."


class StockInLocation(serializers.Serializer):
    location = serializers.CharField()
    quantity = Quantity()


class SearchRow(serializers.Serializer):
    sku = serializers.CharField()
    name = serializers.CharField()
    unit = serializers.CharField()
    on_hand = Quantity()
    available = Quantity()
    expired = Quantity(required=False)
    blocked = Quantity(required=False)
    locations = StockInLocation(many=True, help_text="The 20 that hold most.")
    more_locations = serializers.IntegerField(required=False)
    inactive = serializers.BooleanField(required=False)


class SearchResult(serializers.Serializer):
    results = SearchRow(many=True)
    next_cursor = serializers.CharField(required=False)
    note = serializers.CharField(required=False)


class SearchView(StockView):
    """Items that contain every word of `query`; an exact SKU, barcode or name comes first."""

    required_permission = "view_item"
    query_arguments = ("query", *PAGE_ARGUMENTS)

    # This is the busiest view, so it returns the rows directly. The serializers are for the schema.
    @extend_schema(
        parameters=[
            OpenApiParameter(
                "query", required=True, description="Part of a name, SKU, alias or barcode."
            ),
            *PAGE_PARAMETERS,
        ],
        responses=SearchResult,
    )
    def get(self, request: Request) -> Response:
        query = request.query_params.get("query", "")
        if len(query) > MAX_QUERY_LENGTH:
            problem = f"Send at most {MAX_QUERY_LENGTH} characters."
            raise serializers.ValidationError({"query": [problem]})
        if not normalize(query):
            raise serializers.ValidationError({"query": [_WHAT_TO_SEND]})
        page = Page(request, "search")
        found = search(query, limit=page.limit, after=page.position(), scope=self.scope)
        if found.next:
            page.continue_after(found.next)
        note = {} if found.rows else {"note": _NO_MATCH}
        return Response({"results": found.rows, **page.more, **note})
