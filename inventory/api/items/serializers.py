"""An item as it is read, written and edited."""

from typing import Any

from rest_framework import serializers

from inventory.api.common.fields import (
    MAX_NAME_LENGTH,
    Cost,
    Day,
    FieldsToClear,
    InputSerializer,
    OneOrMoreTexts,
    OptionalText,
    Quantity,
    SparseSerializer,
    Texts,
    with_cleared,
)
from inventory.api.common.lines import MAX_TOOL_LINES, Lines
from inventory.api.common.results import EditedField, WriteResult
from inventory.api.holds import HoldSerializer
from inventory.limits import MOST_LABELS
from inventory.models import Item

_CLEARED: dict[str, Any] = {
    **dict.fromkeys(["category", "notes", "supplier", "esa_url"], ""),
    **dict.fromkeys(["pack_size", "unit_cost", "reorder_point", "reorder_quantity"]),
    **dict.fromkeys(["lead_days", "min_order"]),
    **dict.fromkeys(["barcodes", "aliases", "packs"], ()),
}


class PackSerializer(InputSerializer):
    name = serializers.CharField()
    size = Quantity()
    barcode = serializers.CharField(required=False, allow_blank=True)


class ItemSerializer(serializers.Serializer):
    sku = serializers.CharField()
    name = serializers.CharField()
    aliases = Texts(source="alias_list")
    barcodes = Texts(source="barcode_list")
    category = serializers.CharField()
    notes = serializers.CharField()
    unit = serializers.CharField()
    pack_size = Quantity(allow_null=True)
    packs = PackSerializer(many=True, source="pack_list")
    supplier = serializers.CharField()
    unit_cost = Cost()
    reorder_point = Quantity(allow_null=True)
    reorder_quantity = Quantity(allow_null=True)
    min_order = Quantity(allow_null=True)
    lead_days = serializers.IntegerField(allow_null=True)
    esa_url = serializers.CharField()
    active = serializers.BooleanField()
    on_hand = Quantity()
    available = Quantity()
    expired = Quantity()
    blocked = Quantity()
    reserved = Quantity()
    on_order = Quantity()
    needs_reorder = serializers.BooleanField()


class BalanceSerializer(SparseSerializer):
    only_if_set = ("expired", "blocked", "not_sellable")

    location = serializers.CharField(source="location.code")
    lot = serializers.CharField()
    expires_on = Day(allow_null=True)
    quantity = Quantity()
    expired = serializers.BooleanField(required=False)
    blocked = serializers.BooleanField(required=False)
    not_sellable = serializers.BooleanField(required=False)


class ItemDetailSerializer(ItemSerializer):
    balances = BalanceSerializer(many=True, source="shown_balances")
    holds = HoldSerializer(many=True, source="shown_holds")
    note = serializers.CharField(required=False, help_text="Says if either list is incomplete.")


class _ItemValues(InputSerializer):
    # The ledger checks lengths and ranges, so that all of an item's problems come at once.
    name = serializers.CharField(required=False)
    category = OptionalText()
    notes = OptionalText(Item._meta.get_field("notes").max_length or 0)
    unit = serializers.CharField(required=False, help_text="pcs, kg")
    pack_size = Quantity(required=False, help_text="Units in the usual case.")
    packs = Lines(
        PackSerializer(),
        MOST_LABELS,
        replaces=True,
        required=False,
        help_text="Named packs (case, ball), sized in units. Replaces them all.",
    )
    supplier = OptionalText()
    unit_cost = Quantity(required=False, help_text="Purchase cost, never a selling price.")
    reorder_point = Quantity(required=False, help_text="One for all sites.")
    reorder_quantity = Quantity(required=False)
    min_order = Quantity(required=False, help_text="In units.")
    lead_days = serializers.IntegerField(required=False)
    esa_url = OptionalText(Item._meta.get_field("esa_url").max_length or 0)
    active = serializers.BooleanField(
        required=False,
        help_text="false discontinues it: no more reorders; stock and history stay.",
    )


class ItemInput(_ItemValues):
    sku = serializers.CharField()
    name = serializers.CharField()
    barcodes = Texts(required=False)
    aliases = Texts(required=False)

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, cleared in _CLEARED.items():
            fields[name].allow_null = cleared is None
        return fields


class ItemToSave(_ItemValues):
    # Null means left out, since some hosts send it for every unused field. `clear` empties a field.
    sku = serializers.CharField(max_length=MAX_NAME_LENGTH)
    create = serializers.BooleanField(required=False, help_text="true for a new item.")  # type: ignore[assignment]
    add_barcodes = OneOrMoreTexts(required=False)
    remove_barcodes = OneOrMoreTexts(required=False)
    add_aliases = OneOrMoreTexts(required=False, help_text="Other names to find it by.")
    remove_aliases = OneOrMoreTexts(required=False)
    clear = FieldsToClear(_CLEARED)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return with_cleared(attrs, _CLEARED)


def _check_clearable(names: list[str]) -> None:
    FieldsToClear(_CLEARED).run_validation(names)


class ListedItem(ItemToSave):
    # The same fields without their descriptions and choices, so a model is not sent those twice.
    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for field in fields.values():
            field.help_text = None
        fields["clear"] = OneOrMoreTexts(required=False, validators=[_check_clearable])
        return fields


class SaveItemInput(ItemToSave):
    sku = serializers.CharField(max_length=MAX_NAME_LENGTH, required=False)
    items = Lines(ListedItem(), MAX_TOOL_LINES, required=False, help_text="All or none.")
    reason = OptionalText(500)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.get("items"):
            attrs.pop("items", None)
            if "sku" not in attrs:
                raise serializers.ValidationError({"sku": ["Give the item's SKU, or give items."]})
            return super().validate(attrs)
        # `create: false` says nothing, and some hosts send it unasked.
        allowed = ("items", "reason") if attrs.get("create") else ("items", "reason", "create")
        if beside := [name for name in attrs if name not in allowed]:
            problem = "With items, give this inside each of them."
            raise serializers.ValidationError({name: [problem] for name in beside})
        return attrs


class ListedResult(serializers.Serializer):
    sku = serializers.CharField(source="item.sku")
    name = serializers.CharField(source="item.name")
    created = serializers.BooleanField()
    changes = EditedField(many=True)


class SavedItem(WriteResult):
    value = Cost(help_text="By how much this revalues the stock on hand.")
    created = serializers.BooleanField(required=False)
    changes = EditedField(many=True, required=False)
    item = ItemSerializer(required=False)
    items = ListedResult(
        many=True,
        required=False,
        source="listed",
        help_text="In place of `created`, `changes` and `item`, if `items` was given.",
    )
