"""Shortens an input schema for a search result. One list view may have hundreds of filters."""

import textwrap

from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.schema.json_schema import Schema, without_marks

_LONGEST_ENUM = 20
# Room for the note on what was left out.
_NOTE_BYTES = 240
_PAGING = {"limit", "offset", "page", "page_size", "cursor", "ordering", "search", "q", "query"}


def shorten_schema(schema: Schema, budget: int) -> Schema:
    """Gives up details first, and then arguments. Those that are required always stay."""
    for depth in (None, 2, 1, 0):
        short = without_marks(schema) if depth is None else _outline(schema, depth)
        if _size(short) <= budget:
            return short

    required, properties = schema.get("required", ()), short["properties"]
    kept, size = {}, _NOTE_BYTES + _size(required)
    for name in sorted(properties, key=lambda n: (n not in required, n not in _PAGING, "__" in n)):
        size += _size({name: properties[name]})
        if size > budget and name not in required:
            break
        kept[name] = properties[name]
    left_out = [name for name in properties if name not in kept]
    lookups = dict.fromkeys(f"__{name.rpartition('__')[2]}" for name in left_out if "__" in name)
    note = f"{len(left_out)} more arguments are left out. Search for this name alone to see more."
    if lookups:
        note += f" Filters may end in {textwrap.shorten(', '.join(lookups), 110, placeholder='…')}"
    return {**short, "properties": kept, "description": note}


def _outline(schema: Schema, depth: int) -> Schema:
    """Without descriptions and long lists of choices, and with objects only `depth` levels deep."""
    outline: Schema = {key: schema[key] for key in ("type", "format", "required") if key in schema}
    if 0 < len(schema.get("enum", ())) <= _LONGEST_ENUM:
        outline["enum"] = schema["enum"]
    if "items" in schema:
        outline["items"] = _outline(schema["items"], depth)
    if "properties" in schema and depth >= 0:
        fields = schema["properties"].items()
        outline["properties"] = {name: _outline(each, depth - 1) for name, each in fields}
    return outline


def _size(value: object) -> int:
    return len(to_json(value).encode())
