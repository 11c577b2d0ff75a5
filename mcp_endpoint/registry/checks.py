"""System checks. Each id is listed in the manual."""

import re
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.core.exceptions import ImproperlyConfigured
from rest_framework.permissions import AllowAny

from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.arguments import types_of
from mcp_endpoint.registry.declarations import Declaration, Prompt, Resource, Tool
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import CONFIRMATION

# Hosts prefix a tool's name with the server's, and limit the two together to 64 characters or less.
_PORTABLE_NAME = re.compile(r"[a-z0-9_]{1,21}")
_LEGAL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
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
    return [message for each in registry.with_views() for message in _check(each)]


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
    offered = getattr(settings, "OAUTH2_PROVIDER", {}).get("SCOPES", ("read", "write"))
    if apps.is_installed("mcp_endpoint.oauth") and declaration.scope not in offered:
        hint = f"Pass scope= with one of {', '.join(offered)}."
        message = f"No token can have its scope {declaration.scope!r}."
        yield Error(message, hint, name, "mcp_endpoint.E004")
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
        if _LEGAL_NAME.fullmatch(tool.name):
            yield Warning("Some hosts reject its name.", hint, tool.name, "mcp_endpoint.W004")
        else:
            yield Error("Hosts reject its name.", hint, tool.name, "mcp_endpoint.E006")
    for argument, schema in arguments.items():
        if not _LEGAL_NAME.fullmatch(argument) or (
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
        yield from (f"the tool {n!r}" for n in declaration.requires if n not in registry.tools)
    variables = declaration.variables if isinstance(declaration, Resource) else []
    yield from (
        f"the argument {n!r}" for n in [*variables, *declaration.complete] if n not in arguments
    )
