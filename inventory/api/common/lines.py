"""The lines of a change or a hold."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from rest_framework import serializers

from inventory import ledger
from inventory.api.common.fields import InputSerializer
from inventory.api.common.views import errors_of

MAX_LINES = 1000
# Tools take fewer, because a person has to read the whole preview.
MAX_TOOL_LINES = 50


class Lines(serializers.ListField):
    def __init__(
        self, line: serializers.Serializer, max_length: int, replaces: bool = False, **kwargs: Any
    ) -> None:
        self.mcp_takes_one = not replaces
        super().__init__(child=line, max_length=max_length, **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        # Count the lines first. DRF would validate all of them before it checked the length.
        if isinstance(data, list) and len(data) > (self.max_length or 0):
            problem = f"Send at most {self.max_length} {self.field_name}, not {len(data)}"
            raise serializers.ValidationError(f"{problem}: split this change.")
        return super().to_internal_value(data)


def run_lines(
    serializer_class: type[InputSerializer], data: Any, operation: Callable[..., Any]
) -> Any:
    """Validate `data`, and call `operation` with the values.

    If some lines are malformed, the others are tried and rolled back. The error then also names
    the lines that the ledger refuses, so the caller can fix everything at once.
    """
    serializer = serializer_class(data=data)
    if serializer.is_valid():
        return operation(**serializer.validated_data)
    errors: Any = serializer.errors
    if isinstance(malformed := errors.get("lines"), dict):
        numbers = [number for number in range(len(data["lines"])) if number not in malformed]
        valid = {name: value for name, value in data.items() if name not in errors}
        rest = serializer_class(data={**valid, "lines": [data["lines"][n] for n in numbers]})
        if numbers and rest.is_valid():
            refused = _refused_lines(operation, rest.validated_data)
            found = malformed | {numbers[at]: problems for at, problems in refused.items()}
            errors["lines"] = dict(sorted(found.items()))
    raise serializers.ValidationError(errors)


def _refused_lines(operation: Callable[..., Any], values: dict[str, Any]) -> dict[int, Any]:
    try:
        with transaction.atomic():
            operation(**values)
            transaction.set_rollback(True)
    except ledger.LedgerError as error:
        return errors_of(error).get("lines", {})
    return {}
