"""Finds where a view is mounted, so that a tool calls it as REST clients do."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import EndpointEnumerator
from rest_framework.viewsets import ViewSetMixin

STANDARD_ACTIONS = {
    "list": "GET",
    "retrieve": "GET",
    "create": "POST",
    "partial_update": "PATCH",
    "update": "PUT",
    "destroy": "DELETE",
}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PATH_VARIABLE = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Route:
    #: Such as `/api/notes/{pk}/`.
    path: str
    regex: str
    callback: Any
    mounted: bool = True

    @property
    def variables(self) -> list[str]:
        return PATH_VARIABLE.findall(self.path)


def method_of(view: Any, action: str | None, method: str | None) -> str:
    """The HTTP method of a declaration. Raises at import if the view has no such handler."""
    if issubclass(view, ViewSetMixin):
        offered = actions_of(view)
        if action not in offered:
            raise ImproperlyConfigured(
                f"{view.__name__} is a viewset: pass action= with one of {', '.join(offered)}."
            )
        methods = offered[action]
    elif action is not None:
        raise ImproperlyConfigured(f"{view.__name__} is not a viewset: pass method=, not action=.")
    else:
        methods = [each for each in _METHODS if hasattr(view, each.lower())]
    if (method is None and len(methods) == 1) or (method or "").upper() in methods:
        return (method or methods[0]).upper()
    raise ImproperlyConfigured(
        f"For {view.__name__}, pass method= with one of {', '.join(methods)}."
    )


def actions_of(viewset: Any) -> dict[str, list[str]]:
    actions = {
        name: [method] for name, method in STANDARD_ACTIONS.items() if hasattr(viewset, name)
    }
    for extra in viewset.get_extra_actions():
        for method, name in extra.mapping.items():
            actions.setdefault(name, []).append(method.upper())
    allowed = {method.upper() for method in viewset.http_method_names}.intersection(_METHODS)
    offered = {name: [m for m in methods if m in allowed] for name, methods in actions.items()}
    return {name: methods for name, methods in offered.items() if methods}


def all_routes(urlconf: str | None = None) -> Iterator[Route]:
    """Every URL pattern, in order. drf-spectacular's list omits those hidden from the schema."""
    as_path = EndpointEnumerator(patterns=[]).get_path_from_regex

    def walk(resolver: URLResolver, prefix: str) -> Iterator[Route]:
        for each in resolver.url_patterns:
            regex = prefix + str(each.pattern)
            if isinstance(each, URLResolver):
                yield from walk(each, regex)
            else:
                yield Route(re.sub(r"\\([-_/])", r"\1", as_path(regex)), regex, each.callback)

    return walk(get_resolver(urlconf), "")


def find_route(view: Any, action: str | None, method: str) -> Route:
    for path, regex, route_method, callback in EndpointEnumerator().get_api_endpoints():
        routed = (callback.cls, route_method, getattr(callback, "actions", {}).get(method.lower()))
        if routed == (view, method, action):
            return Route(path, regex, callback)
    return unmounted_route(view, action, method)


def find_detail_route(route: Route) -> Route | None:
    """Where the same view reads the object that `route` acts on, if it does anywhere."""
    view = route.callback.cls
    lookup = f"{{{view.lookup_url_kwarg or view.lookup_field}}}"
    path = route.path.partition(lookup)[0] + lookup
    for each in all_routes():
        if each.path.rstrip("/") == path and getattr(each.callback, "cls", None) is view:
            actions = getattr(each.callback, "actions", None)
            return each if ("get" in actions if actions else hasattr(view, "get")) else None
    return None


def unmounted_route(view: Any, action: str | None, method: str) -> Route:
    handler = getattr(view, action or method.lower())
    variables = [
        parameter.name
        for parameter in list(inspect.signature(handler).parameters.values())[2:]
        if parameter.default is parameter.empty
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]
    if action is None:
        callback = view.as_view()
        detail = any(hasattr(view, name) for name in ("retrieve", "update", "destroy"))
    else:
        extras = [each for each in view.get_extra_actions() if action in each.mapping.values()]
        detail = extras[0].detail if extras else action not in ("list", "create")
        initkwargs = {"detail": detail, **(extras[0].kwargs if extras else {})}
        callback = view.as_view({method.lower(): action}, **initkwargs)
    if detail and not variables:
        variables = [getattr(view, "lookup_url_kwarg", None) or getattr(view, "lookup_field", "pk")]
    # It has no path of its own, so middleware sees it as a part of the endpoint.
    path = "/mcp/" + "".join(f"{{{variable}}}/" for variable in variables)
    return Route(path, path, callback, mounted=False)
