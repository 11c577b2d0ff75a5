from collections.abc import Iterable, Mapping
from typing import Any

import django_filters as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.api.common.fields import (
    Cost,
    Day,
    Id,
    InputSerializer,
    OneOf,
    OptionalText,
    Quantity,
    SparseSerializer,
)
from inventory.api.common.filters import ItemFilter, KeyFilter, LocationFilter, OneOfFilter
from inventory.api.common.lines import MAX_LINES, MAX_TOOL_LINES, Lines, run_lines
from inventory.api.common.results import EditRow, ShortRow, WriteResult, write_result
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet
from inventory.models import Hold
from inventory.reports.changes import edit_rows
from inventory.reports.orders import shortfall_rows
from mcp_endpoint import current_call


class HoldSerializer(SparseSerializer):
    only_if_set = ("fulfilled", "overdue", "party", "location", "unit_cost", "backorder")

    hold_id = serializers.IntegerField(source="pk")
    kind = serializers.ChoiceField(Hold.Kind.values)
    quantity = Quantity(help_text="What is still to leave or arrive.")
    fulfilled = Quantity(required=False)
    reference = serializers.CharField()
    due_on = Day(allow_null=True)
    overdue = serializers.BooleanField(required=False)
    party = serializers.CharField(required=False)
    location = serializers.CharField(source="location.code", required=False)
    unit_cost = Cost()
    backorder = serializers.BooleanField(required=False)


class ItemHoldSerializer(HoldSerializer):
    sku = serializers.CharField(source="item.sku")
    name = serializers.CharField(source="item.name")
    unit = serializers.CharField(source="item.unit")
    status = serializers.ChoiceField(Hold.Status.values)


class HoldLineInput(InputSerializer):
    sku = OptionalText()
    quantity = Quantity(
        required=False, help_text="update: the new amount. release: leave out for all."
    )
    unit = OptionalText(help_text="A pack, which quantity then counts.")
    unit_cost = Quantity(required=False, help_text="expect: per unit, not per pack.")
    hold_id = Id(required=False, help_text="For update and release.")


class HoldInput(InputSerializer):
    action = OneOf(ledger.HOLD_ACTIONS)
    lines = Lines(HoldLineInput(), MAX_LINES, required=False)
    reference = OptionalText(100, help_text="Order number.")
    due_on = Day(required=False, help_text="Then overdue; it never lapses.")
    party = OptionalText(200, help_text="Customer or supplier.")
    location = OptionalText()
    backorder = serializers.BooleanField(
        required=False, help_text="true to reserve more than is available."
    )
    reason = OptionalText(500)


class ToolHoldInput(HoldInput):
    lines = Lines(HoldLineInput(), MAX_TOOL_LINES, required=False)


class HoldResult(WriteResult):
    only_if_set = ("short", "edits")

    action = serializers.ChoiceField(ledger.HOLD_ACTIONS)
    holds = ItemHoldSerializer(many=True)
    short = ShortRow(many=True, required=False, help_text="The lines that wait for stock.")
    edits = EditRow(many=True, required=False, help_text="Of an update: old and new values.")


class HoldFilters(filters.FilterSet):
    sku = ItemFilter("item")
    reference = KeyFilter("reference_key")
    party = KeyFilter("party_key", help_text="Customer or supplier.")
    location = LocationFilter()
    kind = OneOfFilter(Hold.Kind.values)
    status = OneOfFilter(Hold.Status.values)


class HoldViewSet(ListModelMixin, StockViewSet):
    """Stock that is reserved or expected, newest first."""

    queryset = Hold.objects.select_related("item", "location").order_by("-id")
    serializer_class = ItemHoldSerializer
    filterset_class = HoldFilters
    required_permission = "view_hold"

    def get_queryset(self) -> Any:
        return self.scope.holds(super().get_queryset())

    def get_required_permission(self) -> str:
        if self.action != "create":
            return super().get_required_permission()
        data = self.request.data
        edits = isinstance(data, Mapping) and data.get("action") in ("update", "release")
        return "change_hold" if edits else "add_hold"

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=HoldInput, responses={201: HoldResult})
    def create(self, request: Request) -> Response:
        """Reserve stock, expect a delivery, or update or release holds by id or `reference`."""
        serializer_class = ToolHoldInput if current_call(request) else HoldInput
        return Response(run_lines(serializer_class, self.get_body(), self._hold), 201)

    def _hold(self, action: str, lines: Iterable[dict[str, Any]] = (), **values: Any) -> Any:
        given = [ledger.HoldLine(**line) for line in lines]
        held = ledger.hold(action, given, self.get_actor(), **values)
        edits = held.edits if action == "update" else []
        result = write_result(held) | {
            "action": action,
            "holds": held.holds,
            "short": shortfall_rows(held.short),
            "edits": edit_rows(self.scope, edits),
        }
        return HoldResult(result).data
