from collections.abc import Mapping
from typing import Any

import django_filters as filters
from django.db.models import F, Q
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from inventory import ledger
from inventory.api.common.fields import validated
from inventory.api.common.filters import FlagFilter, TextFilter
from inventory.api.common.views import IDEMPOTENCY_KEY, StockViewSet
from inventory.api.items.serializers import (
    ItemDetailSerializer,
    ItemInput,
    ItemSerializer,
    SavedItem,
    SaveItemInput,
)
from inventory.models import Hold, Item
from inventory.search import matching

MAX_SHOWN = 50
_SKU = OpenApiParameter(
    "sku", location=OpenApiParameter.PATH, description="SKU, barcode or exact name."
)
_LABEL_EDITS = ("add_barcodes", "remove_barcodes", "add_aliases", "remove_aliases")


class ItemFilters(filters.FilterSet):
    query = TextFilter(method="containing", help_text="Words of a name, SKU, alias or barcode.")
    category = TextFilter()
    supplier = TextFilter()
    active = FlagFilter()
    needs_reorder = FlagFilter()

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

    def get_required_permission(self) -> str:
        if self.action != "save":
            return super().get_required_permission()
        data = self.request.data
        given = data.get("create") if isinstance(data, Mapping) else None
        # Read as the serializer will read it, which takes "yes" and 1 too.
        creates = validated(SaveItemInput, {"create": given}, partial=True).get("create")
        return "add_item" if creates else "change_item"

    @extend_schema(parameters=[_SKU], responses=ItemDetailSerializer)
    def retrieve(self, request: Request, sku: str) -> Response:
        """An item with its balances and open holds."""
        return Response(_detail(ledger.find_item(sku)))

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=ItemInput, responses={201: ItemSerializer})
    def create(self, request: Request) -> Response:
        """Add an item."""
        values = validated(ItemInput, request.data)
        saved = ledger.save_item(values.pop("sku"), values, create=True)
        return Response(ItemSerializer(saved.item).data, 201)

    @extend_schema(parameters=[_SKU, IDEMPOTENCY_KEY], request=ItemInput)
    def partial_update(self, request: Request, sku: str) -> Response:
        """Set the fields given. `barcodes` and `aliases` replace the whole list."""
        saved = ledger.save_item(sku, validated(ItemInput, request.data, partial=True))
        return Response(ItemSerializer(saved.item).data)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=SaveItemInput, responses=SavedItem, tags=["items"]
    )
    @action(detail=False, methods=["post"])
    def save(self, request: Request) -> Response:
        """Add or edit an item, and get the old and new values."""
        values = validated(SaveItemInput, request.data)
        options = {name: values.pop(name) for name in ("create", *_LABEL_EDITS) if name in values}
        try:
            saved = ledger.save_item(values.pop("sku"), values, **options)
        except ledger.NotFound as error:
            raise NotFound({"sku": [f"{error} To add it, send create: true."]}) from error
        changes = [{"field": k, "old": old, "new": new} for k, (old, new) in saved.changes.items()]
        return Response(SavedItem({**vars(saved), "changes": changes}).data)


def _detail(item: Any) -> Any:
    balances = (
        item.balances.filter(quantity__gt=0)
        .select_related("location")
        .annotate(not_sellable=Q(location__sellable=False))
        .order_by(F("expires_on").asc(nulls_last=True), "location__code_key", "lot")
    )
    holds = item.holds.filter(status=Hold.Status.OPEN)
    holds = holds.order_by(F("due_on").asc(nulls_last=True), "id")
    found = [list(rows[: MAX_SHOWN + 1]) for rows in (balances, holds)]
    item.shown_balances, item.shown_holds = (rows[:MAX_SHOWN] for rows in found)
    if any(len(rows) > MAX_SHOWN for rows in found):
        item.note = (
            f"Only the first {MAX_SHOWN} balances and holds are shown. "
            "The location and holds reports take this sku and list them all."
        )
    return ItemDetailSerializer(item).data
