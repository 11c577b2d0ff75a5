"""The request that a tool's view receives: the caller's, with the tool's method and arguments."""

from functools import cache
from io import BytesIO
from typing import Any

from django.core.handlers.wsgi import WSGIRequest

from mcp_endpoint.core.call import Call

# These describe or authorize the outer request, and would mislead the view.
_DROPPED_HEADERS = (
    "HTTP_AUTHORIZATION",
    "HTTP_COOKIE",
    "HTTP_IDEMPOTENCY_KEY",
    "HTTP_IF_MATCH",
    "HTTP_IF_NONE_MATCH",
    "HTTP_IF_MODIFIED_SINCE",
    "HTTP_IF_UNMODIFIED_SINCE",
)


class InnerRequest(WSGIRequest):
    def __init__(self, call: Call, method: str, path: str, query: str, body: bytes) -> None:
        outer = call.caller.request
        environ = dict(outer.META)
        for key in _DROPPED_HEADERS:
            environ.pop(key, None)
        environ |= {
            "REQUEST_METHOD": method,
            "PATH_INFO": path.encode().decode("latin-1"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(body)),
            # A view that renders only HTML or CSV answers with that, as text.
            "HTTP_ACCEPT": "application/json, */*",
            "wsgi.input": BytesIO(body),
            "wsgi.url_scheme": outer.scheme,
        }
        self._outer = outer
        self.mcp_call = call
        super().__init__(environ)

    def __getattr__(self, name: str) -> Any:
        # Fall back on what middleware attached to the outer request, such as a request id.
        if name.startswith("_") or name not in vars(self._outer):
            raise AttributeError(name)
        return getattr(self._outer, name)


@cache
def preauthenticated(authenticator: type) -> type:
    """An authenticator that hands the view the caller, who is already authenticated.

    It subclasses the real authenticator, because the OAuth toolkit's permissions check the class.
    """

    class Preauthenticated(authenticator):
        def __init__(self) -> None:
            pass

        def authenticate(self, request: Any) -> tuple[Any, Any]:
            caller = request.mcp_call.caller
            return caller.user, caller.token

        def authenticate_header(self, request: Any) -> None:
            return None

    return Preauthenticated
