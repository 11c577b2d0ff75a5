"""A change as it is asked for, and as it turned out."""

from typing import Any

from rest_framework import serializers

from inventory import ledger
from inventory.api.common.fields import (
    MAX_NAME_LENGTH,
    Cost,
    CostPaid,
    Day,
    Id,
    InputSerializer,
    Moment,
    OneOf,
    OptionalText,
    Quantity,
    SparseSerializer,
    Texts,
    TimeOfCount,
)
from inventory.api.common.lines import MAX_LINES, MAX_TOOL_LINES, Lines
from inventory.api.common.results import EditRow, ShortRow, WriteResult
from inventory.models import Action, Change, Via

# These take no quantity or location.
_UNMOVING = (Action.BLOCK, Action.UNBLOCK, Action.REPRICE)


class LineInput(InputSerializer):
    action = OneOf(ledger.LINE_ACTIONS)
    sku = serializers.CharField(max_length=MAX_NAME_LENGTH, help_text="SKU, barcode or exact name.")
    quantity = Quantity(
        required=False, help_text="Never negative. For count, all that is in that location and lot."
    )
    location = OptionalText(help_text="A transfer's source.")
    to_location = OptionalText()
    lot = OptionalText(64)
    expires_on = Day(required=False)
    unit = OptionalText(
        help_text="A pack of the item (case, ball), which quantity then counts; or its unit (kg)."
    )
    pack_size = Quantity(required=False, help_text="Or: 3 cases of 24 is quantity 3 with 24 here.")
    hold_id = Id(required=False, help_text="The order line that this fulfils.")
    min_days_left = serializers.IntegerField(
        required=False, min_value=0, max_value=36500, help_text="issue: skip lots expiring sooner."
    )
    unit_cost = Quantity(required=False, help_text="receive, reprice: per unit, not per pack.")
    change_id = Id(required=False, help_text="reprice: the receipt, from list_movements.")
    counted_at = TimeOfCount(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "quantity" not in attrs and attrs["action"] not in _UNMOVING:
            raise serializers.ValidationError({"quantity": ["This field is required."]})
        return attrs


class UndoInput(InputSerializer):
    reason = OptionalText(500)


class ChangeInput(UndoInput):
    lines = Lines(LineInput(), MAX_LINES, required=False)
    fulfil = OptionalText(100, help_text="An order's reference, in place of lines.")
    location = OptionalText(help_text="For fulfil.")
    reference = OptionalText(100, help_text="Delivery note or order number.")
    party = OptionalText(200, help_text="Customer or supplier.")
    occurred_on = Day(required=False, help_text="The day it happened, if not today.")
    counted_at = TimeOfCount(
        required=False, help_text="When counted, if earlier (09:00): later movements stay on top."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("fulfil"):
            return attrs
        if not attrs.get("lines"):
            problem = "Give at least one line, or an order's reference as fulfil."
            raise serializers.ValidationError({"lines": [problem]})
        if location := attrs.pop("location", ""):
            for line in attrs["lines"]:
                if line["action"] not in _UNMOVING and not line.get("location"):
                    line["location"] = location
        return attrs


class ToolChangeInput(ChangeInput):
    lines = Lines(LineInput(), MAX_TOOL_LINES, required=False)


class LineResult(SparseSerializer):
    only_if_set = ("expires_on", "hold_id", "pack", "pack_size", "counted_at", "restated")
    only_if_known = ("unit_cost", "value")

    action = serializers.ChoiceField(Action.values)
    sku = serializers.CharField(source="item.sku")
    name = serializers.CharField(source="item.name")
    unit = serializers.CharField(source="item.unit")
    location = serializers.CharField(source="location.code")
    lot = serializers.CharField()
    expires_on = Day(required=False)
    before = Quantity()
    after = Quantity()
    difference = Quantity(source="quantity", help_text="In `unit`, also if packs were given.")
    pack = serializers.CharField(required=False)
    pack_size = Quantity(required=False)
    unit_cost = CostPaid()
    value = Cost(help_text="Of the difference, or of a reprice, by the costing method.")
    counted_at = Moment(required=False)
    restated = serializers.BooleanField(
        source="is_restatement", required=False, help_text="Corrects a later count's difference."
    )
    hold_id = serializers.IntegerField(required=False)


class ChangeResult(WriteResult):
    only_if_set = ("undoes", "reason", "reference", "party", "notes", "repeats", "short", "edits")

    change_id = serializers.IntegerField()
    undoes = serializers.IntegerField(source="change.undoes_id", required=False)
    occurred_on = Day(source="change.occurred_on", required=False)
    reason = serializers.CharField(source="change.reason", required=False)
    reference = serializers.CharField(source="change.reference", required=False)
    party = serializers.CharField(source="change.party", required=False)
    notes = Texts(required=False)
    repeats = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="Earlier changes that this one seems to book again.",
    )
    value = Cost(help_text="The worth of all that moved. Null if an item has no cost.")
    lines = LineResult(many=True, source="movements")
    short = ShortRow(many=True, required=False, help_text="The orders that this leaves short.")
    edits = EditRow(many=True, required=False, help_text="The fields that an undo sets back.")


class ChangeSerializer(serializers.Serializer):
    change_id = serializers.IntegerField(source="pk")
    kind = serializers.ChoiceField(Change.Kind.values)
    at = Moment(help_text="When it was booked.")
    occurred_on = Day()
    user = serializers.CharField(source="user.username", allow_null=True)
    via = serializers.ChoiceField(Via.values)
    client = serializers.CharField()
    reason = serializers.CharField()
    reference = serializers.CharField()
    party = serializers.CharField()
    undoes = serializers.IntegerField(source="undoes_id", allow_null=True)
    undone_by = serializers.IntegerField(source="undone_by.pk", allow_null=True)
