"""The lines of a change or a hold."""

from typing import Any

from rest_framework import serializers

MAX_LINES = 1000
# A person reads a tool's preview whole.
MAX_TOOL_LINES = 50


class Lines(serializers.ListField):
    def __init__(self, line: serializers.Serializer, most: int, **kwargs: Any) -> None:
        super().__init__(child=line, max_length=most, **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        # DRF would check every line before it counted them.
        if isinstance(data, list) and len(data) > (self.max_length or 0):
            problem = f"Send at most {self.max_length} lines, not {len(data)}: split this change."
            raise serializers.ValidationError(problem)
        return super().to_internal_value(data)
