"""What a view takes and gives, as drf-spectacular reads it from serializers and filters."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_type_hints

from drf_spectacular.drainage import GENERATOR_STATS, get_override
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import build_mock_request, get_class
from rest_framework.pagination import PageNumberPagination
from rest_framework.serializers import BaseSerializer

from mcp_endpoint._json_schema import Direction, Schema, plain
from mcp_endpoint._routes import STANDARD_ACTIONS, Route

#: The argument that carries a body which is not an object.
WHOLE_BODY = "body"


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
    #: The serializer that surely validates the body.
    serializer: type[BaseSerializer[Any]] | None = None
    #: The query parameter that makes a page smaller without losing rows.
    page_size: str | None = None
    paginated: bool = False

    @cached_property
    def has_header_arguments(self) -> bool:
        return any("x-mcp-header" in each for each in self.input["properties"].values())


class _Inspector(AutoSchema):
    arguments: Any = None

    def is_excluded(self) -> bool:
        return False

    def get_auth(self) -> list[Any]:
        return []

    def get_override_parameters(self) -> list[Any]:
        declared = [self.arguments] if self.arguments and self.method == "GET" else []
        return [*super().get_override_parameters(), *declared]

    def get_request_serializer(self) -> Any:
        return self.arguments or super().get_request_serializer()

    def _map_response_type_hint(self, method: Any) -> Any:
        # The default guess is "string", which would make clients reject any other value.
        hinted = get_override(method, "field") or get_type_hints(method).get("return")
        return super()._map_response_type_hint(method) if hinted else {}


def inspect_view(route: Route, method: str, arguments: Any, fixed: dict[str, str]) -> Signature:
    generator = SchemaGenerator()
    with GENERATOR_STATS.silence():
        view = generator.create_view(route.callback, method)
        view.request = build_mock_request(method, route.path, view, None)
        own = view.schema.__class__ if isinstance(view.schema, AutoSchema) else AutoSchema
        inspector = type("Inspector", (_Inspector, own), {"arguments": arguments})()
        inspector.view = view
        operation = inspector.get_operation(
            route.path, route.regex, "^/", method, generator.registry
        )
        serializer = inspector.get_request_serializer() if "requestBody" in operation else None
    components = generator.registry.build({}).get("schemas", {})

    def convert(schema: Schema, direction: Direction) -> Schema:
        return plain(schema, direction, lambda reference: components[reference.rpartition("/")[2]])

    guessed = _serializer_is_guessed(view, serializer) and not arguments
    signature = Signature({"type": "object", "properties": {}, "required": []}, None)
    for parameter in operation.get("parameters", ()):
        if parameter["name"] not in fixed:
            described = {**parameter["schema"], "description": parameter.get("description")}
            _add_parameter(signature, parameter, convert(described, "input"))
    if body := _json_of(operation.get("requestBody", {})):
        _add_body(signature, convert(body, "input"), optional=guessed)
        if not guessed and issubclass(get_class(serializer), BaseSerializer):
            signature.serializer = None if signature.body_is_whole else get_class(serializer)
    if not signature.input["required"]:
        del signature.input["required"]

    responses = operation["responses"].items()
    answer = next((each for status, each in sorted(responses) if status.startswith("2")), {})
    shape = None if _serializer_is_guessed(view, inspector.get_response_serializers()) else answer
    signature.output = object_schema(convert(_json_of(shape or {}), "output"))
    _add_paging(signature, getattr(view, "paginator", None))
    return signature


def _serializer_is_guessed(view: Any, serializer: Any) -> bool:
    """An `@action` that names no serializer is assumed to use the viewset's. It often does not."""
    action = getattr(view, "action", None)
    if action is None or action in STANDARD_ACTIONS:
        return False
    decorated = getattr(getattr(view, action), "kwargs", {})
    inherited = getattr(type(view), "serializer_class", None)
    stated = "schema" in decorated or "serializer_class" in decorated
    return not stated and get_class(serializer) is inherited


def _json_of(part: dict[str, Any]) -> Schema:
    content = part.get("content", {})
    return (content.get("application/json") or next(iter(content.values()), {})).get("schema", {})


def _add_parameter(signature: Signature, parameter: dict[str, Any], schema: Schema) -> None:
    name = parameter["name"]
    if parameter["in"] == "path":
        name = "id" if name == "pk" else name
        signature.path[name] = parameter["name"]
    elif parameter["in"] == "query" and name != "format":
        signature.query[name] = parameter.get("explode", True)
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
