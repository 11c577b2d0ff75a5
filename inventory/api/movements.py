from datetime import date
from typing import Any

import django_filters as filters
from django.db.models import DateField, DateTimeField, Q
from django.db.models.functions import Cast
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from inventory.api.common.fields import Cost, CostPaid, Day, Moment, Quantity, SparseSerializer
from inventory.api.common.filters import (
    DayFilter,
    IdFilter,
    ItemFilter,
    KeyFilter,
    LocationFilter,
    OneOfFilter,
    PeriodForm,
    TextFilter,
    UserFilter,
)
from inventory.api.common.views import StockViewSet
from inventory.ledger import books
from inventory.models import Action, Change, Movement, Via, of_reference
from inventory.reports.selection import end_of, start_of

_RELATED = ("item", "location", "user", "hold", "change__undone_by")
# The casts hide the indexes of times, so that SQLite starts from the few undos.
_UNDOS = Change.log.filter(undoes__gt=0).alias(
    booked=Cast("at", DateTimeField()), day=Cast("occurred_on", DateField())
)


class MovementSerializer(SparseSerializer):
    only_if_set = (
        *("client", "hold_id", "undoes", "undone_by"),
        *("pack", "pack_size", "party", "order", "counted_at", "restated"),
    )
    only_if_known = ("unit_cost", "value")

    at = Moment(help_text="When it was booked.")
    occurred_on = Day()
    change_id = serializers.IntegerField()
    action = serializers.ChoiceField(Action.values)
    sku = serializers.CharField(source="item.sku")
    name = serializers.CharField(source="item.name")
    quantity = Quantity(help_text="Negative when stock left.")
    unit = serializers.CharField(source="booked_unit")
    pack = serializers.CharField(required=False, help_text="The pack that it was booked in.")
    pack_size = Quantity(required=False)
    location = serializers.CharField(source="location.code")
    lot = serializers.CharField()
    after = Quantity(help_text="The balance of this location and lot afterwards.")
    unit_cost = CostPaid()
    value = Cost(help_text="By the costing method. Absent if it is not known.")
    counted_at = Moment(required=False)
    restated = serializers.BooleanField(
        source="is_restatement", required=False, help_text="Corrects the difference of a count."
    )
    user = serializers.CharField(source="user.username", allow_null=True)
    via = serializers.ChoiceField(Via.values, source="change.via")
    client = serializers.CharField(source="change.client", required=False)
    reason = serializers.CharField(source="change.reason")
    reference = serializers.CharField(source="change.reference")
    party = serializers.CharField(required=False)
    order = serializers.CharField(
        source="hold.reference", required=False, help_text="The reference of the hold."
    )
    hold_id = serializers.IntegerField(required=False)
    undoes = serializers.IntegerField(source="change.undoes_id", required=False)
    undone_by = serializers.IntegerField(source="change.undone_by.pk", required=False)


class ReferenceFilter(TextFilter):
    def filter(self, qs: Any, value: str) -> Any:
        return qs.filter(of_reference(value)) if value else qs


class MovementFilters(filters.FilterSet):
    sku = ItemFilter("item", help_text="SKU, barcode or exact name.")
    location = LocationFilter()
    lot = KeyFilter("lot_key")
    action = OneOfFilter(Action.values)
    reference = ReferenceFilter(help_text="Delivery note or order number.")
    party = KeyFilter("party_key", help_text="Customer or supplier.")
    user = UserFilter(help_text="Username.")
    change_id = IdFilter()
    # An undo takes its original's day, but is listed under the day of its booking. Otherwise a
    # program that asks for each day's movements would never see it.
    since = DayFilter(method="from_day")
    until = DayFilter(method="up_to_day")

    class Meta:
        form = PeriodForm

    def from_day(self, movements: Any, name: str, day: date) -> Any:
        undos = _UNDOS.filter(booked__gte=start_of(day), day__lt=day)
        earliest = undos.order_by("day").values_list("occurred_on", flat=True).first()
        # The outer bound keeps the query on the index of days.
        movements = movements.filter(occurred_on__gte=earliest or day)
        wanted = Q(occurred_on__gte=day) | Q(change__in=undos)
        return movements.filter(wanted) if earliest else movements

    def up_to_day(self, movements: Any, name: str, day: date) -> Any:
        undos = _UNDOS.filter(booked__gte=end_of(day), day__lte=day)
        return movements.filter(occurred_on__lte=day).exclude(change__in=undos)


@extend_schema_view(list=extend_schema(responses=MovementSerializer))
class MovementViewSet(ListModelMixin, StockViewSet):
    """Every rise and fall of a balance, newest first.

    `since` and `until` go by `occurred_on`, and for an undo by the day of its booking.
    """

    # No joins: with statistics that are out of date, a database may start from the wrong table.
    queryset = Movement.objects.prefetch_related(*_RELATED).order_by("-at", "-id")
    serializer_class = MovementSerializer
    filterset_class = MovementFilters
    required_permission = "view_movement"

    def get_queryset(self) -> Any:
        movements = self.scope.movements(super().get_queryset())
        if any(self.request.query_params.get(name) for name in ("since", "until")):
            return movements.order_by("-occurred_on", "-at", "-id")
        return movements

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        if page and self.scope.sees_cost:
            books.set_values(page)
        return page
