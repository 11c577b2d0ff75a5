"""A change as it is asked for, and as it turned out."""

from rest_framework import serializers

from inventory import ledger
from inventory.api.common.fields import (
    MAX_NAME_LENGTH,
    Day,
    Id,
    InputSerializer,
    Moment,
    OneOf,
    OptionalText,
    Quantity,
    SparseSerializer,
)
from inventory.api.common.lines import MAX_LINES, MAX_TOOL_LINES, Lines
from inventory.models import Action, Via


class LineInput(InputSerializer):
    action = OneOf(ledger.LINE_ACTIONS)
    sku = serializers.CharField(max_length=MAX_NAME_LENGTH, help_text="SKU, barcode or exact name.")
    quantity = Quantity(
        help_text="Never negative. For count, all that is in that location and lot."
    )
    location = OptionalText(help_text="Code or name; a transfer's source.")
    to_location = OptionalText(help_text="Code or name; for transfer only.")
    lot = OptionalText(64)
    expires_on = Day(required=False)
    pack_size = Quantity(
        required=False, help_text="quantity then counts packs: 3 cases of 24 is 3 with 24 here."
    )
    unit = OptionalText(help_text="Only a measure, such as kg or m. Checked, never converted.")
    hold_id = Id(required=False, help_text="The hold that this issue or receipt fulfils.")


class UndoInput(InputSerializer):
    reason = OptionalText(500)


class ChangeInput(UndoInput):
    lines = Lines(LineInput(), MAX_LINES)
    reference = OptionalText(100, help_text="Delivery note or order number.")


class ToolChangeInput(ChangeInput):
    lines = Lines(LineInput(), MAX_TOOL_LINES)


class LineResult(SparseSerializer):
    only_if_set = ("expires_on", "hold_id")

    action = serializers.ChoiceField(Action.values)
    sku = serializers.CharField(source="item.sku")
    name = serializers.CharField(source="item.name")
    unit = serializers.CharField(source="item.unit")
    location = serializers.CharField(source="location.code")
    lot = serializers.CharField()
    expires_on = Day(required=False)
    before = Quantity()
    after = Quantity()
    difference = Quantity(source="quantity")
    hold_id = serializers.IntegerField(required=False)


class ChangeResult(SparseSerializer):
    only_if_set = ("undoes", "reason", "reference")

    change_id = serializers.IntegerField(source="change.pk")
    undoes = serializers.IntegerField(source="change.undoes_id", required=False)
    reason = serializers.CharField(source="change.reason", required=False)
    reference = serializers.CharField(source="change.reference", required=False)
    warnings = serializers.ListField(child=serializers.CharField())
    lines = LineResult(many=True, source="movements")


class ChangeSerializer(serializers.Serializer):
    change_id = serializers.IntegerField(source="pk")
    at = Moment()
    user = serializers.CharField(source="user.username", allow_null=True)
    via = serializers.ChoiceField(Via.values)
    client = serializers.CharField()
    reason = serializers.CharField()
    reference = serializers.CharField()
    undoes = serializers.IntegerField(source="undoes_id", allow_null=True)
    undone_by = serializers.IntegerField(source="undone_by.pk", allow_null=True)
