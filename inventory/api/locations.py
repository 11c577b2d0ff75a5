from collections.abc import Collection
from typing import Any

import django_filters as filters
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.api.common.fields import InputSerializer, OptionalText, validated
from inventory.api.common.filters import FlagFilter, TextFilter
from inventory.api.common.pagination import MAX_LIMIT, PAGE_ARGUMENTS, PAGE_PARAMETERS, Page
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet
from inventory.api.reports import ReportResult, report_page
from inventory.ledger.storage.locks import lock_all
from inventory.models import Location, lookup_key

_CODE = OpenApiParameter("code", location=OpenApiParameter.PATH, description="Code or name.")


class LocationSerializer(InputSerializer):
    code = serializers.CharField(max_length=64)
    name = OptionalText(200)
    sellable = serializers.BooleanField(
        required=False, help_text="False for returns or quarantine: on hand, but not available."
    )


class LocationDetailSerializer(LocationSerializer, ReportResult):
    pass


class LocationFilters(filters.FilterSet):
    query = TextFilter(method="containing", help_text="Part of a code or name.")
    sellable = FlagFilter()

    def containing(self, queryset: Any, name: str, value: str) -> Any:
        key = lookup_key(value)
        return queryset.filter(Q(code_key__contains=key) | Q(name_key__contains=key))


class LocationViewSet(ListModelMixin, StockViewSet):
    """Locations by code."""

    queryset = Location.objects.order_by("code_key")
    serializer_class = LocationSerializer
    filterset_class = LocationFilters
    lookup_url_kwarg = "code"
    required_permission = "view_location"
    action_permissions = {
        "retrieve": "view_balance",
        "create": "add_location",
        "partial_update": "change_location",
    }

    def get_query_arguments(self) -> Collection[str]:
        return PAGE_ARGUMENTS if self.action == "retrieve" else super().get_query_arguments()

    @extend_schema(parameters=[_CODE, *PAGE_PARAMETERS], responses=LocationDetailSerializer)
    def retrieve(self, request: Request, code: str) -> Response:
        """A location, and a page of the location report for it: 50 rows unless `limit` is less."""
        location = ledger.find_location(code)
        stock = report_page("location", Page(request, "location", MAX_LIMIT), location=location)
        return Response(LocationSerializer(location).data | stock)

    @extend_schema(parameters=[IDEMPOTENCY_KEY], responses={201: LocationSerializer})
    def create(self, request: Request) -> Response:
        """Add a location."""
        return Response(_save(None, validated(LocationSerializer, request.data)), 201)

    @extend_schema(parameters=[_CODE, IDEMPOTENCY_KEY])
    def partial_update(self, request: Request, code: str) -> Response:
        """Set the fields given."""
        return Response(_save(code, validated(LocationSerializer, request.data, partial=True)))


@transaction.atomic
def _save(code: str | None, values: dict[str, Any]) -> Any:
    lock_all()  # Nobody else may take the code between the check and the save.
    location = ledger.find_location(code) if code else Location()
    for name, value in values.items():
        setattr(location, name, value)
    try:
        location.clean()
    except ValidationError as error:
        raise serializers.ValidationError(error.message_dict) from error
    location.save()
    return LocationSerializer(location).data
