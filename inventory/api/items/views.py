from collections.abc import Mapping
from typing import Any

import django_filters as filters
from django.db.models import F
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.access import Scope
from inventory.api.common.fields import validated, wants_to_create
from inventory.api.common.filters import FlagFilter, TextFilter
from inventory.api.common.results import edited_fields, write_result
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet, errors_of, require_permission
from inventory.api.items.serializers import (
    ItemDetailSerializer,
    ItemInput,
    ItemSerializer,
    SavedItem,
    SaveItemInput,
)
from inventory.models import Hold, Item, for_sale
from inventory.reports.hints import spellings
from inventory.search import matching
from mcp_endpoint import current_call

MAX_SHOWN = 50
_SKU = OpenApiParameter(
    "sku", location=OpenApiParameter.PATH, description="SKU, barcode or exact name."
)
_LABEL_EDITS = ("add_barcodes", "remove_barcodes", "add_aliases", "remove_aliases")


class SpellingFilter(TextFilter):
    """A category or supplier, whatever its case and width."""

    def filter(self, qs: Any, value: str) -> Any:
        field: Any = self.field_name
        return qs.filter(**{f"{field}__in": spellings(field, value)[0]}) if value else qs


class ItemFilters(filters.FilterSet):
    query = TextFilter(method="containing", help_text="Words of a name, SKU, alias or barcode.")
    category = SpellingFilter()
    supplier = SpellingFilter()
    active = FlagFilter()
    needs_reorder = FlagFilter("seen_needs_reorder")

    def containing(self, queryset: Any, name: str, value: str) -> Any:
        return matching(queryset, value)


class ItemViewSet(ListModelMixin, StockViewSet):
    """Items by SKU. One is never deleted here: set `active` to false."""

    queryset = Item.objects.prefetch_related("aliases", "barcodes").order_by("sku_key")
    serializer_class = ItemSerializer
    filterset_class = ItemFilters
    lookup_url_kwarg = "sku"
    required_permission = "view_item"
    action_permissions = {"create": "add_item", "partial_update": "change_item"}

    def get_queryset(self) -> Any:
        return self.scope.items(super().get_queryset())

    def get_required_permission(self) -> str:
        if self.action != "save":
            return super().get_required_permission()
        data = self.get_body()
        listed = data.get("items") if isinstance(data, Mapping) else None
        # `save` checks the rest of a list.
        first = listed[0] if listed and isinstance(listed, list) else data
        return _permission_to_save(wants_to_create(first))

    @extend_schema(parameters=[_SKU], responses=ItemDetailSerializer)
    def retrieve(self, request: Request, sku: str) -> Response:
        """An item with its balances and open holds."""
        return Response(_detail(ledger.find_item(sku, scope=self.scope), self.scope))

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=ItemInput, responses={201: ItemSerializer})
    def create(self, request: Request) -> Response:
        """Add an item."""
        values = validated(ItemInput, request.data)
        saved = ledger.save_item(values.pop("sku"), values, create=True, actor=self.get_actor())
        return Response(ItemSerializer(saved.item).data, 201)

    @extend_schema(parameters=[_SKU, IDEMPOTENCY_KEY], request=ItemInput)
    def partial_update(self, request: Request, sku: str) -> Response:
        """Set the fields given. `barcodes`, `aliases` and `packs` replace the whole list."""
        values = validated(ItemInput, request.data, partial=True)
        saved = ledger.save_item(sku, values, actor=self.get_actor())
        return Response(ItemSerializer(saved.item).data)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=SaveItemInput, responses=SavedItem, tags=["items"]
    )
    @action(detail=False, methods=["post"])
    def save(self, request: Request) -> Response:
        """Add or edit an item, or up to 50 as `items`, and get the old and new values."""
        values = validated(SaveItemInput, self.get_body())
        reason = values.pop("reason", "")
        if "items" in values:
            saved, result = self._save_many(values["items"], reason)
        else:
            saved, result = self._save_one(values, reason)
        # The value covers the stock of every site.
        if saved.worth.value != 0 and not self.scope.limited:
            result["value"] = saved.worth.value
        return Response(SavedItem(write_result(saved) | result).data)

    def _save_one(self, values: dict[str, Any], reason: str) -> tuple[Any, dict[str, Any]]:
        try:
            arguments = self._arguments(values)
            saved = ledger.save_item(**arguments, actor=self.get_actor(), reason=reason)
        except ledger.NotFound as error:
            raise NotFound({"sku": [f"{error} To add it, send create: true."]}) from error
        return saved, _described(saved)

    def _save_many(self, listed: list[dict[str, Any]], reason: str) -> tuple[Any, dict[str, Any]]:
        for creates in {values.get("create", False) for values in listed}:
            require_permission(self.request, f"inventory.{_permission_to_save(creates)}")
        given = [ledger.ItemInput(**self._arguments(values)) for values in listed]
        try:
            saved = ledger.save_items(given, self.get_actor(), reason=reason)
        except ledger.LedgerError as error:
            raise ValidationError(errors_of(error, "items")) from error
        return saved, {"listed": [_described(each) for each in saved.items]}

    def _arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """One item's arguments for the ledger, which takes the field values apart from the rest."""
        own = ("sku", "create", *_LABEL_EDITS)
        return {name: given[name] for name in own if name in given} | {
            "values": {name: value for name, value in given.items() if name not in own},
            # What a model leaves out stays. A REST client sends each pack whole.
            "keep_pack_barcodes": current_call(self.request) is not None,
        }


def _permission_to_save(creates: bool) -> str:
    return "add_item" if creates else "change_item"


def _described(saved: ledger.Saved) -> dict[str, Any]:
    return {"item": saved.item, "created": saved.created, "changes": edited_fields(saved.changes)}


def _detail(item: Any, scope: Scope) -> Any:
    balances = (
        scope.balances(item.balances.filter(quantity__gt=0))
        .select_related("location")
        .annotate(not_sellable=~for_sale("location__"))
        .order_by(F("expires_on").asc(nulls_last=True), "location__code_key", "lot")
    )
    holds = scope.holds(item.holds.filter(status=Hold.Status.OPEN)).select_related("location")
    holds = holds.order_by(F("due_on").asc(nulls_last=True), "id")
    found = [list(rows[: MAX_SHOWN + 1]) for rows in (balances, holds)]
    item.shown_balances, item.shown_holds = (rows[:MAX_SHOWN] for rows in found)
    if any(len(rows) > MAX_SHOWN for rows in found):
        item.note = (
            f"Only the first {MAX_SHOWN} balances and holds are shown. "
            "The location and holds reports take this sku and list them all."
        )
    return ItemDetailSerializer(item).data
