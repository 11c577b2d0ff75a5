"""Turns OpenAPI and pydantic schemas into the plain JSON Schema that every host accepts."""

import json
from collections.abc import Callable
from typing import Any, Literal

from rest_framework.utils.encoders import JSONEncoder

Schema = dict[str, Any]
Direction = Literal["input", "output"]

ANY_TYPE = ["string", "number", "boolean", "object", "array", "null"]
#: Marks an argument that may be sent as a string but is no free text: a slug, a duration, a code.
NOT_TEXT = "x-not-text"
#: Marks a list that replaces nothing, so that one value can safely stand for a list of one.
TAKES_ONE = "x-takes-one"
#: Marks a query parameter.
IN_QUERY = "x-in-query"
_MARKS = (NOT_TEXT, TAKES_ONE, IN_QUERY)
# Only these keywords are kept. The others would enlarge the tool list, and the view enforces them.
_INPUT_KEYWORDS = ("description", "enum", "format", "default", "maxItems", "x-mcp-header")
_USEFUL_FORMATS = ("date", "date-time", "time", "decimal", "email", "uri", "uuid")
#: The argument for an upload.
FILE: Schema = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "base64": {"type": "string"}},
    "required": ["name", "base64"],
}
_ROW_KEYS = ("id", "pk")
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def is_file(schema: Schema) -> bool:
    return schema.get("properties") == FILE["properties"] and "required" in schema


def contains_file(schema: Schema) -> bool:
    inner = [*schema.get("properties", {}).values(), schema.get("items")]
    return is_file(schema) or any(contains_file(each) for each in inner if each)


def flatten_schema(
    schema: Schema,
    direction: Direction,
    resolve: Callable[[str], Schema],
    seen: tuple[str, ...] = (),
    *,
    nested: bool = False,
) -> Schema:
    """No references or combinators, a type on every property and `items` on every array.

    An output schema keeps only names and types. Clients reject a result that breaks its schema,
    and a serializer's constraints describe what it takes, not what is stored.
    """
    schema, seen = _merged(schema, resolve, seen)
    kinds = _types(schema)
    result: Schema = {"type": kinds[0] if len(kinds) == 1 else kinds}
    if direction == "input":
        result |= _input_keywords(schema, nullable="null" in kinds)
    if "array" in kinds and kinds != ANY_TYPE:
        items = schema.get("items", {})
        result["items"] = flatten_schema(items, direction, resolve, seen, nested=True)
    elif "array" in kinds:
        result["items"] = {}
    if "properties" in schema:
        hidden = "readOnly" if direction == "input" else "writeOnly"
        shown = [name for name, each in schema["properties"].items() if not each.get(hidden)]
        # A nested row is found by its id, read-only or not. Without it, the row would be replaced.
        keys = _ROW_KEYS if nested and direction == "input" else ()
        result["properties"] = {
            name: flatten_schema(each, direction, resolve, seen, nested=True)
            for name, each in schema["properties"].items()
            if name in shown or name in keys
        }
        required = [name for name in schema.get("required", ()) if name in shown]
        if required and direction == "input":
            result["required"] = required
    return result


def without_marks(schema: Schema) -> Schema:
    """An input schema as a model is shown it. The marks are only for checking its arguments."""
    result = {key: value for key, value in schema.items() if key not in _MARKS}
    if "items" in schema:
        result["items"] = without_marks(schema["items"])
    if "properties" in schema:
        result["properties"] = {n: without_marks(each) for n, each in schema["properties"].items()}
    return result


def single_typed(schema: Schema) -> Schema:
    """A plain output schema with each list of types as `anyOf`, which more clients can read.

    Not for input: hosts send the value of a property that has no `type` as text.
    """
    if isinstance(schema["type"], list):
        return {"anyOf": [single_typed({**schema, "type": kind}) for kind in schema["type"]]}
    result = {key: value for key, value in schema.items() if key not in ("items", "properties")}
    if schema["type"] == "array" and schema.get("items"):
        result["items"] = single_typed(schema["items"])
    if schema["type"] == "object" and "properties" in schema:
        result["properties"] = {
            name: single_typed(each) for name, each in schema["properties"].items()
        }
    return result


def _merged(
    schema: Schema, resolve: Callable[[str], Schema], seen: tuple[str, ...]
) -> tuple[Schema, tuple[str, ...]]:
    own = {key: value for key, value in schema.items() if key not in _COMBINATORS}
    if reference := schema.get("$ref"):
        if reference in seen:
            return {"type": "object", **own}, seen
        target, seen = _merged(resolve(reference), resolve, (*seen, reference))
        # A model's docstring is written for programmers; the field's own description is kept.
        return {**target, "description": "", **own}, seen
    parts = []
    for part in [*schema.get("allOf", ()), *schema.get("oneOf", ()), *schema.get("anyOf", ())]:
        merged, part_seen = _merged(part, resolve, seen)
        parts.append((merged, part_seen))
    if not parts:
        return own, seen
    seen = tuple(dict.fromkeys(name for _, names in parts for name in names))
    return {**_union([part for part, _ in parts]), **own}, seen


_COMBINATORS = ("$ref", "allOf", "oneOf", "anyOf")


def _union(parts: list[Schema]) -> Schema:
    """One schema that admits whatever any of the parts does."""
    union: Schema = {"type": list(dict.fromkeys(kind for part in parts for kind in _types(part)))}
    parts = [part for part in parts if _types(part) != ["null"]]
    if len(parts) == 1:
        return {**parts[0], **union}
    if all("enum" in part for part in parts):
        union["enum"] = [value for part in parts for value in part["enum"]]
    for name in {name: None for part in parts for name in part.get("properties", ())}:
        options = [part["properties"][name] for part in parts if name in part.get("properties", ())]
        union.setdefault("properties", {})[name] = (
            options[0] if len(options) == 1 else {"anyOf": options}
        )
    if items := [part["items"] for part in parts if "items" in part]:
        union["items"] = {"anyOf": items}
    return union


def _types(schema: Schema) -> list[str]:
    declared = schema.get("type") or [
        _JSON_TYPES.get(type(value), "null") for value in schema.get("enum", ())
    ]
    kinds = [declared] if isinstance(declared, str) else list(declared) or ANY_TYPE
    return list(dict.fromkeys([*kinds, "null"] if schema.get("nullable") else kinds))


def _input_keywords(schema: Schema, *, nullable: bool) -> Schema:
    kept = {key: schema[key] for key in _INPUT_KEYWORDS if schema.get(key) not in (None, "", [])}
    if kept.get("format") not in _USEFUL_FORMATS:
        kept.pop("format", None)
    # Defaults and choices may be decimals, dates or lazy translations.
    kept = json.loads(json.dumps(kept, cls=JSONEncoder))
    kept |= {mark: True for mark in _MARKS if schema.get(mark)}
    if "enum" in kept:
        if nullable and NOT_TEXT in kept:  # Null empties it, so "" need not be guessed to.
            kept["enum"] = [choice for choice in kept["enum"] if choice != ""]
        kept["enum"] = list(dict.fromkeys([*kept["enum"], None] if nullable else kept["enum"]))
    return kept
