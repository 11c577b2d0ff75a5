"""The wire side of the MCP tasks extension, which the SDK does not have."""

from collections.abc import Callable
from typing import Any, NoReturn

import mcp_types as types
from mcp import Method
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mcp_endpoint.calls import tasks
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import failure
from mcp_endpoint.protocol.context import Context, call_context, modern_capabilities

EXTENSION = "io.modelcontextprotocol/tasks"


class TaskParams(types.RequestParams):
    task_id: str


def is_declared(ctx: Context) -> bool:
    capabilities = modern_capabilities(ctx)
    return capabilities is not None and EXTENSION in (capabilities.extensions or {})


def refuse_to_wait(ctx: Context) -> NoReturn:
    """Before 2026 there is no error code for this, so the model is told in a result."""
    error = CallError(
        f"This takes too long to wait for. Call it as a tool, from a client that has {EXTENSION}."
    )
    if is_declared(ctx) or ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        raise error
    call_context(ctx).call.finish(error)
    raise _not_declared()


def _not_declared() -> MCPError:
    return MCPError(
        code=types.MISSING_REQUIRED_CLIENT_CAPABILITY,
        message=f"Declare the extension {EXTENSION} in this request's capabilities.",
        data={"requiredCapabilities": {"extensions": {EXTENSION: {}}}},
    )


def register(server: Server[Any]) -> None:
    server.extensions[EXTENSION] = {}
    actions = {"tasks/get": tasks.get, "tasks/update": _update, "tasks/cancel": tasks.cancel}
    for name, action in actions.items():
        method = Method(name, TaskParams, types.Result, name_param="taskId")
        server.add_method(method, _handler(action))


def _update(call: Call, task_id: str) -> None:
    """No task asks for input, and responses that were not asked for are to be ignored."""
    tasks.find(call, task_id)


def _handler(action: Callable[..., Any]) -> Any:
    async def handle(ctx: Context, params: TaskParams) -> dict[str, Any]:
        if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            raise MCPError(code=types.METHOD_NOT_FOUND, message="Tasks need protocol 2026-07-28.")
        if not is_declared(ctx):
            raise _not_declared()
        context = call_context(ctx)
        try:
            return await context.run(action, context.call, params.task_id) or {}
        except CallError as error:
            code = types.INTERNAL_ERROR if error.status >= 500 else types.INVALID_PARAMS
            raise MCPError(code=code, message=failure(error).text) from None

    return handle
