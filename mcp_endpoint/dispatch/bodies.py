"""Encodes a write's arguments as the view's parsers take them: JSON, a form, or a file."""

import base64
import mimetypes
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from mcp_endpoint.core.results import File
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.schema.json_schema import Schema, is_file
from mcp_endpoint.schema.signature import FORM, JSON, MULTIPART, RAW_FILE, WHOLE_BODY, Signature


@dataclass(frozen=True)
class Body:
    content: bytes
    content_type: str = JSON
    disposition: str = ""


NO_BODY = Body(b"")


def encode_body(signature: Signature, arguments: dict[str, Any]) -> Body:
    if not signature.body:
        return NO_BODY
    data = {name: arguments[name] for name in signature.body if name in arguments}
    if JSON in signature.media_types and not has_files(signature, arguments):
        return Body(to_json(data.get(WHOLE_BODY, {}) if signature.body_is_whole else data).encode())
    if signature.body_is_whole and isinstance(data.get(WHOLE_BODY), dict):
        data = data[WHOLE_BODY]
    fields = list(_form_fields("", data, signature.input))
    files = [value for _, value in fields if isinstance(value, File)]
    if MULTIPART in signature.media_types:
        return _multipart(fields)
    if RAW_FILE in signature.media_types and files:
        return Body(files[0].content, files[0].content_type, f"attachment; {_filename(files[0])}")
    return Body(urlencode(fields).encode(), FORM)


def has_files(signature: Signature, arguments: dict[str, Any]) -> bool:
    return signature.takes_files and describe_files(arguments, signature.input) != arguments


def describe_files(value: Any, schema: Schema) -> Any:
    """The arguments as a person is shown them, with each file's size in place of its content."""
    if isinstance(value, list):
        return [describe_files(each, schema.get("items", {})) for each in value]
    if not isinstance(value, dict):
        return value
    if is_file(schema):
        return _decoded(value).describe()
    known = schema.get("properties", {})
    return {name: describe_files(each, known.get(name, {})) for name, each in value.items()}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def _decoded(argument: dict[str, Any]) -> File:
    name = argument["name"]
    content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return File(name, content_type, base64.b64decode(argument["base64"]))


def _form_fields(name: str, value: Any, schema: Schema) -> Iterator[tuple[str, str | File]]:
    """Nested values get the names that DRF's serializers read: `address.city`, `lines[0]sku`."""
    if isinstance(value, dict) and is_file(schema):
        yield name, _decoded(value)
    elif isinstance(value, dict) and "properties" in schema:
        prefix = f"{name}." if name and not name.endswith("]") else name
        for key, each in value.items():
            yield from _form_fields(prefix + key, each, schema["properties"].get(key, {}))
    elif isinstance(value, list) and (items := schema.get("items")):
        nested = "properties" in items and not is_file(items)
        for index, each in enumerate(value):
            yield from _form_fields(f"{name}[{index}]" if nested else name, each, items)
    else:
        yield name, "" if value is None else as_text(value)


def _multipart(fields: list[tuple[str, str | File]]) -> Body:
    boundary = secrets.token_hex(16)
    parts = []
    for name, value in fields:
        escaped = name.translate({ord(each): quote(each) for each in '"\r\n'})
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{escaped}"'
        if isinstance(value, File):
            head += f"; {_filename(value)}\r\nContent-Type: {value.content_type}"
        content = value.content if isinstance(value, File) else value.encode()
        parts += [head.encode(), b"\r\n\r\n", content, b"\r\n"]
    content = b"".join([*parts, f"--{boundary}--\r\n".encode()])
    return Body(content, f"{MULTIPART}; boundary={boundary}")


def _filename(file: File) -> str:
    return f"filename*=UTF-8''{quote(file.name, safe='')}"
