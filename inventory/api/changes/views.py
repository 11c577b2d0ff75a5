from collections.abc import Iterable
from typing import Any

import django_filters as filters
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.api.changes.serializers import (
    ChangeInput,
    ChangeResult,
    ChangeSerializer,
    ToolChangeInput,
    UndoInput,
)
from inventory.api.common.fields import validated
from inventory.api.common.filters import (
    BookingDayFilter,
    OneOfFilter,
    PeriodForm,
    TextFilter,
    UserFilter,
)
from inventory.api.common.lines import run_lines
from inventory.api.common.results import write_result
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet
from inventory.models import Change, Movement, Via, lookup_key
from inventory.reports.changes import edit_rows
from inventory.reports.orders import shortfall_rows
from mcp_endpoint import current_call

_CHANGE_ID = OpenApiParameter("change_id", int, OpenApiParameter.PATH)


class PartyFilter(TextFilter):
    def filter(self, qs: Any, value: str) -> Any:
        movements = Movement.objects.filter(party_key=lookup_key(value or ""))
        return qs.filter(pk__in=movements.values("change")) if value else qs


class ChangeFilters(filters.FilterSet):
    via = OneOfFilter(Via.values)
    user = UserFilter(help_text="Username.")
    party = PartyFilter(help_text="Customer or supplier.")
    since = BookingDayFilter("at", "gte")
    until = BookingDayFilter("at", "lt")

    class Meta:
        form = PeriodForm


class ChangeViewSet(ListModelMixin, StockViewSet):
    """Stock changes by when they were booked, newest first. `movements/?change_id=` has the lines.

    `reports/changes/` also lists the changes of items, holds and locations.
    """

    queryset = Change.log.select_related("user", "undone_by").order_by("-at", "-id")
    serializer_class = ChangeSerializer
    filterset_class = ChangeFilters
    lookup_url_kwarg = "change_id"
    required_permission = "view_change"
    action_permissions = {"create": "add_change", "undo": "add_change"}

    def get_queryset(self) -> Any:
        changes = self.scope.changes(super().get_queryset())
        return changes.filter(kind=Change.Kind.STOCK) if self.action == "list" else changes

    @extend_schema(parameters=[_CHANGE_ID])
    def retrieve(self, request: Request, change_id: int) -> Response:
        return Response(ChangeSerializer(get_object_or_404(self.get_queryset(), pk=change_id)).data)

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=ChangeInput, responses={201: ChangeResult})
    def create(self, request: Request) -> Response:
        """Move, count, block or reprice stock, or fulfil an order: all of the lines, or none."""
        serializer_class = ToolChangeInput if current_call(request) else ChangeInput
        applied = run_lines(serializer_class, self.get_body(), self._apply)
        return Response(self._result(applied), 201)

    @extend_schema(
        parameters=[_CHANGE_ID, IDEMPOTENCY_KEY], request=UndoInput, responses={201: ChangeResult}
    )
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, change_id: int) -> Response:
        """Reverse a change of any kind. Only a manager may undo someone else's."""
        applied = ledger.undo(change_id, self.get_actor(), **validated(UndoInput, self.get_body()))
        return Response(self._result(applied), 201)

    def _apply(self, lines: Iterable[dict[str, Any]] = (), **values: Any) -> ledger.Applied:
        return ledger.apply([ledger.Line(**line) for line in lines], self.get_actor(), **values)

    def _result(self, applied: ledger.Applied) -> Any:
        result = vars(applied) | write_result(applied)
        result["short"] = shortfall_rows(applied.short)
        result["edits"] = edit_rows(self.scope, applied.edits)
        # A cost edit revalues the stock of every site.
        if applied.movements or not self.scope.limited:
            result["value"] = applied.worth.value
        return ChangeResult(result).data
