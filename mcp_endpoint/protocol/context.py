"""Gives the SDK's asynchronous handlers their call, and a way to run Django code."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from mcp.server.context import ServerRequestContext
from mcp_types import ClientCapabilities
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from opentelemetry import context as tracing

from mcp_endpoint.core.call import Call, Caller, Ending
from mcp_endpoint.core.errors import CallError, from_exception
from mcp_endpoint.dispatch.throttles import record_counts
from mcp_endpoint.limits.in_flight import ConcurrencySlot
from mcp_endpoint.protocol.loop import outside_loop

T = TypeVar("T")
E = TypeVar("E", bound=Ending)
Context = ServerRequestContext[Any, Any]


@dataclass(frozen=True)
class CallContext:
    call: Call
    slot: ConcurrencySlot
    #: Checks the caller's credentials again, for a call that lasts. Raises CallError.
    authenticate: Callable[[], Caller]

    async def run(self, work: Callable[..., T], *args: Any) -> T:
        """Run Django code on the request's thread. Whatever goes wrong is raised as a CallError."""

        # Only the trace is carried out of the loop. Other context variables hold connections.
        trace = tracing.get_current()

        def attempt() -> T:
            attached = tracing.attach(trace)
            try:
                self.slot.take()
                return work(*args)
            except Exception as exception:
                raise from_exception(exception) from None
            finally:
                record_counts(self.call)
                tracing.detach(attached)

        return await outside_loop(attempt)

    async def finish_with(self, answering: Awaitable[E]) -> E:
        """Await a handler's answer. That answer, or its error, is the call's outcome."""
        try:
            answer = await answering
        except CallError as error:
            self.call.finish(error)
            raise
        self.call.finish(answer)
        return answer

    async def release(self) -> None:
        """Call before sleeping: frees the database connection and the concurrency slot."""
        await outside_loop(self.slot.release)


def call_context(ctx: Context) -> CallContext:
    return ctx.request.state.call_context if ctx.request else ctx.lifespan_context


def modern_capabilities(ctx: Context) -> ClientCapabilities | None:
    """What a 2026 request declares. Earlier revisions cannot take a question or a task."""
    modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
    return ctx.session.client_capabilities if modern else None
