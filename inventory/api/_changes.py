from typing import Any

import django_filters as filters
from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.models import Change, Via
from mcp_endpoint import current_call

from ._base import IDEMPOTENCY_KEY, StockViewSet, errors_of
from ._change_serializers import (
    ChangeInput,
    ChangeResult,
    ChangeSerializer,
    LineInput,
    ToolChangeInput,
    UndoInput,
)
from ._fields import validated
from ._filters import DayFilter, OneOfFilter, UserFilter

_CHANGE_ID = OpenApiParameter("change_id", int, OpenApiParameter.PATH)


class ChangeFilters(filters.FilterSet):
    via = OneOfFilter(Via.values)
    user = UserFilter(help_text="Username.")
    since = DayFilter("at", "gte")
    until = DayFilter("at", "lt")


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
        data: Any = request.data
        serializer = (ToolChangeInput if current_call(request) else ChangeInput)(data=data)
        if not serializer.is_valid():
            errors: Any = serializer.errors
            if isinstance(errors.get("lines"), dict):
                errors["lines"] = self._with_refusals(data["lines"], errors["lines"])
            raise ValidationError(errors)
        values = serializer.validated_data
        lines = [ledger.Line(**line) for line in values.pop("lines")]
        return Response(ChangeResult(ledger.apply(lines, self.get_actor(), **values)).data, 201)

    @extend_schema(
        parameters=[_CHANGE_ID, IDEMPOTENCY_KEY], request=UndoInput, responses={201: ChangeResult}
    )
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, change_id: int) -> Response:
        """Record the opposite of a change. Only a manager may undo someone else's."""
        applied = ledger.undo(change_id, self.get_actor(), **validated(UndoInput, request.data))
        return Response(ChangeResult(applied).data, 201)

    def _with_refusals(self, given: list[Any], malformed: dict[int, Any]) -> dict[int, Any]:
        """Adds what the ledger has against the other lines, so that one answer names them all."""
        numbers = [number for number in range(len(given)) if number not in malformed]
        lines = [ledger.Line(**validated(LineInput, given[number])) for number in numbers]
        refused = {}
        try:
            with transaction.atomic():
                if lines:
                    ledger.apply(lines, self.get_actor())
                transaction.set_rollback(True)
        except ledger.LedgerError as error:
            refused = {numbers[at]: problems for at, problems in errors_of(error)["lines"].items()}
        return dict(sorted((malformed | refused).items()))
