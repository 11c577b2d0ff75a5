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
from mcp_endpoint.schema.json_schema import IN_QUERY, NOT_TEXT, TAKES_ONE, is_file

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
    """Check names, types and sizes, and drop what stands for no value."""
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


def is_placeholder(value: Any) -> bool:
    """Whether a host may have sent this for an argument that the model did not use."""
    if isinstance(value, str):
        # "none" is missing, because it is a common choice and slug.
        return value.strip().lower() in ("", "null") or value in ("None", "undefined")
    return value == []


def not_an_argument(name: str, known: Iterable[str]) -> str:
    return f"{name!r} is not an argument. The known ones are: {', '.join(known) or 'none'}."


def types_of(schema: Mapping[str, Any]) -> list[str]:
    declared = schema.get("type", [])
    if "anyOf" in schema:
        return [kind for option in schema["anyOf"] for kind in types_of(option)]
    return [declared] if isinstance(declared, str) else declared


def _check(value: Any, schema: dict[str, Any], path: str, depth: int, problems: list[str]) -> Any:
    if isinstance(value, str):
        value = _decoded(value, schema)
    if schema.get("type") in ("array", ["array", "null"]) and _is_list_of_one(value, schema):
        value = [value]
    if problem := next(_problems(value, schema, depth), None):
        problems.append(f"{path or 'arguments'}: {problem}")
    elif isinstance(value, dict) and is_file(schema):
        if problem := _file_problem(value):
            problems.append(f"{path}: {problem}")
    elif isinstance(value, list):
        return _check_list(value, schema, path, depth, problems)
    elif isinstance(value, dict):
        return _check_object(value, schema, path, depth, problems)
    elif isinstance(value, float) and value.is_integer():
        # Hosts differ in whether they send 5 or 5.0.
        return int(value)
    return value


def _takes_only_json(schema: dict[str, Any]) -> bool:
    kinds = types_of(schema)
    return "string" not in kinds and ("array" in kinds or "object" in kinds)


def _is_unused(placeholder: Any, schema: dict[str, Any]) -> bool:
    """DRF would read a placeholder as null or zero, and erase the value. Only text takes one."""
    kinds = types_of(schema)
    if placeholder == []:
        return bool(kinds) and "array" not in kinds
    if IN_QUERY in schema and placeholder.strip():
        return False  # To many filters, "null" means the rows that have no value.
    if "enum" in schema:
        return placeholder not in schema["enum"]
    is_string = not kinds or "string" in kinds
    return not is_string or NOT_TEXT in schema or schema.get("format") in _NOT_TEXT_FORMATS


def _is_list_of_one(value: Any, schema: dict[str, Any]) -> bool:
    if value is None or isinstance(value, list) or not (TAKES_ONE in schema or IN_QUERY in schema):
        return False
    is_broken_json = isinstance(value, str) and value.lstrip().startswith("[")
    return not is_broken_json and _fits(value, types_of(schema.get("items", {})) or ["string"])


def _decoded(value: str, schema: dict[str, Any]) -> Any:
    """Some hosts send a list or an object as a string that holds its JSON."""
    if not _takes_only_json(schema):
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


def _check_list(
    value: list[Any], schema: dict[str, Any], path: str, depth: int, problems: list[str]
) -> list[Any]:
    items = schema.get("items", {})
    result = []
    for index, each in enumerate(value):
        if not (is_placeholder(each) and IN_QUERY not in schema and _is_unused(each, items)):
            result.append(_check(each, items, f"{path}[{index}]", depth + 1, problems))
        elif TAKES_ONE not in schema:
            # Without it the list may be empty, and would then erase the one that is stored.
            problems.append(f"{path}[{index}]: is empty. Send a value, or leave it out.")
    return result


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
        elif is_placeholder(each) and _is_unused(each, known.get(key, {})):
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
