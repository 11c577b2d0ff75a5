"""An item as it is read, written and edited."""

from typing import Any

from rest_framework import serializers

from inventory.api.common.fields import (
    MAX_NAME_LENGTH,
    Day,
    InputSerializer,
    OneOf,
    OptionalText,
    Quantity,
    SparseSerializer,
)
from inventory.api.holds import HoldSerializer
from inventory.models import Item

_CLEARED: dict[str, Any] = {
    **dict.fromkeys(["category", "notes", "supplier", "esa_url"], ""),
    **dict.fromkeys(["pack_size", "unit_cost", "reorder_point", "reorder_quantity"]),
    **dict.fromkeys(["barcodes", "aliases"], ()),
}


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, **options)


class ItemSerializer(serializers.Serializer):
    sku = serializers.CharField()
    name = serializers.CharField()
    aliases = _texts(source="alias_list")
    barcodes = _texts(source="barcode_list")
    category = serializers.CharField()
    notes = serializers.CharField()
    unit = serializers.CharField()
    pack_size = Quantity(allow_null=True)
    supplier = serializers.CharField()
    unit_cost = Quantity(allow_null=True)
    reorder_point = Quantity(allow_null=True)
    reorder_quantity = Quantity(allow_null=True)
    esa_url = serializers.CharField()
    active = serializers.BooleanField()
    on_hand = Quantity()
    available = Quantity()
    reserved = Quantity()
    on_order = Quantity()
    needs_reorder = serializers.BooleanField()


class BalanceSerializer(SparseSerializer):
    only_if_set = ("expired", "not_sellable")

    location = serializers.CharField(source="location.code")
    lot = serializers.CharField()
    expires_on = Day(allow_null=True)
    quantity = Quantity()
    expired = serializers.BooleanField(required=False)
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
    unit = serializers.CharField(required=False, help_text="pcs, kg, 双…")
    pack_size = Quantity(required=False, help_text="Units in one case.")
    supplier = OptionalText()
    unit_cost = Quantity(required=False, help_text="Purchase cost, never a selling price.")
    reorder_point = Quantity(required=False)
    reorder_quantity = Quantity(required=False)
    esa_url = OptionalText(Item._meta.get_field("esa_url").max_length or 0)
    active = serializers.BooleanField(required=False)


class ItemInput(_ItemValues):
    sku = serializers.CharField()
    name = serializers.CharField()
    barcodes = _texts()
    aliases = _texts()

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, cleared in _CLEARED.items():
            fields[name].allow_null = cleared is None
        return fields


class SaveItemInput(_ItemValues):
    # Null means left out, since some hosts send it for every unused field. `clear` empties a field.
    sku = serializers.CharField(max_length=MAX_NAME_LENGTH)
    create = serializers.BooleanField(required=False, help_text="true for a new item.")  # type: ignore[assignment]
    add_barcodes = _texts()
    remove_barcodes = _texts()
    add_aliases = _texts(help_text="Other names to find it by, such as a kana reading.")
    remove_aliases = _texts()
    clear = serializers.ListField(
        child=OneOf(list(_CLEARED)), required=False, help_text="Fields to empty."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        cleared = {name: _CLEARED[name] for name in attrs.pop("clear", ())}
        if both := [name for name in cleared if attrs.get(name, "") != ""]:
            problem = f"Give {', '.join(both)} a value or clear it, not both."
            raise serializers.ValidationError({"clear": [problem]})
        return attrs | cleared


class EditedField(serializers.Serializer):
    field = serializers.CharField()
    old = serializers.JSONField(allow_null=True)
    new = serializers.JSONField(allow_null=True)


class SavedItem(serializers.Serializer):
    created = serializers.BooleanField()
    warnings = serializers.ListField(child=serializers.CharField())
    changes = EditedField(many=True)
    item = ItemSerializer()
