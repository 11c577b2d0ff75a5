"""The SDK server over the registry, shared by HTTP and stdio."""

import hashlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import mcp_types as types
from django.conf import settings
from mcp.server.apps import EXTENSION_ID as APPS_EXTENSION
from mcp.server.context import CallNext
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.shared.exceptions import MCPError
from opentelemetry import trace
from pydantic import BaseModel, ValidationError

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError, from_exception
from mcp_endpoint.core.settings import Options, options
from mcp_endpoint.protocol import handlers, subscriptions, task_methods
from mcp_endpoint.protocol.context import Context, call_context
from mcp_endpoint.registry.access import is_offered
from mcp_endpoint.registry.api_tools import offered_tools
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import (
    describe_prompt,
    describe_resource,
    input_schema,
)


def get_server() -> Server[Any]:
    return _cached_server(registry.revision, options())


@lru_cache(maxsize=1)
def _cached_server(revision: object, chosen: Options) -> Server[Any]:
    return build_server(chosen)


def build_server(chosen: Options) -> Server[Any]:
    def resources(*, templates: bool) -> list[Any]:
        own = [each for each in registry.resources.values() if each.is_template == templates]
        return own if templates else [*own, *registry.apps.values()]

    server: Server[Any] = subscriptions.ListeningServer(
        chosen.NAME,
        title=chosen.TITLE,
        version=chosen.VERSION,
        instructions="\n\n".join(registry.instructions) or None,
        get_tool_input_schema=_input_schema,
        on_list_tools=_lister(types.ListToolsResult, "tools", offered_tools),
        on_list_resources=_lister(
            types.ListResourcesResult,
            "resources",
            _offered(resources(templates=False), describe_resource),
        ),
        on_list_resource_templates=_lister(
            types.ListResourceTemplatesResult,
            "resourceTemplates",
            _offered(resources(templates=True), describe_resource),
        ),
        on_list_prompts=_lister(
            types.ListPromptsResult, "prompts", _offered(registry.prompts.values(), describe_prompt)
        ),
        on_call_tool=handlers.call_tool,
        on_read_resource=handlers.read_resource,
        on_get_prompt=handlers.get_prompt,
        on_completion=handlers.complete_argument,
        on_subscriptions_listen=subscriptions.listen if chosen.MAX_LISTENERS else None,
    )
    if registry.apps:
        server.extensions[APPS_EXTENSION] = {}
    sealing = RequestStateSecurity(
        keys=[_key(secret) for secret in dict.fromkeys(_secret_keys())],
        # Long enough for a replay. The stored confirmation decides when a code has expired.
        ttl=chosen.CONFIRMATION_SECONDS + chosen.REPLAY_SECONDS,
        bind_principal=_principal,
    )
    server.middleware[:] = [
        *map(_only_when_tracing, server.middleware),
        _note_failures,
        RequestStateBoundary(sealing, default_audience=chosen.NAME),
    ]
    task_methods.register(server)
    return server


def _offered(declarations: Iterable[Any], describe: Callable[[Any], Any]) -> Callable[[Call], Any]:
    return lambda call: [describe(each) for each in declarations if is_offered(call, each)]


def _lister(result: type[BaseModel], key: str, offered: Callable[[Call], Any]) -> Any:
    async def list_offered(ctx: Context, params: Any) -> BaseModel:
        if params and params.cursor:
            message = "This cursor is not valid: each list is a single page. Leave it out."
            raise MCPError(code=types.INVALID_PARAMS, message=message)
        context = call_context(ctx)
        return result.model_validate({key: await context.run(offered, context.call)})

    return list_offered


def _input_schema(name: str) -> dict[str, Any] | None:
    """Only for `Mcp-Param-*` headers. The SDK would walk any other schema for nothing."""
    tool = registry.tools.get(name)
    return input_schema(tool) if tool and tool.operation.signature.has_header_arguments else None


def _only_when_tracing(middleware: Any) -> Any:
    """The SDK's tracing middleware builds a span even when there is no provider to take it."""
    if type(middleware).__name__ != "OpenTelemetryMiddleware":
        return middleware

    def traced(ctx: Context, call_next: CallNext) -> Any:
        is_off = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
        return call_next(ctx) if is_off else middleware(ctx, call_next)

    return traced


async def _note_failures(ctx: Context, call_next: CallNext) -> Any:
    """Finishes a call that the SDK refused or that crashed. The client gets no traceback."""
    if ctx.request_id is None:
        return await call_next(ctx)
    call = call_context(ctx).call
    try:
        return await call_next(ctx)
    except (MCPError, ValidationError) as error:
        call.finish(CallError(error.message if isinstance(error, MCPError) else "Bad parameters."))
        raise
    except Exception as exception:
        call.finish(failed := from_exception(exception))
        raise MCPError(code=types.INTERNAL_ERROR, message=failed.message) from None


def _secret_keys() -> list[str]:
    return [str(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)]


def _key(secret: str) -> bytes:
    return hashlib.sha256(f"mcp_endpoint.request_state:{secret}".encode()).digest()


def _principal(ctx: Context) -> str:
    caller = call_context(ctx).call.caller
    return f"{caller.user.pk} {caller.client_id}"
