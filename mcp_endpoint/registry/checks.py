"""System checks. Each id is listed in the manual."""

import re
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.core.exceptions import ImproperlyConfigured
from django.urls import (
    NoReverseMatch,
    Resolver404,
    ResolverMatch,
    get_script_prefix,
    resolve,
    reverse,
)
from rest_framework.permissions import AllowAny

from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.arguments import types_of
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.registry.declarations import Api, Declaration, Prompt, Resource, Tool
from mcp_endpoint.registry.discovery.views import find_operations
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import CONFIRMATION, LEGAL_NAME
from mcp_endpoint.schema.routes import all_routes

# Hosts prefix a tool's name with the server's, and limit the two together to 64 characters or less.
_PORTABLE_NAME = re.compile(r"[a-z0-9_]{1,21}")
_UNSHARED_CACHES = ("LocMemCache", "DummyCache", "FileBasedCache", "DatabaseCache")


def check_settings(**kwargs: Any) -> list[CheckMessage]:
    try:
        configured = options()
        rate, authenticators = configured.rate, configured.authenticators
    except (ImproperlyConfigured, ImportError) as error:
        return [Error(str(error), hint="Correct MCP_ENDPOINT.", id="mcp_endpoint.E001")]
    messages: list[CheckMessage] = []
    if not authenticators:
        messages.append(
            Error(
                "/mcp has no authentication class, so nobody can connect.",
                hint='Set MCP_ENDPOINT["AUTHENTICATION_CLASSES"].',
                id="mcp_endpoint.E002",
            )
        )
    backend = settings.CACHES["default"]["BACKEND"].rpartition(".")[2]
    if rate and not configured.RATE_LIMIT_STORE and backend in _UNSHARED_CACHES:
        messages.append(
            Warning(
                f"The MCP rate limit counts in {backend}, which cannot count across processes.",
                hint='Set MCP_ENDPOINT["RATE_LIMIT_STORE"] to a file path or a Redis URL.',
                id="mcp_endpoint.W001",
            )
        )
    return messages


def check_declarations(**kwargs: Any) -> list[CheckMessage]:
    messages = [message for each in registry.with_views() for message in _check(each)]
    return messages + [message for api in registry.apis for message in _check_api(api)]


def check_routes(**kwargs: Any) -> list[CheckMessage]:
    """A catch-all pattern, as single-page applications have, hides every route after it."""
    try:
        root = "/" + reverse("mcp").removeprefix(get_script_prefix()).removesuffix("mcp")
    except (NoReverseMatch, AttributeError):  # The project serves only stdio.
        return []
    hint = 'Put path("", include("mcp_endpoint.urls")) first in urlpatterns.'
    messages: list[CheckMessage] = []
    for route in all_routes("mcp_endpoint.urls"):
        path = root + route.path.removeprefix("/")
        if route.variables or (found := _view_at(path)) is None or found.func is route.callback:
            continue
        message = f"{path} is answered by {found._func_path}, whose pattern comes earlier."
        if route.path == "/mcp":
            return [Error(message, hint, id="mcp_endpoint.E009")]
        messages.append(Warning(message, hint, id="mcp_endpoint.W007"))
    return messages


def _view_at(path: str) -> ResolverMatch | None:
    try:
        return resolve(path)
    except Resolver404:
        return None


def _check_api(api: Api) -> Iterator[CheckMessage]:
    """Only what the project wrote is checked. A view that cannot be exposed is just left out."""
    name, tools = f'endpoint.api("{api.prefix}")', catalog()
    if not any(find_operations(api)):
        hint = "Give the start of the API's URLs, such as /api/."
        yield Warning("No DRF view is under this prefix.", hint, name, "mcp_endpoint.W008")
    for pattern in (each for each in api.exclude if each not in tools.used_patterns):
        hint = "Give a whole path, such as /api/users/*, or a name that mcp_tools shows."
        yield Warning(
            f"exclude has {pattern!r}, which matches nothing.", hint, name, "mcp_endpoint.W009"
        )
    for pinned in (each for each in api.pin if each not in tools.tools):
        message = f"It pins {pinned!r}, which does not exist."
        yield Error(message, "mcp_tools shows the names.", name, "mcp_endpoint.E005")
    for scope in (api.read_scope, api.write_scope):
        yield from _check_scope(scope, name)


def _check_scope(scope: str, name: str) -> Iterator[CheckMessage]:
    offered = getattr(settings, "OAUTH2_PROVIDER", {}).get("SCOPES", ("read", "write"))
    if apps.is_installed("mcp_endpoint.oauth") and scope not in offered:
        hint = f"Declare it with one of these scopes: {', '.join(offered)}."
        yield Error(f"No token can have its scope {scope!r}.", hint, name, "mcp_endpoint.E004")


def _check(declaration: Declaration) -> Iterator[CheckMessage]:
    name = declaration.name
    try:
        arguments = declaration.operation.signature.input["properties"]
    except Exception as error:
        hint = "Give the view a serializer_class, or describe it with drf-spectacular."
        yield Error(f"No schema can be derived: {error!r}", hint, name, "mcp_endpoint.E003")
        return
    if all(type(each) is AllowAny for each in _permissions(declaration)):
        hint = "Set permission_classes on the view: IsAuthenticated, if that is what you mean."
        yield Warning("Its view allows anyone.", hint, name, "mcp_endpoint.W002")
    if not declaration.description:
        hint = "Pass description=, saying when to use it and when not."
        yield Warning("It has no description.", hint, name, "mcp_endpoint.W003")
    if declaration.operation.signature.incomplete:
        hint = "Pass arguments= a serializer, or give the view or its @action a serializer_class."
        message = "Its view reads input that no serializer describes, so hosts cannot send it."
        yield Warning(message, hint, name, "mcp_endpoint.W006")
    if declaration.operation.signature.body and not declaration.operation.signature.media_types:
        hint = "Add JSONParser to the view's parser_classes."
        yield Error(
            "Its view takes neither JSON, a form nor a file.", hint, name, "mcp_endpoint.E008"
        )
    yield from _check_scope(declaration.scope, name)
    if isinstance(declaration, Tool):
        yield from _check_tool(declaration, arguments)
    for missing in _missing_references(declaration, arguments):
        hint = "Declare it, or correct the name."
        yield Error(
            f"It refers to {missing}, which does not exist.", hint, name, "mcp_endpoint.E005"
        )


def _permissions(declaration: Declaration) -> list[Any]:
    try:
        return declaration.operation.instance().get_permissions()
    except AttributeError:
        # `get_permissions` reads the request, and a system check has none.
        return [None]


def _check_tool(tool: Tool, arguments: dict[str, Any]) -> Iterator[CheckMessage]:
    if not _PORTABLE_NAME.fullmatch(tool.name):
        hint = "Use at most 21 characters from a-z, 0-9 and _."
        if LEGAL_NAME.fullmatch(tool.name):
            yield Warning("Some hosts reject its name.", hint, tool.name, "mcp_endpoint.W004")
        else:
            yield Error("Hosts reject its name.", hint, tool.name, "mcp_endpoint.E006")
    for argument, schema in arguments.items():
        if not LEGAL_NAME.fullmatch(argument) or (
            argument == CONFIRMATION and tool.operation.writes
        ):
            hint = "Rename the field, with at most 64 letters, digits, _, . and -."
            message = f"It cannot have an argument called {argument!r}."
            yield Error(message, hint, tool.name, "mcp_endpoint.E007")
        if len(set(types_of(schema)) - {"null"}) > 2:
            hint = "Use a typed serializer field, or drf-spectacular's extend_schema_field."
            message = f"Its argument {argument!r} has no one type, so some hosts send it as text."
            yield Warning(message, hint, tool.name, "mcp_endpoint.W005")


def _missing_references(declaration: Declaration, arguments: dict[str, Any]) -> Iterator[str]:
    if isinstance(declaration, Tool) and declaration.app and declaration.app not in registry.apps:
        yield f"the app {declaration.app!r}"
    if isinstance(declaration, Prompt):
        yield from (f"the tool {n!r}" for n in declaration.requires if n not in catalog().tools)
    variables = declaration.variables if isinstance(declaration, Resource) else []
    yield from (
        f"the argument {n!r}" for n in [*variables, *declaration.complete] if n not in arguments
    )
