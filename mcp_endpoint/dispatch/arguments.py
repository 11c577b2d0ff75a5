"""Checks a call's arguments before any view sees them."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mcp_endpoint.core.credentials import is_secret_name
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.sanitize import REDACTED, to_json
from mcp_endpoint.core.settings import options
from mcp_endpoint.schema.json_schema import is_file

_LARGEST_NUMBER = 1e38
_MOST_PROBLEMS = 60
_CONTROL = re.compile(r"[\x00-\x1f]")
_NOT_TEXT_FORMATS = ("date", "date-time", "time", "decimal", "uuid")
_EXPECTED = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


def validate_arguments(arguments: Mapping[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Check names, types and sizes, and drop nulls that stand for no value."""
    problems: list[str] = []
    result = _check(dict(arguments), schema, "", 1, problems)
    if problems:
        raise CallError("\n".join(problems[:_MOST_PROBLEMS]))
    return result


def refuse_redacted(arguments: Mapping[str, Any]) -> None:
    """A URL or a header that was read without its secret must not be saved that way."""
    if names := [name for name, value in arguments.items() if REDACTED in to_json(value)]:
        raise CallError(
            f"{', '.join(names)}: {REDACTED} would overwrite a credential. Leave the argument "
            "out, or let the person change it in the application."
        )


def not_an_argument(name: str, known: Iterable[str]) -> str:
    return f"{name!r} is not an argument. The known ones are: {', '.join(known) or 'none'}."


def types_of(schema: Mapping[str, Any]) -> list[str]:
    declared = schema.get("type", [])
    if "anyOf" in schema:
        return [kind for option in schema["anyOf"] for kind in types_of(option)]
    return [declared] if isinstance(declared, str) else declared


def _check(value: Any, schema: dict[str, Any], path: str, depth: int, problems: list[str]) -> Any:
    value = _decoded(value, schema)
    if problem := next(_problems(value, schema, depth), None):
        problems.append(f"{path or 'arguments'}: {problem}")
    elif isinstance(value, dict) and is_file(schema):
        if problem := _file_problem(value):
            problems.append(f"{path}: {problem}")
    elif isinstance(value, list):
        items = schema.get("items", {})
        return [
            _check(each, items, f"{path}[{index}]", depth + 1, problems)
            for index, each in enumerate(value)
        ]
    elif isinstance(value, dict):
        return _check_object(value, schema, path, depth, problems)
    elif isinstance(value, float) and value.is_integer():
        # Hosts differ in whether they send 5 or 5.0.
        return int(value)
    return value


def _takes_only_json(schema: dict[str, Any]) -> bool:
    kinds = types_of(schema)
    return "string" not in kinds and ("array" in kinds or "object" in kinds)


def _takes_empty_text(schema: dict[str, Any]) -> bool:
    kinds = types_of(schema) or ["string"]
    is_text = "string" in kinds and schema.get("format") not in _NOT_TEXT_FORMATS
    return is_text and "" in schema.get("enum", [""])


def _decoded(value: Any, schema: dict[str, Any]) -> Any:
    """Some hosts send a list or an object as a string that holds its JSON."""
    if not (isinstance(value, str) and _takes_only_json(schema)):
        return value
    try:
        decoded = json.loads(value)
        json.dumps(decoded, ensure_ascii=False).encode()  # An escape may spell half a character.
    except (ValueError, RecursionError):
        return value
    return decoded if isinstance(decoded, list | dict) else value


def _file_problem(file: dict[str, Any]) -> str | None:
    name, encoded = file.get("name"), file.get("base64")
    if file.keys() != {"name", "base64"} or not (
        isinstance(name, str) and isinstance(encoded, str)
    ):
        return 'must be a file, like {"name": "photo.png", "base64": "iVBORw0K…"}.'
    if not (name.strip() and len(name) <= 255 and not _CONTROL.search(name)):
        return "needs a name of 1 to 255 ordinary characters, such as photo.png."
    try:
        size = len(base64.b64decode("".join(encoded.split()), validate=True))
    except ValueError:
        return "is not valid base64. Send the file's bytes in standard base64, with no prefix."
    if size > options().MAX_FILE_BYTES:
        return f"has {size} bytes. Send a file of at most {options().MAX_FILE_BYTES}."
    return None


def _check_object(
    value: dict[str, Any], schema: dict[str, Any], path: str, depth: int, problems: list[str]
) -> dict[str, Any]:
    known = schema.get("properties", {})
    closed = "properties" in schema and not schema.get("additionalProperties")
    result = {}
    for key, each in value.items():
        inner = f"{path}.{key[:60]}" if path else key[:60]
        if closed and key not in known:
            problems.append(not_an_argument(inner, known))
        elif each == REDACTED and is_secret_name(key):
            problems.append(f"{inner}: {REDACTED} would overwrite the real value. Leave it out.")
        elif each == "" and not _takes_empty_text(known.get(key, {})):
            # Some hosts send "" for each argument that the model left out. DRF would read it as
            # null, and erase the value.
            continue
        elif problem := next(_problems(key, {}, depth), None):
            problems.append(f"{inner!r}: {problem}")
        elif each is not None or key not in known or "null" in types_of(known[key]):
            result[key] = _check(each, known.get(key, {}), inner, depth + 1, problems)
    return result


def _problems(value: Any, schema: dict[str, Any], depth: int) -> Iterator[str]:
    limits = options()
    if isinstance(value, str):
        if len(value) > limits.MAX_STRING_LENGTH:
            yield f"has {len(value)} characters. Send at most {limits.MAX_STRING_LENGTH}."
        if "\x00" in value:
            yield "contains a NUL character. Send it without."
    elif isinstance(value, float | int):
        if abs(value) >= _LARGEST_NUMBER or math.isnan(value):
            yield "is not a usable number. Send a finite one of ordinary size."
    elif isinstance(value, dict | list) and depth > limits.MAX_DEPTH:
        yield f"is nested more than {limits.MAX_DEPTH} deep. Send something flatter."
    if (expected := types_of(schema)) and value is not None and not _fits(value, expected):
        yield f"must be {' or '.join(_EXPECTED[kind] for kind in expected if kind != 'null')}."


def _fits(value: Any, expected: list[str]) -> bool:
    if isinstance(value, list | dict):
        return ("array" if isinstance(value, list) else "object") in expected
    if isinstance(value, bool):
        return "boolean" in expected
    # Serializers turn "5" into a number and 5 into text, with errors of their own.
    return not {"string", "number", "integer", "boolean"}.isdisjoint(expected)
