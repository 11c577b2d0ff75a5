"""Wraps a plain function in a DRF view, so that it gets the same checks as any view."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, get_type_hints

import pydantic
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpResponseBase
from pydantic_core import to_jsonable_python
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response
from rest_framework.views import APIView

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import from_response
from mcp_endpoint.dispatch.operation import Operation
from mcp_endpoint.dispatch.replies import Reply
from mcp_endpoint.schema.json_schema import Direction, Schema, flatten_schema
from mcp_endpoint.schema.routes import Route, unmounted_route
from mcp_endpoint.schema.signature import Signature, object_schema


class RichResponse(Response):
    """A response that is not JSON: bytes, or the SDK's content blocks or prompt messages."""

    def __init__(self, parts: list[Any]) -> None:
        super().__init__()
        self.parts = parts


class FunctionOperation(Operation):
    takes_undeclared = False

    def __init__(
        self, function: Callable[..., Any], method: str | None, permissions: Sequence[Any]
    ) -> None:
        if inspect.iscoroutinefunction(function):
            raise ImproperlyConfigured(f"{function.__name__} is async. Declare it with def.")
        self._function = function
        self._hints = get_type_hints(function, include_extras=True)
        parameters = dict(inspect.signature(function).parameters)
        self._takes_request = parameters.pop("request", None) is not None
        fields: dict[str, Any] = {
            # pydantic reserves names such as `schema` and `copy`, so the real name is an alias.
            f"field_{name}": (
                self._hints.get(name, str),
                pydantic.Field(... if each.default is each.empty else each.default, alias=name),
            )
            for name, each in parameters.items()
        }
        config = pydantic.ConfigDict(coerce_numbers_to_str=True)
        self._model = pydantic.create_model(function.__name__, __config__=config, **fields)
        attributes = {
            "permission_classes": permissions,
            "parser_classes": [JSONParser],
            "renderer_classes": [JSONRenderer],
            "versioning_class": None,
            (method or "GET").lower(): lambda view, request: self._respond(request),
        }
        super().__init__(type(function.__name__, (APIView,), attributes), None, method)

    @cached_property
    def route(self) -> Route:
        return unmounted_route(self.view, None, self.method)

    @cached_property
    def signature(self) -> Signature:
        input_schema = _flatten(self._model.model_json_schema(), "input")
        input_schema.pop("description", None)
        returned = self._hints.get("return", Any)
        return_schema = pydantic.TypeAdapter(returned).json_schema(mode="serialization")
        output = (
            None if _is_sdk_type(returned) else object_schema(_flatten(return_schema, "output"))
        )
        return Signature(input_schema, output, body=list(input_schema["properties"]))

    def validate(self, call: Call, arguments: dict[str, Any]) -> Reply:
        self.check_permissions(call, arguments)
        try:
            self._parse(arguments)
        except ValidationError as error:
            raise from_response(400, error.detail) from error
        return Reply({}, Response())

    def _parse(self, arguments: Any) -> dict[str, Any]:
        try:
            parsed = self._model.model_validate(dict(arguments))
        except pydantic.ValidationError as error:
            problems = {".".join(map(str, each["loc"])): each["msg"] for each in error.errors()}
            raise ValidationError(problems) from error
        return {name.removeprefix("field_"): value for name, value in parsed}

    def _respond(self, request: Any) -> HttpResponseBase:
        given = {"request": request} if self._takes_request else {}
        value = self._function(**given, **self._parse(request.data))
        if isinstance(value, HttpResponseBase):
            return value
        parts = value if isinstance(value, list) else [value]
        if parts and all(isinstance(part, bytes) or _is_sdk_type(type(part)) for part in parts):
            return RichResponse(parts)
        return Response(to_jsonable_python(value))


def _flatten(schema: Schema, direction: Direction) -> Schema:
    return flatten_schema(
        schema, direction, lambda reference: schema["$defs"][reference.rpartition("/")[2]]
    )


def _is_sdk_type(hint: Any) -> bool:
    inner = getattr(hint, "__args__", ())
    return getattr(hint, "__module__", "").startswith("mcp_types") or any(map(_is_sdk_type, inner))
