"""An exchange that sends progress, as a streaming response under WSGI or ASGI."""

import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from threading import Thread

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone, translation

from mcp_endpoint.transports.http.bridge import Exchange
from mcp_endpoint.transports.http.direct import DirectExchange

AnyExchange = Exchange | DirectExchange


class _Chunks:
    def __init__(self, exchange: AnyExchange, first: bytes, cleanup: ExitStack) -> None:
        self._exchange = exchange
        self._first = first
        # Middleware has undone these by the time that the body is read.
        self._time_zone = timezone.get_current_timezone()
        self._language = translation.get_language()
        self._cleanup = cleanup
        # Django does not close a response whose client left before it was sent.
        self._finalizer = weakref.finalize(self, _close_elsewhere, cleanup)
        self._finalizer.atexit = False

    def close(self) -> None:
        if self._finalizer.detach():
            self._cleanup.close()

    def next_chunk(self) -> bytes:
        chunk, self._first = self._first, b""
        with timezone.override(self._time_zone), translation.override(self._language):
            while not chunk and not self._exchange.finished:
                chunk = self._exchange.advance()
        if not chunk:
            self.close()
        return chunk


class _SyncChunks(_Chunks):
    def __iter__(self) -> Iterator[bytes]:
        return iter(self.next_chunk, b"")


class _AsyncChunks(_Chunks):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        while chunk := await sync_to_async(self.next_chunk)():
            yield chunk


def _close_elsewhere(cleanup: ExitStack) -> None:
    # Garbage is collected on any thread, even one whose own event loop is running.
    Thread(target=cleanup.close, name="mcp-cleanup").start()


def streaming_response(
    request: HttpRequest, exchange: AnyExchange, first: bytes, cleanup: ExitStack
) -> StreamingHttpResponse:
    chunks = _AsyncChunks if isinstance(request, ASGIRequest) else _SyncChunks
    # A declared encoding keeps GZipMiddleware from buffering the stream.
    headers = {**exchange.headers, "Content-Encoding": "identity"}
    return StreamingHttpResponse(
        chunks(exchange, first, cleanup), status=exchange.status, headers=headers
    )
