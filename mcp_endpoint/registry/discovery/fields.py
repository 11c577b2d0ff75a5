"""`read_api`'s `fields`, which keeps only some fields of each row."""

from collections.abc import Sequence
from typing import Any

from mcp_endpoint.core.errors import CallError


def keep_fields(data: dict[str, Any], fields: Sequence[str]) -> dict[str, Any]:
    """A page keeps its count and its way to the next. Any other answer is a single row."""
    is_page = isinstance(data.get("results"), list)
    rows = data["results"] if is_page else [data]
    known = dict.fromkeys(name for row in rows if isinstance(row, dict) for name in row)
    paths = [[field] if field in known else field.split(".") for field in fields]
    # Some serializers leave out empty fields, so one that is missing from a page is no error.
    if known and not any(path[0] in known for path in paths):
        raise CallError(f"fields: The rows have none of these. They have: {', '.join(known)}.")
    kept = _keep(rows, paths)
    return {**data, "results": kept} if is_page else kept[0]


def _keep(value: Any, paths: list[list[str]]) -> Any:
    if isinstance(value, list):
        return [_keep(each, paths) for each in value]
    if not isinstance(value, dict) or [] in paths:
        return value
    names = dict.fromkeys(path[0] for path in paths if path[0] in value)
    return {n: _keep(value[n], [path[1:] for path in paths if path[0] == n]) for n in names}
