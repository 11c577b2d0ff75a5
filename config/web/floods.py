"""Turns away most of one token's flood before Django sees it.

The cap on calls in flight refuses inside Django. With hundreds of threads in there, they queue
for Django's own locks, and every request takes seconds to reach the cap, other users' too.
"""

import asyncio
import json
import logging
import time
from functools import wraps
from typing import Any
from weakref import WeakValueDictionary

logger = logging.getLogger("config.requests")

#: A token's requests inside Django. Usually there is room for all that may wait for slow jobs.
MOST_INSIDE, MOST_INSIDE_IN_A_FLOOD = 96, 16
# An older request is past the cap, and mostly waits for a job. It must not keep other calls out.
_SETTLED_SECONDS = 1.5
# A flood is over when nothing of it has been refused for this long.
_CALM_SECONDS = 1
# A client that retries at once would use up the CPU if it were also refused at once.
_PAUSE_SECONDS = 0.6
_BUSY = "The server is busy with this token's other requests. Try again in a second."


class _Sender:
    """It takes no lock, which would be one more to queue for. The counts need not be exact."""

    def __init__(self) -> None:
        #: When each request came in.
        self.inside: dict[int, float] = {}
        self.flooding_until = 0.0

    def enter(self, request: object) -> bool:
        is_flooding = time.monotonic() < self.flooding_until
        if len(self.inside) >= MOST_INSIDE or (is_flooding and self._is_crowding()):
            self._note_flood()
            return False
        self.inside[id(request)] = time.monotonic()
        return True

    def leave(self, request: object, status: int | None) -> None:
        self.inside.pop(id(request), None)
        if status == 503 and self._is_crowding():
            self._note_flood()

    def _is_crowding(self) -> bool:
        recently = time.monotonic() - _SETTLED_SECONDS
        return sum(at > recently for at in list(self.inside.values())) >= MOST_INSIDE_IN_A_FLOOD

    def _note_flood(self) -> None:
        now = time.monotonic()
        is_new, self.flooding_until = now >= self.flooding_until, now + _CALM_SECONDS
        if is_new:
            logger.warning("A token is flooding the server. Its excess gets 503, and no log lines.")


# A sender is forgotten with its last request.
_senders: WeakValueDictionary[Any, _Sender] = WeakValueDictionary()


def _sender(path: str, credential: Any) -> _Sender | None:
    is_capped = credential and path.startswith(("/mcp", "/api/"))
    return _senders.setdefault(credential, _Sender()) if is_capped else None


def _refusal(path: str) -> tuple[list[tuple[str, str]], bytes]:
    error = {"jsonrpc": "2.0", "error": {"code": -32603, "message": _BUSY}}
    body = json.dumps(error if path.startswith("/mcp") else {"detail": _BUSY}).encode()
    headers = {"content-type": "application/json", "retry-after": "1", "cache-control": "no-store"}
    headers["x-content-type-options"] = "nosniff"
    return [*headers.items(), ("content-length", str(len(body)))], body


def shed_wsgi_floods(application: Any) -> Any:
    @wraps(application, updated=())
    def shedding(environ: dict[str, Any], start_response: Any) -> Any:
        path = environ.get("PATH_INFO", "")
        if (sender := _sender(path, environ.get("HTTP_AUTHORIZATION"))) is None:
            return application(environ, start_response)
        if not sender.enter(environ):
            time.sleep(_PAUSE_SECONDS)
            headers, body = _refusal(path)
            start_response("503 Service Unavailable", headers)
            return [body]
        response = None
        try:
            response = application(environ, start_response)
            return response
        finally:
            sender.leave(environ, getattr(response, "status_code", None))

    return shedding


def shed_asgi_floods(application: Any) -> Any:
    @wraps(application, updated=())
    async def shedding(scope: dict[str, Any], receive: Any, send: Any) -> None:
        path = scope.get("path", "")
        if (sender := _sender(path, dict(scope.get("headers", ())).get(b"authorization"))) is None:
            await application(scope, receive, send)
            return
        if not sender.enter(scope):
            await asyncio.sleep(_PAUSE_SECONDS)
            headers, body = _refusal(path)
            encoded = [(name.encode(), value.encode()) for name, value in headers]
            await send({"type": "http.response.start", "status": 503, "headers": encoded})
            await send({"type": "http.response.body", "body": body})
            return

        async def leave_and_send(message: dict[str, Any]) -> None:
            # As under WSGI, a stream is no longer counted once it has begun.
            sender.leave(scope, message.get("status"))
            await send(message)

        try:
            await application(scope, receive, leave_and_send)
        finally:
            sender.leave(scope, None)

    return shedding
