"""The serializer fields and base serializers of the API."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.http import QueryDict
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from inventory.api.common.json import to_number
from inventory.limits import DAY_VALIDATORS
from inventory.models import to_quantity
from inventory.reports.changes import paid

MAX_ID = 2**63 - 1
MAX_NAME_LENGTH = 255


@extend_schema_field(OpenApiTypes.NUMBER)
class Quantity(serializers.Field):
    def to_internal_value(self, data: Any) -> Decimal:
        return to_quantity(data)

    def to_representation(self, value: Decimal) -> int | float:
        return to_number(value)


class Cost(Quantity):
    """An amount of money in a result. A user without `view_cost` does not get the field."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, allow_null=True, **kwargs)


class CostPaid(Cost):
    """Of a movement that is a receipt or a reprice."""

    def get_attribute(self, instance: Any) -> Decimal | None:
        return paid(instance)


class Day(serializers.DateField):
    default_validators = DAY_VALIDATORS


class Moment(serializers.DateTimeField):
    def to_representation(self, value: datetime) -> Any:
        return super().to_representation(value.replace(microsecond=0))


class TimeOfCount(serializers.DateTimeField):
    """A day and time, or a time on the change's day. Without an offset it is in TIME_ZONE."""

    default_error_messages = {
        "invalid": "Send a time, like 2026-03-31T09:00, or 09:00 for today."
        " If only the day is known, send it as occurred_on."
    }

    def to_internal_value(self, value: Any) -> datetime:
        # DRF would read a day alone as its midnight, and keep that day's movements on top.
        if not isinstance(value, str) or ":" not in value:
            self.fail("invalid")
        if len(value.partition(":")[0].strip()) <= 2:
            day = self.root.initial_data.get("occurred_on") or timezone.localdate()
            value = f"{day}T{value.strip()}"
        return super().to_internal_value(value)


class Id(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **kwargs)


class OneOf(serializers.ChoiceField):
    def __init__(self, choices: Sequence[str], **kwargs: Any) -> None:
        problem = f"Use one of: {', '.join(choices)}."
        super().__init__(choices, error_messages={"invalid_choice": problem}, **kwargs)


class OptionalText(serializers.CharField):
    def __init__(self, max_length: int = MAX_NAME_LENGTH, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, required=False, allow_blank=True, **kwargs)


class Texts(serializers.ListField):
    child = serializers.CharField()


class OneOrMoreTexts(Texts):
    mcp_takes_one = True


class FieldsToClear(serializers.ListField):
    """The argument `clear`, which is the only way that a tool empties a field."""

    mcp_takes_one = True

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(child=OneOf(list(names)), required=False, help_text="Fields to empty.")


def with_cleared(values: dict[str, Any], empty: Mapping[str, Any]) -> dict[str, Any]:
    """`values`, with each field that its `clear` names set to that field's `empty` value."""
    cleared = {name: empty[name] for name in values.pop("clear", ())}
    if both := [name for name in cleared if values.get(name, "") != ""]:
        problem = f"Give {', '.join(both)} a value or clear it, not both."
        raise serializers.ValidationError({"clear": [problem]})
    return values | cleared


def wants_to_create(data: Any) -> bool:
    """Whether `create` is set in data that is not validated yet. "yes" and 1 count too."""
    given = data.get("create") if isinstance(data, Mapping) else None
    try:
        return given is not None and serializers.BooleanField().to_internal_value(given)
    except serializers.ValidationError:
        return False


def without_placeholders(data: Any) -> Any:
    """Drop what hosts send for an argument that they do not use: "", "null" and [].

    Taken as values, these would erase an item's supplier, or make a lot called "null".
    """
    if isinstance(data, Mapping):
        cleaned = {name: without_placeholders(value) for name, value in data.items()}
        return {name: value for name, value in cleaned.items() if not _is_placeholder(value)}
    if isinstance(data, list):
        return [without_placeholders(value) for value in data if not _is_placeholder(value)]
    return data


def without_null_filters(query: QueryDict) -> QueryDict:
    """A filter for the lot "null" would find nothing. The word can still be searched for."""
    unused = [name for name in query if name != "query" and _is_placeholder(query[name])]
    kept = query.copy() if unused else query
    for name in unused:
        del kept[name]
    return kept


def _is_placeholder(value: Any) -> bool:
    return value.strip() in ("", "null") if isinstance(value, str) else value == []


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a misspelt filter or field, which DRF would silently ignore."""
    if unknown := [name[:60] for name in given if name not in known][:20]:
        problem = f"This is not an argument. The known ones are: {', '.join(known) or 'none'}."
        raise serializers.ValidationError({name: [problem] for name in unknown})


class InputSerializer(serializers.Serializer):
    # No docstring: the OpenAPI schema would show it for every subclass.
    # An unknown field is an error, and null is the same as left out unless the field takes null.

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            refuse_unknown(data, self.fields)
            data = {k: v for k, v in data.items() if v is not None or self.fields[k].allow_null}
        return super().to_internal_value(data)


class SparseSerializer(serializers.Serializer):
    # Leaves out the fields in `only_if_set` when they are empty, which keeps results short.
    only_if_set: tuple[str, ...] = ()
    # These are left out only when they are null, since 0 says something.
    only_if_known: tuple[str, ...] = ()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        row = super().to_representation(instance)
        return {
            key: value
            for key, value in row.items()
            if (value or key not in self.only_if_set)
            and (value is not None or key not in self.only_if_known)
        }


def validated(serializer_class: type[InputSerializer], data: Any, **options: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data, **options)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
