"""One method of one DRF view, run through its real `dispatch()` as the caller."""

import json
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.urls import Resolver404, ResolverMatch, resolve
from rest_framework.exceptions import APIException
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.versioning import URLPathVersioning

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError, from_response
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.dispatch.inner_request import InnerRequest, preauthenticated
from mcp_endpoint.schema.routes import PATH_VARIABLE, Route, find_route, method_of
from mcp_endpoint.schema.signature import WHOLE_BODY, Signature, inspect_view


@dataclass(frozen=True)
class Reply:
    """A view's successful answer. `data` is the JSON that a REST client would have got."""

    data: Any
    response: HttpResponseBase


class _UnknownURLArguments(dict[str, Any]):
    """Stands in for `view.kwargs` while tools are listed, when no arguments are known yet.

    Every lookup raises KeyError, so a permission that needs one is left until the tool is called.
    """

    def get(self, name: Any, *default: Any) -> Any:
        raise KeyError(name)

    __contains__ = get


class Operation:
    def __init__(
        self, view: Any, action: str | None, method: str | None, arguments: Any = None
    ) -> None:
        self.view = view
        self.action = action
        self.method = method_of(view, action, method)
        self._arguments = arguments

    @property
    def writes(self) -> bool:
        return self.method != "GET"

    # Found on first use, because declarations are imported before the URL configuration.
    @cached_property
    def route(self) -> Route:
        return find_route(self.view, self.action, self.method)

    @cached_property
    def signature(self) -> Signature:
        return inspect_view(self.route, self.method, self._arguments, self._fixed_variables)

    @cached_property
    def _fixed_variables(self) -> dict[str, str]:
        versioning = self.view.versioning_class
        if versioning and issubclass(versioning, URLPathVersioning) and versioning.default_version:
            return {versioning.version_param: versioning.default_version}
        return {}

    def dispatch(self, call: Call, arguments: dict[str, Any]) -> Reply:
        """Raises CallError if the view answers with an error."""
        return self._dispatch(self.view, call, arguments)

    def validate(self, call: Call, arguments: dict[str, Any]) -> Reply:
        """Run the view with its handler replaced by one that finds the object and validates."""
        return self._dispatch(self._validating_view, call, arguments)

    def check_permissions(self, call: Call, arguments: dict[str, Any] | None = None) -> None:
        """Raises CallError if the view refuses the caller. Counts against no throttle."""
        kwargs: dict[str, Any] = {}
        if arguments is None:
            request = InnerRequest(call, self.method, self.route.path, "", b"")
        else:
            request, kwargs = self._request(call, arguments)
        view = self.instance(authentication_classes=[preauthenticated(call.caller.authenticator)])
        view.setup(request, **kwargs)
        view.request = view.initialize_request(request, **kwargs)
        if arguments is None and self.signature.path:
            view.kwargs = view.request.parser_context["kwargs"] = _UnknownURLArguments()
        try:
            version = view.determine_version(view.request, **kwargs)
            view.request.version, view.request.versioning_scheme = version
            view.check_permissions(view.request)
        except APIException as error:
            raise from_response(error.status_code, error.detail) from error
        except PermissionDenied as error:
            raise from_response(403, "You do not have permission to do this.") from error

    def instance(self, **overrides: Any) -> Any:
        view = self.view(**{**self.route.callback.initkwargs, **overrides})
        view.action_map = {self.method.lower(): self.action}
        view.action, view.format_kwarg = self.action, None
        return view

    def _dispatch(self, view: type, call: Call, arguments: dict[str, Any]) -> Reply:
        request, kwargs = self._request(call, arguments)
        response = _view_function(view, self.route.callback, call.caller.authenticator)(
            request, **kwargs
        )
        data = _data_of(response)
        if response.status_code >= 400:
            raise from_response(response.status_code, data)
        return Reply(data, response)

    def _request(
        self, call: Call, arguments: dict[str, Any]
    ) -> tuple[InnerRequest, dict[str, Any]]:
        signature = self.signature
        if missing := [name for name in signature.path if arguments.get(name) in (None, "")]:
            raise CallError("\n".join(f"{name}: This argument is required." for name in missing))
        kwargs = self._fixed_variables | {
            variable: _as_text(arguments[name]) for name, variable in signature.path.items()
        }
        path = PATH_VARIABLE.sub(lambda match: kwargs[match[1]], self.route.path)
        request = InnerRequest(
            call, self.method, path, self._query(arguments), self._body(arguments)
        )
        if not self.route.mounted:
            return request, kwargs
        match = _resolve(path, self.route.callback)
        if match is None:
            given = ", ".join(f"{name}={arguments[name]!r}" for name in signature.path)
            raise CallError(f"Nothing is found with {given}.", status=404)
        request.resolver_match = match
        return request, match.kwargs

    def _query(self, arguments: dict[str, Any]) -> str:
        pairs = []
        for name, repeated in self.signature.query.items():
            if (value := arguments.get(name)) is not None:
                texts = [_as_text(each) for each in (value if isinstance(value, list) else [value])]
                pairs += [(name, text) for text in (texts if repeated else [",".join(texts)])]
        return urlencode(pairs)

    def _body(self, arguments: dict[str, Any]) -> bytes:
        signature = self.signature
        if not signature.body:
            return b""
        if signature.body_is_whole:
            return to_json(arguments.get(WHOLE_BODY, {})).encode()
        return to_json({key: arguments[key] for key in signature.body if key in arguments}).encode()

    @cached_property
    def _validating_view(self) -> type:
        operation = self

        def validate(view: Any, request: Any, **kwargs: Any) -> Response:
            generic = isinstance(view, GenericAPIView)
            detail = generic and (view.lookup_url_kwarg or view.lookup_field) in kwargs
            target = view.get_object() if detail else None
            if serializer := operation.signature.serializer:
                context = view.get_serializer_context() if generic else {"request": request}
                model = getattr(getattr(serializer, "Meta", None), "model", None)
                edited = target if model and isinstance(target, model) else None
                partial = operation.method == "PATCH"
                serializer(edited, data=request.data, partial=partial, context=context).is_valid(
                    raise_exception=True
                )
            return Response({} if target is None else {"target": str(target)})

        return type(
            self.view.__name__, (self.view,), {self.action or self.method.lower(): validate}
        )


@cache
def _view_function(view: Any, routed: Any, authenticator: type) -> Any:
    initkwargs = {**routed.initkwargs, "authentication_classes": [preauthenticated(authenticator)]}
    actions = getattr(routed, "actions", None)
    return view.as_view(dict(actions), **initkwargs) if actions else view.as_view(**initkwargs)


@lru_cache(maxsize=256)
def _resolve(path: str, callback: Any) -> ResolverMatch | None:
    """Resolve the path, unless an argument such as `1/star` made it lead to another view."""
    try:
        match = resolve(path)
    except Resolver404:
        return None
    return match if match.func is callback else None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def _data_of(response: Any) -> Any:
    if isinstance(response, Response):
        response.render()
    content = b"".join(response) if response.streaming else response.content
    if not content:
        return None
    if "json" in response.get("Content-Type", ""):
        return json.loads(content)
    return content.decode(response.charset)
