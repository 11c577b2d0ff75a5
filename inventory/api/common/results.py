"""The parts that the results of several writes share."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from inventory.api.common.fields import Quantity, SparseSerializer, Texts


class WriteResult(SparseSerializer):
    change_id = serializers.IntegerField(
        required=False, help_text="For an undo. Absent if nothing differed."
    )
    warnings = Texts()


class EditedField(serializers.Serializer):
    field = serializers.CharField()
    old = serializers.JSONField(allow_null=True)
    new = serializers.JSONField(allow_null=True)


class EditRow(serializers.Serializer):
    subject = serializers.CharField(help_text="item, hold, location or lot.")
    label = serializers.CharField(help_text="The SKU or location code.")  # type: ignore[assignment]
    hold_id = serializers.IntegerField(required=False)
    lot = serializers.CharField(required=False)
    field = serializers.CharField(help_text="A field's name, or created or deleted.")
    old = serializers.JSONField(allow_null=True)
    new = serializers.JSONField(allow_null=True)


class ShortRow(serializers.Serializer):
    hold_id = serializers.IntegerField()
    reference = serializers.CharField()
    party = serializers.CharField()
    sku = serializers.CharField()
    name = serializers.CharField()
    unit = serializers.CharField()
    quantity = Quantity(help_text="How much of the order line usable stock does not cover.")


def write_result(done: Any) -> dict[str, Any]:
    """The fields of `WriteResult`, from any result of the ledger."""
    change_id = {"change_id": done.change.pk} if done.change else {}
    return {**change_id, "warnings": done.warnings}


def edited_fields(changes: Mapping[str, tuple[Any, Any]]) -> list[dict[str, Any]]:
    return [{"field": name, "old": old, "new": new} for name, (old, new) in changes.items()]
