"""Receiving a request's whole body before any view runs, within limits on size and time.

A client that stalls then holds no place among the calls in flight and no database connection.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import wraps
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.translation import gettext as _

from config.web.refusals import refusal
from config.web.timed_input import TimedInput
from mcp_endpoint.transports.http.request_body import LengthRequired, add_content_length

#: Each part of this size must arrive within BODY_TIMEOUT seconds.
PART_BYTES = 64 * 1024
# The largest spreadsheet, with room for the rest of its form.
MAX_UPLOAD_BYTES = 55 * 2**20

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
ASGIApplication = Callable[[Any, Any, Any], Awaitable[None]]


class WholeBodyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_upload = request.content_type == "multipart/form-data"
        limit = MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        try:
            _receive(request, limit)
        except LengthRequired as error:
            return _last_answer(request, 411, str(error))
        except RequestDataTooBig:
            message = _("The request is over %(limit)s bytes. Send it in smaller parts.")
            return _last_answer(request, 413, message % {"limit": limit})
        except TimeoutError:
            message = _("The request did not arrive whole, so nothing was saved. Send it again.")
            response = _last_answer(request, 408, message)
            return response if isinstance(request, ASGIRequest) else _hanging_up(response)
        return self.get_response(request)


def limit_bodies(application: ASGIApplication) -> ASGIApplication:
    """Django's ASGI handler would wait for a body for ever. This ends one that is late or huge."""

    @wraps(application, updated=())
    async def limited(scope: Message, receive: Receive, send: Any) -> None:
        await application(scope, _LimitedReceive(scope, receive), send)

    return limited


class _LimitedReceive:
    def __init__(self, scope: Message, receive: Receive) -> None:
        self.scope, self.receive = scope, receive
        self.size = 0
        self.ended = False
        self.cut = False
        self.deadline = _next_deadline()

    async def __call__(self) -> Message:
        if self.cut:
            # Django now listens for a disconnect, and would trip over the rest of the body.
            await asyncio.Event().wait()
        if self.ended:
            return await self.receive()
        try:
            async with asyncio.timeout_at(self.deadline):
                message = await self.receive()
        except TimeoutError:
            self.cut = self.scope["body_timed_out"] = True
            return {"type": "http.request"}
        parts = self.size // PART_BYTES
        self.size += len(message.get("body", b""))
        if self.size // PART_BYTES > parts:
            self.deadline = _next_deadline()
        self.ended = not message.get("more_body")
        self.cut = self.size > MAX_UPLOAD_BYTES
        return message | {"more_body": False} if self.cut else message


def _next_deadline() -> float:
    return asyncio.get_running_loop().time() + settings.BODY_TIMEOUT


def _receive(request: Any, limit: int) -> None:
    declared = str(request.META.get("CONTENT_LENGTH") or "")
    length = int(declared[:20]) if declared.isdecimal() else None
    if length is not None and length > limit:
        raise RequestDataTooBig
    if isinstance(request, ASGIRequest):
        if request.scope.get("body_timed_out"):
            raise TimeoutError
        add_content_length(request, limit)
    elif length is None and "wsgi.input" in request.META:
        request.META["wsgi.input"] = TimedInput(request.META["wsgi.input"])
        add_content_length(request, limit)
    elif length:
        request._stream = _spool(TimedInput(request._stream), length)


def _spool(source: TimedInput, length: int) -> IO[bytes]:
    body = SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE)  # noqa: SIM115
    while body.tell() < length:
        # The client hung up. A form that is cut short would still parse, with fields missing.
        if not body.write(source.read(PART_BYTES)):
            body.close()
            raise TimeoutError
    body.seek(0)
    return body


def _last_answer(request: HttpRequest, status: int, message: str) -> HttpResponse:
    response = refusal(request, status, message)
    # The rest of the body is unread, so the connection cannot carry another request.
    response["Connection"] = "close"
    return response


def _hanging_up(response: HttpResponse) -> StreamingHttpResponse:
    """Make granian close the connection, by promising one byte more than is sent.

    Otherwise it keeps the connection, and our reading thread, for as long as the client likes.
    """

    def content() -> Iterator[bytes]:
        yield response.content
        # Granian drops what it has not sent by the time that it hangs up.
        time.sleep(0.2)

    headers = {**response.headers, "Content-Length": str(len(response.content) + 1)}
    return StreamingHttpResponse(content(), status=response.status_code, headers=headers)
