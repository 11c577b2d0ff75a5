from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inventory.api.common.fields import Cost, Moment, Quantity
from inventory.api.common.views import StockView
from inventory.ledger import books
from inventory.summary import summary


class LargeLocation(serializers.Serializer):
    location = serializers.CharField()
    name = serializers.CharField()
    quantity = Quantity()


class SummarySerializer(serializers.Serializer):
    as_of = Moment()
    items = serializers.IntegerField()
    active_items = serializers.IntegerField()
    items_in_stock = serializers.IntegerField()
    units = Quantity()
    expired_units = Quantity()
    blocked_units = Quantity()
    value = Cost(help_text="At current unit costs.")
    costing = serializers.SerializerMethodField(help_text="What `value` is, and what it is not.")
    uncosted_items = serializers.IntegerField(
        required=False, help_text="In stock, and adding nothing to `value`."
    )
    need_reordering = serializers.IntegerField(
        source="reorder_items", help_text="At or below their reorder point."
    )
    largest_locations = LargeLocation(many=True)

    def get_costing(self, figures: Any) -> str:
        basis = "At each item's current unit cost."
        if books.method() == "standard":
            return basis
        return f"{basis} The books are by {books.method()}: see the valuation report."


class SummaryView(StockView):
    """The inventory of your sites in a few figures, exact as of the last committed change."""

    required_permission = "view_balance"

    @extend_schema(responses=SummarySerializer)
    def get(self, request: Request) -> Response:
        return Response(SummarySerializer(summary(self.scope)).data)
