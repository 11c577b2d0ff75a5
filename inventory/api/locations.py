from collections.abc import Collection
from typing import Any

import django_filters as filters
from django.db.models import Q
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.access import request_scope
from inventory.api.common.fields import (
    FieldsToClear,
    InputSerializer,
    OptionalText,
    validated,
    wants_to_create,
    with_cleared,
)
from inventory.api.common.filters import FlagFilter, LocationFilter, TextFilter
from inventory.api.common.pagination import MAX_LIMIT, PAGE_ARGUMENTS, PAGE_PARAMETERS, Page
from inventory.api.common.results import EditedField, WriteResult, edited_fields, write_result
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet
from inventory.api.reports import ReportResult, report_page
from inventory.models import Location, lookup_key

_CODE = OpenApiParameter("code", location=OpenApiParameter.PATH, description="Code or name.")
_CLEARED = {"name": "", "parent": None}


class LocationInput(InputSerializer):
    code = serializers.CharField(max_length=64)
    name = OptionalText(200)
    parent = OptionalText(help_text="The site or area that it is in.")  # type: ignore[assignment]
    sellable = serializers.BooleanField(
        required=False, help_text="false for returns or quarantine."
    )


class SaveLocationInput(LocationInput):
    create = serializers.BooleanField(required=False, help_text="true for a new location.")  # type: ignore[assignment]
    clear = FieldsToClear(_CLEARED)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return with_cleared(attrs, _CLEARED)


class LocationSerializer(serializers.Serializer):
    code = serializers.CharField()
    name = serializers.CharField()
    parent = serializers.SerializerMethodField(help_text="Empty for a site.")  # type: ignore[assignment]
    sellable = serializers.BooleanField(help_text="Its own setting. A parent's applies too.")

    def get_parent(self, location: Location) -> str:
        parent = location.parent
        return (
            parent.code if parent and request_scope(self.context["request"]).covers(parent) else ""
        )


class LocationDetailSerializer(LocationSerializer, ReportResult):
    pass


class SavedLocation(WriteResult):
    created = serializers.BooleanField()
    changes = EditedField(many=True)
    location = LocationSerializer()


class LocationFilters(filters.FilterSet):
    query = TextFilter(method="containing", help_text="Part of a code or name.")
    within = LocationFilter("pk", help_text="This location, and all below it.")
    sellable = FlagFilter()

    def containing(self, queryset: Any, name: str, value: str) -> Any:
        key = lookup_key(value)
        return queryset.filter(Q(code_key__contains=key) | Q(name_key__contains=key))


class LocationViewSet(ListModelMixin, StockViewSet):
    """Locations by code."""

    queryset = Location.objects.select_related("parent").order_by("code_key")
    serializer_class = LocationSerializer
    filterset_class = LocationFilters
    lookup_url_kwarg = "code"
    required_permission = "view_location"
    action_permissions = {
        "retrieve": "view_balance",
        "create": "add_location",
        "partial_update": "change_location",
    }

    def get_queryset(self) -> Any:
        return self.scope.locations(super().get_queryset())

    def get_required_permission(self) -> str:
        if self.action == "save":
            return "add_location" if wants_to_create(self.get_body()) else "change_location"
        return super().get_required_permission()

    def get_query_arguments(self) -> Collection[str]:
        return PAGE_ARGUMENTS if self.action == "retrieve" else super().get_query_arguments()

    @extend_schema(parameters=[_CODE, *PAGE_PARAMETERS], responses=LocationDetailSerializer)
    def retrieve(self, request: Request, code: str) -> Response:
        """A location, and a page of the location report for it: 50 rows unless `limit` is less."""
        location = ledger.find_location(code, scope=self.scope)
        page = Page(request, "location", MAX_LIMIT)
        stock = report_page("location", page, self.scope, location=location)
        return Response(self.get_serializer(location).data | stock)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=LocationInput, responses={201: LocationSerializer}
    )
    def create(self, request: Request) -> Response:
        """Add a location."""
        values = validated(LocationInput, request.data)
        saved = ledger.save_location(values.pop("code"), values, self.get_actor(), create=True)
        return Response(self.get_serializer(saved.location).data, 201)

    @extend_schema(parameters=[_CODE, IDEMPOTENCY_KEY], request=LocationInput)
    def partial_update(self, request: Request, code: str) -> Response:
        """Set the fields given. An empty `parent` makes it a site."""
        values = validated(LocationInput, request.data, partial=True)
        saved = ledger.save_location(code, values, self.get_actor())
        return Response(self.get_serializer(saved.location).data)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=SaveLocationInput,
        responses=SavedLocation,
        tags=["locations"],
    )
    @action(detail=False, methods=["post"])
    def save(self, request: Request) -> Response:
        """Add or edit a location, and get the old and new values."""
        values = validated(SaveLocationInput, self.get_body())
        code, create = values.pop("code"), values.pop("create", False)
        try:
            saved = ledger.save_location(code, values, self.get_actor(), create=create)
        except ledger.NotFound as error:
            if error.problems[0].field == "parent":
                raise
            raise NotFound({"code": [f"{error} To add it, send create: true."]}) from error
        result = vars(saved) | write_result(saved) | {"changes": edited_fields(saved.changes)}
        return Response(SavedLocation(result, context=self.get_serializer_context()).data)
