from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import reports
from inventory.api.common.fields import Day, InputSerializer, OptionalText, Quantity, validated
from inventory.api.common.pagination import PAGE_ARGUMENTS, PAGE_PARAMETERS, Page
from inventory.api.common.views import StockView


class ReportQuery(InputSerializer):
    sku = OptionalText()
    location = OptionalText(help_text="Code or name.")
    supplier = OptionalText()
    category = OptionalText()
    reference = OptionalText(help_text="Order number, for holds or top_movers.")
    within_days = serializers.IntegerField(required=False, min_value=0, max_value=36500)
    since = Day(required=False)
    until = Day(required=False)
    as_of = Day(required=False, help_text="The end of a past day, for valuation or location.")
    # `Page` reads these two.
    limit = serializers.CharField(required=False, allow_blank=True)
    cursor = serializers.CharField(required=False, allow_blank=True)


class ReportRow(serializers.Serializer):
    # Each kind of report has some of these.
    hold_id = serializers.IntegerField(required=False)
    sku = serializers.CharField(required=False)
    name = serializers.CharField()
    unit = serializers.CharField(required=False)
    supplier = serializers.CharField(required=False)
    location = serializers.CharField(required=False)
    sellable = serializers.BooleanField(required=False)
    lot = serializers.CharField(required=False)
    expires_on = Day(required=False, allow_null=True)
    expired = serializers.BooleanField(required=False)
    kind = serializers.CharField(required=False)
    reference = serializers.CharField(required=False)
    due_on = Day(required=False, allow_null=True)
    overdue = serializers.BooleanField(required=False)
    quantity = Quantity(required=False)
    available = Quantity(required=False)
    on_order = Quantity(required=False)
    reorder_point = Quantity(required=False)
    suggested_quantity = Quantity(required=False)
    estimated_cost = Quantity(required=False, allow_null=True)
    unit_cost = Quantity(required=False, allow_null=True)
    value = Quantity(required=False, allow_null=True)
    last_issued_on = Day(required=False, allow_null=True)


class ReportTotals(serializers.Serializer):
    quantity = Quantity(required=False)
    value = Quantity(required=False)
    uncosted_items = serializers.IntegerField(required=False)
    suggested_quantity = Quantity(required=False)
    estimated_cost = Quantity(required=False)
    expired_quantity = Quantity(required=False)
    reserved = Quantity(required=False)
    expected = Quantity(required=False)
    overdue = serializers.IntegerField(required=False)


class ReportResult(serializers.Serializer):
    note = serializers.CharField(help_text="What was counted, for which days and at which cost.")
    count = serializers.IntegerField(help_text="Rows on all pages.")
    totals = ReportTotals(help_text="Over all pages.")
    results = ReportRow(many=True)
    next_cursor = serializers.CharField(required=False)


def report_page(kind: str, page: Page, **filters: Any) -> dict[str, Any]:
    found = reports.report(kind, paginate=page.take, **filters)
    head = {"note": found.note, "count": found.count, "totals": found.totals}
    return {**head, "results": found.rows, **page.more}


class ReportView(StockView):
    """A page of a report, with totals over all pages. A filter that does not apply is an error."""

    required_permission = "view_balance"
    query_arguments = tuple(ReportQuery().fields)

    @extend_schema(
        parameters=[
            OpenApiParameter("kind", location=OpenApiParameter.PATH, enum=reports.KINDS),
            ReportQuery,
            *PAGE_PARAMETERS,
        ],
        responses=ReportResult,
    )
    def get(self, request: Request, kind: str) -> Response:
        given = validated(ReportQuery, {k: v for k, v in request.query_params.items() if v})
        filters = {name: value for name, value in given.items() if name not in PAGE_ARGUMENTS}
        return Response(report_page(kind, Page(request, kind), **filters))
