"""Finds the operations of an `endpoint.api` in the URL configuration."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from mcp_endpoint.core.errors import logger
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.operation import Operation
from mcp_endpoint.registry.declarations import Api, Tool
from mcp_endpoint.registry.discovery.naming import (
    Naming,
    class_words,
    describe,
    model_of,
    name_operation,
    rest_call,
)
from mcp_endpoint.registry.discovery.words import split_words
from mcp_endpoint.schema.routes import PATH_VARIABLE, Route, all_routes

_METHODS = ("GET", "POST", "PATCH", "PUT", "DELETE")
_FORMAT_SUFFIX = re.compile(r"\{format\}/?$")
_PATTERN_SYNTAX = re.compile(r"[][()|\\<>*+?^$]")
_SCHEMA_VIEWS = ("drf_spectacular.", "drf_yasg.", "rest_framework.schemas.")
_SIGN_IN_VIEWS = (
    *("rest_framework.authtoken.", "rest_framework_simplejwt.", "rest_framework_jwt."),
    *("allauth.", "dj_rest_auth.", "knox.", "oauth2_provider.", "rest_registration."),
)
# Their authenticators take a credential that any user may have.
_USER_AUTHENTICATORS = (
    *("rest_framework.", "rest_framework_simplejwt.", "knox.", "oauth2_provider."),
    "mcp_endpoint.",
)
# Matched against words joined by spaces. `accesstoken` counts, and `tokenizer` does not.
_SIGN_IN_WORDS = re.compile(
    r"(token|passw(or)?d|secret|credential|jwt|api ?key|(invite|invitation) ?(link|code))s?\b"
    r"|\b(log|sign) ?(in|out)\b|\bsign ?up\b|\b(oauth2?|sso|t?otp|mfa|2fa|impersonate)\b"
    r"|\b(auth|authenticate|authentication)$"
)


@dataclass(frozen=True)
class Found:
    """One method of one route. `left_out` says why it is no tool, if it is none."""

    api: Api
    route: Route
    method: str
    action: str | None
    naming: Naming
    description: str
    left_out: str

    @property
    def rest_call(self) -> str:
        return rest_call(self.route, self.method)

    def matches(self, pattern: str, name: str) -> bool:
        """Whether an entry of `exclude` covers it. One that starts with "/" is a path."""
        if not pattern.startswith("/"):
            return fnmatchcase(name, pattern)
        # What a variable is called, and a last slash, make no difference.
        path, pattern = (PATH_VARIABLE.sub("{}", each) for each in (self.route.path, pattern))
        return any(fnmatchcase(path.rstrip("/") + end, pattern) for end in ("", "/"))

    def as_tool(self, name: str) -> Tool:
        operation = Operation(self.route.callback.cls, self.action, self.method, route=self.route)
        creates = self.naming.verb == "create"
        return Tool(
            name=name,
            title=name.replace("_", " ").capitalize(),
            description=self.description,
            operation=operation,
            scope=self.api.write_scope if operation.writes else self.api.read_scope,
            preview=self.api.preview,
            generated=("id", "pk", "url") if creates else (),
            promise=None,
            destructive=operation.writes and not creates,
            app=None,
        )


def find_operations(api: Api) -> Iterator[Found]:
    routes = [each for each in all_routes() if _is_drf(each) and _is_under(each.path, api.prefix)]
    usual = _usual_authenticators(routes)
    seen = set()
    for route in routes:
        if route.path in seen:
            continue
        # Only the first view at a path is ever reached.
        seen.add(route.path)
        if _FORMAT_SUFFIX.search(route.path):
            continue
        try:
            yield from list(_operations_at(api, route, usual))
        except Exception as error:
            logger.debug("%s cannot be inspected", route.path, exc_info=True)
            nameless = Naming("", [], [], [], "")
            yield Found(api, route, "*", None, nameless, "", f"it cannot be inspected: {error!r}")


def _is_drf(route: Route) -> bool:
    view = getattr(route.callback, "cls", None)
    return isinstance(view, type) and issubclass(view, APIView)


def _authenticators(route: Route) -> list[Any]:
    given = getattr(route.callback, "initkwargs", {})
    classes = given.get("authentication_classes", route.callback.cls.authentication_classes)
    return list(classes) if isinstance(classes, list | tuple | set) else []


def _usual_authenticators(routes: list[Route]) -> set[Any]:
    """Those by which the project's own users sign in, as opposed to a device or a service."""
    counts = Counter(each for route in routes for each in _authenticators(route))
    defaults: Any = api_settings.DEFAULT_AUTHENTICATION_CLASSES
    usual = set(defaults)
    with suppress(ImproperlyConfigured, ImportError):  # The system check E001 reports these.
        usual.update(options().authenticators)
    return usual | {
        each
        for each, count in counts.items()
        if count > len(routes) / 2 or each.__module__.startswith(_USER_AUTHENTICATORS)
    }


def _operations_at(api: Api, route: Route, usual: set[Any]) -> Iterator[Found]:
    actions = _actions(route.callback)
    for method, action in actions.items():
        naming = name_operation(route, api.prefix, method, action)
        reason = _reason_to_leave_out(route, api.prefix, action)
        # A tool replaces the view's authenticators, which may be all that keeps users out.
        if not reason and (own := _authenticators(route)) and usual.isdisjoint(own):
            reason = f"it takes only another kind of credential ({own[0].__name__})"
        if not reason and method == "PUT" and _patch_does_the_same(route.callback.cls, actions):
            reason = "PATCH does the same"
        yield Found(
            api, route, method, action, naming, describe(naming, route, method, action), reason
        )


def _patch_does_the_same(view: type, actions: dict[str, str | None]) -> bool:
    if "PATCH" not in actions or not hasattr(view, "partial_update"):
        return False
    return (actions["PUT"] or "") == (actions["PATCH"] or "").replace("partial_", "")


def other_views(api: Api) -> Iterator[Route]:
    """The routes under the prefix that DRF does not serve."""
    for route in all_routes():
        if _is_under(route.path, api.prefix) and not hasattr(route.callback, "cls"):
            yield route


def _is_under(path: str, prefix: str) -> bool:
    return f"{path}/".startswith(prefix)


def _actions(callback: Any) -> dict[str, str | None]:
    """Each method that the view answers, with the viewset's action for it."""
    allowed = callback.initkwargs.get("http_method_names", callback.cls.http_method_names)
    mapped = getattr(callback, "actions", None)
    return {
        method: mapped[method.lower()] if mapped else None
        for method in _METHODS
        if method.lower() in allowed
        and hasattr(callback.cls, mapped.get(method.lower(), "") if mapped else method.lower())
    }


def _reason_to_leave_out(route: Route, prefix: str, action: str | None) -> str:
    view = route.callback.cls
    ancestors = [f"{each.__module__}.{each.__name__}" for each in view.__mro__]
    if any(each.startswith(_SCHEMA_VIEWS) for each in ancestors):
        return "it serves the API's schema"
    if any(each.endswith("APIRootView") for each in ancestors):
        return "it is an index of routes"
    model = model_of(view)
    path = PATH_VARIABLE.sub("", route.path.removeprefix(prefix))
    names = [split_words(each) for each in (path, action or "", model.__name__ if model else "")]
    if any(each.startswith(_SIGN_IN_VIEWS) for each in ancestors) or any(
        _SIGN_IN_WORDS.search(" ".join(words)) for words in [*names, class_words(view)]
    ):
        return "it deals with signing in, tokens or passwords"
    if _PATTERN_SYNTAX.search(route.path) or re.search(r"(?<!\\)\((?!\?)", _bare(route.regex)):
        return "its URL pattern has a part without a name"
    return ""


def _bare(regex: str) -> str:
    """The pattern without its named groups, which may have unnamed ones inside."""
    return re.sub(r"\(\?P<\w+>(?:[^()]|\([^()]*\))*\)", "", regex)
