from typing import Any

from django.conf import settings
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import reports
from inventory.access import Scope
from inventory.api.common.fields import (
    Cost,
    Day,
    InputSerializer,
    Moment,
    OneOf,
    OptionalText,
    Quantity,
    validated,
)
from inventory.api.common.filters import find_user
from inventory.api.common.pagination import MAX_LIMIT, PAGE_ARGUMENTS, PAGE_PARAMETERS, Page
from inventory.api.common.results import EditRow, ShortRow
from inventory.api.common.views import StockView, require_permission
from inventory.ledger import books
from inventory.money import currency
from inventory.reports.costs import is_cost

# Half of one of these is of no use, so their pages are as long as a page can be.
_READ_WHOLE = ("order", "pick", "trace")
_PRINT_PAGES = {"order": "admin:inventory_print_order", "pick": "admin:inventory_print_pick"}


class ReportQuery(InputSerializer):
    sku = OptionalText()
    location = OptionalText()
    supplier = OptionalText()
    category = OptionalText()
    reference = OptionalText(help_text="Order number.")
    party = OptionalText(help_text="Customer or supplier of an order.")
    lot = OptionalText()
    user = OptionalText()
    mine = serializers.BooleanField(required=False, help_text="Only the changes that you made.")
    within_days = serializers.IntegerField(required=False, min_value=0, max_value=36500)
    since = Day(required=False)
    until = Day(required=False)
    as_of = Day(required=False, help_text="For valuation or location.")
    group_by = OneOf(books.GROUPINGS, required=False, help_text="For flow.")
    sort = OptionalText(help_text="flow: largest first, e.g. issued_value.")
    # `Page` reads these two.
    limit = serializers.CharField(required=False, allow_blank=True)
    cursor = serializers.CharField(required=False, allow_blank=True)


@extend_schema_field({"oneOf": [{"type": "boolean"}, {"type": "number"}]})
class FlagOrQuantity(serializers.Field):
    """True or false in a row about one lot, and how much in a row about an item."""


class ReportPack(serializers.Serializer):
    name = serializers.CharField()
    size = Quantity()


class ReportLine(serializers.Serializer):
    action = serializers.CharField()
    sku = serializers.CharField()
    quantity = Quantity()
    location = serializers.CharField()
    lot = serializers.CharField(required=False)
    unit_cost = Cost()


class FlowFigures(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        figures = {name: Quantity(required=False) for name in books.FLOW_FIELDS}
        return figures | super().get_fields()


class ReportRow(FlowFigures):
    # Each kind of report has some of these.
    hold_id = serializers.IntegerField(required=False)
    sku = serializers.CharField(required=False)
    name = serializers.CharField(required=False)
    unit = serializers.CharField(required=False)
    supplier = serializers.CharField(required=False)
    location = serializers.CharField(required=False)
    sellable = serializers.BooleanField(required=False)
    lot = serializers.CharField(required=False)
    expires_on = Day(required=False, allow_null=True)
    expired = FlagOrQuantity(required=False)
    blocked = FlagOrQuantity(required=False)
    kind = serializers.CharField(required=False)
    reference = serializers.CharField(required=False)
    due_on = Day(required=False, allow_null=True)
    overdue = serializers.BooleanField(required=False)
    quantity = Quantity(required=False)
    available = Quantity(required=False)
    on_order = Quantity(required=False)
    reorder_point = Quantity(required=False, allow_null=True)
    suggested_quantity = Quantity(required=False)
    estimated_cost = Cost()
    unit_cost = Cost()
    value = Cost()
    last_issued_on = Day(required=False, allow_null=True)
    party = serializers.CharField(required=False)
    # location
    parent = serializers.CharField(required=False)  # type: ignore[assignment]
    # reorder and items
    days_of_cover = serializers.IntegerField(required=False, allow_null=True)
    lead_days = serializers.IntegerField(required=False, allow_null=True)
    category = serializers.CharField(required=False)
    on_hand = Quantity(required=False)
    pack_size = Quantity(required=False, allow_null=True)
    packs = ReportPack(many=True, required=False)
    min_order = Quantity(required=False)
    inactive = serializers.BooleanField(required=False)
    # order and holds
    ordered = Quantity(required=False)
    fulfilled = Quantity(required=False)
    remaining = Quantity(required=False)
    status = serializers.CharField(required=False)
    backorder = serializers.BooleanField(required=False)
    # trace
    relation = serializers.CharField(required=False)
    action = serializers.CharField(required=False)
    last_on = Day(required=False)
    # changes
    change_id = serializers.IntegerField(required=False)
    at = Moment(required=False)
    user = serializers.CharField(required=False, allow_null=True)
    via = serializers.CharField(required=False)
    client = serializers.CharField(required=False)
    reason = serializers.CharField(required=False)
    undoes = serializers.IntegerField(required=False)
    undone_by = serializers.IntegerField(required=False)
    lines = ReportLine(many=True, required=False)
    edits = EditRow(many=True, required=False)
    more = serializers.BooleanField(required=False)
    occurred_on = Day(required=False)
    # flow
    month = serializers.CharField(required=False)
    cumulative_percent = Quantity(required=False)


class ReportTotals(FlowFigures):
    quantity = Quantity(required=False)
    value = Quantity(required=False)
    uncosted_items = serializers.IntegerField(required=False)
    suggested_quantity = Quantity(required=False)
    estimated_cost = Quantity(required=False)
    expired_quantity = Quantity(required=False)
    reserved = Quantity(required=False)
    expected = Quantity(required=False)
    overdue = serializers.IntegerField(required=False)
    ordered = Quantity(required=False)
    fulfilled = Quantity(required=False)
    remaining = Quantity(required=False)


class ReportResult(serializers.Serializer):
    note = serializers.CharField(help_text="What was counted, for which days and at which cost.")
    count = serializers.IntegerField(help_text="Rows on all pages.")
    totals = ReportTotals(help_text="Over all pages.")
    reference = serializers.CharField(required=False, help_text="Of an order or pick list.")
    party = serializers.CharField(required=False)
    since = Day(required=False, help_text="Of a flow.")
    until = Day(required=False)
    group_by = serializers.CharField(required=False)
    closed = serializers.BooleanField(required=False, help_text="All of the period is closed.")
    costing = serializers.CharField(required=False, help_text="The method of the values.")
    currency = serializers.CharField(required=False)
    url = serializers.CharField(
        required=False, help_text="Its page in the admin, to print or download as xlsx or CSV."
    )
    short = ShortRow(many=True, required=False, help_text="What a pick list cannot cover.")
    results = ReportRow(many=True)
    next_cursor = serializers.CharField(required=False)


def report_page(kind: str, page: Page, scope: Scope, **filters: Any) -> dict[str, Any]:
    found = reports.report(kind, scope=scope, paginate=page.take, **filters)
    head = {"note": found.note, "count": found.count, "totals": found.totals, **found.details}
    if currency() and any(map(is_cost, found.totals)):
        head["currency"] = currency()
    head["url"] = settings.PUBLIC_URL + _admin_path(kind, filters, found.details)
    return {**head, "results": found.rows, **page.more}


def _admin_path(kind: str, filters: dict[str, Any], details: dict[str, Any]) -> str:
    """The printable document of one order, or else the report's own page."""
    if "reference" in details:
        query = {"reference": details["reference"]}
        if kind == "pick" and "location" in filters:
            query["location"] = filters["location"]
        return reverse(_PRINT_PAGES[kind], query=query)
    query = {name: value for name, value in filters.items() if value not in (None, "")}
    # A browser has no connection, so the nearest to "mine" is the user.
    if actor := query.pop("mine", None):
        query["user"] = actor.user
    # The link should show the same period next month.
    if "since" in details:
        query.pop("within_days", None)
        query |= {"since": details["since"], "until": details["until"]}
    return reverse("admin:inventory_report", args=[kind], query=query)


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
        if kind in reports.PERMISSIONS:
            require_permission(request, reports.PERMISSIONS[kind])
        given = validated(ReportQuery, {k: v for k, v in request.query_params.items() if v})
        filters = {name: value for name, value in given.items() if name not in PAGE_ARGUMENTS}
        if filters.pop("mine", False):
            filters["mine"] = self.get_actor()
        if filters.get("user"):
            filters["user"] = find_user(filters["user"])
        whole = kind in _READ_WHOLE or filters.get("group_by", "item") != "item"
        page = Page(request, kind, MAX_LIMIT) if whole else Page(request, kind)
        return Response(report_page(kind, page, self.scope, **filters))
