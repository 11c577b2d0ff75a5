"""What a view takes and gives, as drf-spectacular reads it from serializers and filters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import build_mock_request, get_class
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import FileUploadParser
from rest_framework.serializers import BaseSerializer
from rest_framework.settings import api_settings
from rest_framework.utils.mediatypes import media_type_matches

from mcp_endpoint.core.credentials import is_secret_name
from mcp_endpoint.schema.inspector import NULLABLE_OUTPUT, UNKNOWN_OUTPUT, UPLOAD, Inspector
from mcp_endpoint.schema.json_schema import (
    ANY_TYPE,
    FILE,
    IN_QUERY,
    Direction,
    Schema,
    contains_file,
    flatten_schema,
)
from mcp_endpoint.schema.routes import Route
from mcp_endpoint.schema.source import names_read, serializer_used

#: The argument that carries a body which is not an object.
WHOLE_BODY = "body"
JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
#: Stands for DRF's `FileUploadParser`, which takes the whole body as one file.
RAW_FILE = "file"
_CHOICE_LINE = re.compile(r"^\* `(?P<value>.*)` - (?P<label>.*)$\n?", re.MULTILINE)


@dataclass
class Signature:
    input: Schema
    #: None if it is not known.
    output: Schema | None
    #: URL variables, by the name of their argument.
    path: dict[str, str] = field(default_factory=dict)
    #: Query parameters, each with whether a list repeats it (or else is joined by commas).
    query: dict[str, bool] = field(default_factory=dict)
    body: list[str] = field(default_factory=list)
    body_is_whole: bool = False
    #: Those of the four above that the view can parse.
    media_types: Sequence[str] = (JSON,)
    #: The serializer that validates the body. None if it could only be guessed.
    serializer: type[BaseSerializer[Any]] | None = None
    #: The query parameter that makes a page smaller without losing rows.
    page_size: str | None = None
    paginated: bool = False
    #: The view reads input that `input` does not describe.
    incomplete: bool = False

    @cached_property
    def takes_files(self) -> bool:
        return contains_file(self.input)

    @cached_property
    def has_header_arguments(self) -> bool:
        return any("x-mcp-header" in each for each in self.input["properties"].values())


def inspect_view(route: Route, method: str, arguments: Any, fixed: dict[str, str]) -> Signature:
    generator = SchemaGenerator()
    with GENERATOR_STATS.silence():
        view = generator.create_view(route.callback, method)
        view.request = build_mock_request(method, route.path, view, None)
        negotiate(view)
        own = view.schema.__class__ if isinstance(view.schema, AutoSchema) else AutoSchema
        inspector = type("Inspector", (Inspector, own), {"arguments": arguments})()
        inspector.prepare(view, method)
        operation = inspector.get_operation(
            route.path, route.regex, "^/", method, generator.registry
        )
        serializer = inspector.get_request_serializer() if "requestBody" in operation else None
        guessed = inspector.serializer_is_guessed and not arguments
        source = "" if arguments else inspector.project_source
    media_types = _media_types(view)
    uploads = MULTIPART in media_types or RAW_FILE in media_types
    components = generator.registry.build({}).get("schemas", {})

    def convert(schema: Schema, direction: Direction) -> Schema:
        def resolve(reference: str) -> Schema:
            return _tidy(components[reference.rpartition("/")[2]], direction, uploads)

        return flatten_schema(_tidy(schema, direction, uploads), direction, resolve)

    signature = Signature({"type": "object", "properties": {}, "required": []}, None)
    signature.media_types = media_types
    for parameter in operation.get("parameters", ()):
        if parameter["name"] not in fixed:
            described = {**parameter["schema"], "description": parameter.get("description")}
            _add_parameter(signature, parameter, convert(described, "input"))
    if body := _content_schema(operation.get("requestBody", {})):
        _add_body(signature, convert(body, "input"), optional=guessed)
        if signature.body_is_whole and method != "POST":
            _add_row_id(signature.input["properties"][WHOLE_BODY].get("items", {}), method)
        if not guessed and issubclass(get_class(serializer), BaseSerializer):
            signature.serializer = None if signature.body_is_whole else get_class(serializer)
    if not signature.input["required"]:
        del signature.input["required"]

    responses = operation["responses"].items()
    answer: Any = next((each for status, each in sorted(responses) if status.startswith("2")), {})
    signature.output = object_schema(convert(_content_schema(answer), "output"))
    signature.incomplete = inspector.reads_undescribed_input(
        has_body=bool(signature.body), has_query=bool(signature.query)
    )
    _add_query_from_source(signature, source)
    if method != "GET":
        _add_body_from_source(signature, source, described=bool(body) and not guessed)
    _name_sort_fields(signature, view)
    _add_paging(signature, getattr(view, "paginator", None))
    return signature


def negotiate(view: Any) -> None:
    """Choose a renderer and a version as `initial()` does, since views and versioning read them."""
    request = view.request
    view.format_kwarg = None
    negotiated = view.perform_content_negotiation(request, force=True)
    request.accepted_renderer, request.accepted_media_type = negotiated
    request.version = getattr(view.versioning_class, "default_version", None)


def with_undescribed_body(route: Route, method: str, fixed: dict[str, str]) -> Signature:
    """As `inspect_view`, but a body that nothing describes can be sent all the same."""
    signature = inspect_view(route, method, None, fixed)
    if method == "GET" or not signature.incomplete:
        return signature
    action = getattr(route.callback, "actions", {}).get(method.lower(), method.lower())
    if serializer := serializer_used(getattr(route.callback.cls, action)):
        signature = inspect_view(route, method, serializer, fixed)
        # The handler may give it an instance or a context, so a preview cannot validate with it.
        signature.serializer = None
    elif not signature.body:
        signature.body, signature.body_is_whole = [WHOLE_BODY], True
        signature.input["properties"][WHOLE_BODY] = {"type": ["object", "array"], "items": {}}
    return signature


def _media_types(view: Any) -> list[str]:
    parsers = [each for each in view.parser_classes if not issubclass(each, FileUploadParser)]
    found = [
        media_type
        for media_type in (JSON, MULTIPART, FORM)
        if any(media_type_matches(each.media_type, media_type) for each in parsers)
    ]
    return found if len(parsers) == len(view.parser_classes) else [*found, RAW_FILE]


def _add_query_from_source(signature: Signature, source: str) -> None:
    for name, many in names_read(source, "query_params|GET").items():
        if name not in signature.input["properties"] and name != "format":
            signature.query[name] = True
            signature.input["properties"][name] = _repeated({"type": "string"}, many)
            signature.input["properties"][name][IN_QUERY] = True


def _add_body_from_source(signature: Signature, source: str, *, described: bool) -> None:
    found: dict[str, Schema] = {}
    if not described:
        is_json = JSON in signature.media_types
        value: Schema = {"type": ANY_TYPE, "items": {}} if is_json else {"type": "string"}
        found |= {n: _repeated(value, many) for n, many in names_read(source, "data|POST").items()}
    if MULTIPART in signature.media_types:
        found |= {n: _repeated(FILE, many) for n, many in names_read(source, "FILES").items()}
    elif RAW_FILE in signature.media_types and not contains_file(signature.input):
        found["file"] = FILE
    if found and signature.body_is_whole and not described:
        signature.body, signature.body_is_whole = [], False
        del signature.input["properties"][WHOLE_BODY]
    for name, schema in found.items():
        if name not in signature.input["properties"] and not signature.body_is_whole:
            signature.body.append(name)
            signature.input["properties"][name] = schema


def _repeated(schema: Schema, many: bool) -> Schema:
    return {"type": "array", "items": schema} if many else schema


def _tidy(schema: Any, direction: Direction, uploads: bool) -> Any:
    """Adapt drf-spectacular's schema to what a tool really takes or gives."""
    if not isinstance(schema, dict):
        return schema
    if direction == "output" and schema.get(UNKNOWN_OUTPUT):
        return {"writeOnly": schema.get("writeOnly", False)}
    if direction == "input" and (schema.get(UPLOAD) or schema.get("format") == "binary"):
        kept = {key: schema[key] for key in ("description", "nullable") if key in schema}
        return FILE | kept | {"readOnly": schema.get("readOnly") or not uploads}
    adapted = {key: _tidy(value, direction, uploads) for key, value in schema.items()}
    if direction == "output":
        if schema.get(NULLABLE_OUTPUT):
            adapted["nullable"] = True
        # A number that is redacted becomes text, and clients check results against the schema.
        for name, each in adapted.items():
            is_number = isinstance(each, dict) and each.get("type") in ("integer", "number")
            if is_number and is_secret_name(str(name)):
                adapted[name] = {"writeOnly": each.get("writeOnly", False)}
    if isinstance(description := adapted.get("description"), str):
        adapted["description"] = _CHOICE_LINE.sub(_drop_redundant_label, description).strip()
    return adapted


def _drop_redundant_label(choice: re.Match[str]) -> str:
    """Drop a choice's label if it only repeats the value, to keep the tool list small."""
    return "" if choice["value"].replace("_", " ").lower() == choice["label"].lower() else choice[0]


def _content_schema(part: dict[str, Any]) -> Schema:
    content = part.get("content", {})
    media: dict[str, Any] = content.get("application/json") or next(iter(content.values()), {})
    return media.get("schema", {})


def _add_parameter(signature: Signature, parameter: dict[str, Any], schema: Schema) -> None:
    name = parameter["name"]
    if parameter["in"] == "path":
        name = "id" if name == "pk" else name
        signature.path[name] = parameter["name"]
    elif parameter["in"] == "query" and name != "format":
        signature.query[name] = parameter.get("explode", True)
        schema = {**schema, IN_QUERY: True}
    else:
        return
    signature.input["properties"][name] = schema
    if parameter.get("required"):
        signature.input["required"].append(name)


def _add_body(signature: Signature, body: Schema, *, optional: bool) -> None:
    if "properties" not in body:
        signature.body_is_whole = True
        body = {"properties": {WHOLE_BODY: body}}
    signature.body = list(body["properties"])
    signature.input["properties"] |= {
        name: schema for name, schema in body["properties"].items() if name not in signature.path
    }
    required = [*signature.input["required"], *([] if optional else body.get("required", []))]
    signature.input["required"] = list(dict.fromkeys(required))


def _add_row_id(row: Schema, method: str) -> None:
    """A bulk change names its rows by id, but is often described by the serializer that creates."""
    if "properties" in row:
        row["properties"].setdefault("id", {"type": ["integer", "string"]})
        if method == "DELETE":
            row.pop("required", None)


def object_schema(schema: Schema) -> Schema:
    if schema["type"] == "array":
        return {"type": "object", "properties": {"results": schema}}
    if isinstance(schema["type"], str) and schema["type"] != "object":
        return {"type": "object", "properties": {"result": schema}}
    return {"type": "object", "properties": schema.get("properties", {})}


def _add_paging(signature: Signature, paginator: Any) -> None:
    signature.paginated = paginator is not None
    names = [
        getattr(paginator, name, None) for name in ("page_size_query_param", "limit_query_param")
    ]
    # Numbered pages move when their size changes, so shrinking one would skip rows.
    if not isinstance(paginator, PageNumberPagination):
        signature.page_size = next((n for n in [*names, "limit"] if n in signature.query), None)


def _name_sort_fields(signature: Signature, view: Any) -> None:
    """List the fields to sort by, because `OrderingFilter` silently ignores a wrong guess."""
    fields = getattr(view, "ordering_fields", None)
    if api_settings.ORDERING_PARAM in signature.query and isinstance(fields, list | tuple):
        names = ", ".join(each if isinstance(each, str) else each[0] for each in fields)
        schema = signature.input["properties"][api_settings.ORDERING_PARAM]
        schema["description"] = f"One of: {names}. Put - before it for descending order."
