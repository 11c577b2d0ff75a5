"""The same server over standard input and output, as one local user."""

import signal
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, Any, cast

import anyio
from django.contrib.auth import get_user_model
from django.db import close_old_connections
from mcp.server.context import CallNext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_REQUEST

from mcp_endpoint.audit import entries
from mcp_endpoint.calls import metrics
from mcp_endpoint.calls.local import local_caller, local_request
from mcp_endpoint.core.call import AUDITED_METHODS, Call, Caller
from mcp_endpoint.core.errors import CallError, from_exception
from mcp_endpoint.core.settings import options
from mcp_endpoint.limits.in_flight import ConcurrencySlot
from mcp_endpoint.limits.rate_limit import count_call
from mcp_endpoint.models import Outcome
from mcp_endpoint.protocol.context import CallContext, Context
from mcp_endpoint.protocol.loop import Loop, outside_loop, schedule_sync
from mcp_endpoint.protocol.server import build_server
from mcp_endpoint.transports.pipes import Pipes


class _UnlimitedSlot(ConcurrencySlot):
    """Calls run one at a time here, so waiting for a slot could only block the one thread."""

    def take(self) -> None:
        pass


class StdioServer:
    def __init__(self, user: Any, scopes: Sequence[str]) -> None:
        self._user = user
        self._scopes = scopes

    def run(self) -> None:
        pipes = Pipes()
        # Stop as if the host had hung up: the running call finishes, and all calls are audited.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: pipes.hang_up())
        loop = Loop()
        task = loop.start(self._serve(pipes))
        loop.drive(lambda: task.done() and not loop.sync_queue)
        task.result()
        loop.close()

    async def _serve(self, pipes: Pipes) -> None:
        server = build_server(options())
        server.middleware.insert(0, self._as_the_user)
        stdin, stdout = anyio.wrap_file(pipes.incoming), anyio.wrap_file(cast(IO[str], pipes))
        async with stdio_server(stdin, stdout) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _as_the_user(self, ctx: Context, call_next: CallNext) -> Any:
        if ctx.request_id is None:
            return await call_next(ctx)
        call = Call(self._caller(self._user), ctx.method, ctx.params or {})
        if client := ctx.session.client_params:
            call.host_name = client.client_info.name
        try:
            await outside_loop(lambda: self._admit(call))
            context = CallContext(call, _UnlimitedSlot(), self._authenticate)
            return await call_next(replace(ctx, lifespan_context=context))
        finally:
            metrics.measure(call)
            # Not awaited: a cancelled call must be recorded too.
            schedule_sync(lambda: entries.record(call))

    def _admit(self, call: Call) -> None:
        try:
            close_old_connections()
            call.caller = self._authenticate()
            if call.method in AUDITED_METHODS:
                count_call(call.caller.user)
        except Exception as exception:
            call.finish(error := from_exception(exception))
            raise MCPError(code=INVALID_REQUEST, message=error.message) from None

    def _authenticate(self) -> Caller:
        """Reads the user again, so that a deactivation or a lost permission counts at once."""
        user = get_user_model()._default_manager.filter(pk=self._user.pk).first()
        if user is None or not user.is_active:
            raise CallError("This user has been deactivated or deleted.", Outcome.REFUSED)
        return self._caller(user)

    def _caller(self, user: Any) -> Caller:
        return local_caller(user, self._scopes, local_request(), "stdio")
