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
from inventory.api.common.filters import DayFilter, OneOfFilter, PeriodForm, UserFilter
from inventory.api.common.lines import run_lines
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet
from inventory.models import Change, Via
from mcp_endpoint import current_call

_CHANGE_ID = OpenApiParameter("change_id", int, OpenApiParameter.PATH)


class ChangeFilters(filters.FilterSet):
    via = OneOfFilter(Via.values)
    user = UserFilter(help_text="Username.")
    since = DayFilter("at", "gte")
    until = DayFilter("at", "lt")

    class Meta:
        form = PeriodForm


class ChangeViewSet(ListModelMixin, StockViewSet):
    """Changes, newest first. `movements/?change_id=` has the lines of one."""

    queryset = Change.objects.select_related("user", "undone_by").order_by("-at", "-id")
    serializer_class = ChangeSerializer
    filterset_class = ChangeFilters
    lookup_url_kwarg = "change_id"
    required_permission = "view_change"
    action_permissions = {"create": "add_change", "undo": "add_change"}

    @extend_schema(parameters=[_CHANGE_ID])
    def retrieve(self, request: Request, change_id: int) -> Response:
        return Response(ChangeSerializer(get_object_or_404(self.get_queryset(), pk=change_id)).data)

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=ChangeInput, responses={201: ChangeResult})
    def create(self, request: Request) -> Response:
        """Receive, issue, discard, transfer or count stock: all of the lines, or none."""
        serializer_class = ToolChangeInput if current_call(request) else ChangeInput
        applied = run_lines(serializer_class, request.data, self._apply)
        return Response(ChangeResult(applied).data, 201)

    @extend_schema(
        parameters=[_CHANGE_ID, IDEMPOTENCY_KEY], request=UndoInput, responses={201: ChangeResult}
    )
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, change_id: int) -> Response:
        """Record the opposite of a change. Only a manager may undo someone else's."""
        applied = ledger.undo(change_id, self.get_actor(), **validated(UndoInput, request.data))
        return Response(ChangeResult(applied).data, 201)

    def _apply(self, lines: list[dict[str, Any]], **values: Any) -> ledger.Applied:
        return ledger.apply([ledger.Line(**line) for line in lines], self.get_actor(), **values)
