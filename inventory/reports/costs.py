"""Removing costs from a result, for a user who lacks the permission `view_cost`."""

from typing import Any

_COST_FIELDS = frozenset(
    {"unit_cost", "value", "estimated_cost", "uncosted_items", "costing", "currency"}
)


def is_cost(field: str) -> bool:
    return field in _COST_FIELDS or field.endswith("_value")


def without_costs(data: Any) -> Any:
    """`data` without its cost fields, and without the rows that describe an edit of one."""
    if isinstance(data, dict):
        return {key: without_costs(each) for key, each in data.items() if not is_cost(key)}
    if isinstance(data, list):
        return [without_costs(each) for each in data if not _edits_a_cost(each)]
    return data


def _edits_a_cost(row: Any) -> bool:
    return isinstance(row, dict) and row.get("field") in _COST_FIELDS
