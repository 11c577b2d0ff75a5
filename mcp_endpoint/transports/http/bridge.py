"""Carries one Django request through the SDK's Streamable HTTP handler."""

import asyncio
import atexit
import os
from collections import deque
from collections.abc import MutableMapping
from typing import Any

from django.http import HttpRequest
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from mcp_endpoint.protocol.loop import Loop

# The SDK needs no credentials, and is not given them.
_FORWARDED = ("HTTP_MCP_", "HTTP_TRACEPARENT", "HTTP_TRACESTATE")
# Before 2026 the SDK's server task outlives the response by a few turns of the loop.
_TURNS_TO_WIND_DOWN = 20


class _Engine:
    """A loop with running SDK managers. It serves one exchange at a time, from any thread."""

    def __init__(self, server: Server[Any]) -> None:
        self.server = server
        self.loop = Loop()
        # The view has checked the size, the Host and the Origin.
        self.managers = {
            stream: StreamableHTTPSessionManager(
                server, stateless=True, json_response=not stream, max_request_body_size=2**31
            )
            for stream in (False, True)
        }
        self._running = False
        self._managers_task = self.loop.start(self._run_managers())
        self.loop.drive(lambda: self._running or self._managers_task.done())

    async def _run_managers(self) -> None:
        async with self.managers[False].run(), self.managers[True].run():
            self._running = True
            self.loop.stop()
            await self.loop.create_future()

    def reset(self) -> bool:
        """End the tasks left by the last exchange. Returns whether the engine can be used again."""
        for _ in range(_TURNS_TO_WIND_DOWN):
            if len(asyncio.all_tasks(self.loop)) < 2:
                break
            self.loop.turn()
        # Cancelling a task of the manager's own ends the manager too.
        self.loop.cancel_tasks(keep=[self._managers_task])
        return not (self._managers_task.done() or self._managers_task.cancelling())

    def close(self) -> None:
        self.loop.cancel_tasks()
        self.loop.close()


_idle: deque[_Engine] = deque()


def _take_engine(server: Server[Any]) -> _Engine:
    while True:
        try:
            engine = _idle.pop()
        except IndexError:
            return _Engine(server)
        if engine.server is server:
            return engine
        engine.close()


@atexit.register
def _close_idle_engines() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    # A child would share its parent's selectors.
    os.register_at_fork(before=_close_idle_engines)


class Exchange:
    """One message and the SDK's answer. Nothing runs except inside `advance` and `close`."""

    def __init__(
        self,
        server: Server[Any],
        request: HttpRequest,
        body: bytes,
        *,
        state: dict[str, Any],
        stream: bool,
    ) -> None:
        self.status = 500
        self.headers: dict[str, str] = {}
        self._chunks: list[bytes] = []
        self._body: bytes | None = body
        engine = self._engine = _take_engine(server)
        self._closed = False
        scope = {
            "type": "http",
            "method": "POST",
            "path": request.path,
            "query_string": b"",
            "headers": _headers(request),
            "state": state,
        }
        handler = engine.managers[stream].handle_request(scope, self._receive, self._send)
        self._task = engine.loop.start(handler)

    @property
    def finished(self) -> bool:
        return self._task.done() and not self._chunks

    def advance(self) -> bytes:
        """Run until the SDK has sent more of the body, or has finished."""
        self._engine.loop.drive(lambda: self._chunks or self._task.done())
        if self._task.done():
            self._task.result()
        chunk = b"".join(self._chunks)
        self._chunks.clear()
        return chunk

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            if self._task.done() and self._engine.reset():
                _idle.append(self._engine)
            else:
                self._engine.close()

    async def _receive(self) -> MutableMapping[str, Any]:
        body, self._body = self._body, None
        if body is None:
            # Anything returned after the body would be taken for a disconnection.
            await asyncio.Event().wait()
        return {"type": "http.request", "body": body}

    async def _send(self, message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self.headers = {
                name.decode(): value.decode("latin-1")
                for name, value in message["headers"]
                # WSGI forbids hop-by-hop headers, and middleware may change the length.
                if name not in (b"connection", b"content-length")
            }
        elif message.get("body"):
            self._chunks.append(message["body"])
            if message.get("more_body"):
                self._engine.loop.stop()


def _headers(request: HttpRequest) -> list[tuple[bytes, bytes]]:
    meta = request.META
    headers = {"accept": meta.get("HTTP_ACCEPT") or "*/*", "content-type": "application/json"}
    for key, value in meta.items():
        if key.startswith(_FORWARDED):
            headers[key[5:].replace("_", "-").lower()] = value
    return [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers.items()]
