"""The request that a tool's view receives: the caller's, with the tool's method and arguments."""

from functools import cache, lru_cache
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.utils.crypto import salted_hmac

from mcp_endpoint.core.call import Call, Caller
from mcp_endpoint.dispatch.bodies import NO_BODY, Body
from mcp_endpoint.dispatch.query import WatchedQuery

# These describe the outer request, or would get an answer that is partial, empty or compressed.
_DROPPED_HEADERS = (
    *("HTTP_ACCEPT_ENCODING", "HTTP_CONTENT_ENCODING", "HTTP_TRANSFER_ENCODING"),
    *("HTTP_CONTENT_TYPE", "HTTP_CONTENT_LENGTH", "HTTP_CONTENT_DISPOSITION"),
    *("HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH", "HTTP_IF_MODIFIED_SINCE", "HTTP_IF_UNMODIFIED_SINCE"),
    *("HTTP_RANGE", "HTTP_IF_RANGE", "HTTP_IDEMPOTENCY_KEY", "SCRIPT_URL", "REDIRECT_URL"),
    # Middleware that obeys these would turn a read into a write.
    *("HTTP_X_HTTP_METHOD_OVERRIDE", "HTTP_X_HTTP_METHOD", "HTTP_X_METHOD_OVERRIDE"),
)


class ReachedDRF(BaseException):
    """Ends a pass through a route's decorators. It is no Exception, so that none catches it."""


class InnerRequest(WSGIRequest):
    # The caller has been authenticated at /mcp, which checks the origin by itself.
    _dont_enforce_csrf_checks = True
    #: False while the request passes through middleware, and for good if middleware answers it.
    reached_view = False
    #: What the view or a middleware raised.
    exception: Exception | None = None
    #: While this is set, DRF's first look at the request raises ReachedDRF.
    stop_before_drf = False

    def __init__(
        self, call: Call, method: str, path: str, query: str = "", body: Body = NO_BODY
    ) -> None:
        caller = call.caller
        outer = caller.request
        self._placeholders = _placeholder_credentials(caller)
        environ = self._placeholders | outer.META
        if not _has_project_credentials(caller.authenticator):
            environ |= self._placeholders
        for key in _DROPPED_HEADERS:
            environ.pop(key, None)
        environ |= {
            "REQUEST_METHOD": method,
            "PATH_INFO": path.encode().decode("latin-1"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": body.content_type,
            "CONTENT_LENGTH": str(len(body.content)),
            # A view that renders only HTML or CSV answers with that, as text.
            "HTTP_ACCEPT": "application/json, */*",
            "wsgi.input": BytesIO(body.content),
            "wsgi.url_scheme": outer.scheme,
        }
        if body.disposition:
            environ["HTTP_CONTENT_DISPOSITION"] = body.disposition
        self._outer = outer
        self.mcp_call = call
        # Django's AuthenticationMiddleware looks here before it looks in the session.
        self._cached_user = self._acached_user = caller.user
        self._assigned_user: Any = None
        super().__init__(environ)

    @property
    def user(self) -> Any:
        """Always the caller. Middleware that authenticates by itself cannot replace them."""
        assigned, self._assigned_user = self._assigned_user, None
        # Middleware such as django-otp's assigns a lazy object, which adds attributes to the
        # user when it is first used.
        getattr(assigned, "pk", None)
        return self.mcp_call.caller.user

    @user.setter
    def user(self, value: Any) -> None:
        self._assigned_user = value

    def enter_view(self) -> None:
        """Middleware is done. The view gets no credential, which it might echo or pass on."""
        self.reached_view = True
        if isinstance(self.GET, WatchedQuery):
            self.GET.iterated = False  # Middleware goes through all parameters only to log them.
        self.META.update(self._placeholders)
        for cached in ("headers", "COOKIES"):
            vars(self).pop(cached, None)

    def __getattr__(self, name: str) -> Any:
        if name == "_force_auth_user" and self.stop_before_drf:
            raise ReachedDRF
        # The view can use what middleware attached to the outer request, such as a request id.
        # Middleware cannot: it would mistake its own earlier work for work on this request.
        if name.startswith("_") or not self.reached_view or name not in vars(self._outer):
            raise AttributeError(name)
        return getattr(self._outer, name)


def _placeholder_credentials(caller: Caller) -> dict[str, Any]:
    """Headers that open nothing and differ for each caller.

    Caches tell users apart by these two headers. Without them, all callers would share one entry.
    """
    identity = f"{caller.user.pk} {caller.client_id} {getattr(caller.token, 'scope', '')}"
    digest = _digest(identity, settings.SECRET_KEY)
    return {"HTTP_AUTHORIZATION": f"MCP {digest}", "HTTP_COOKIE": f"mcp_caller={digest}"}


@lru_cache(maxsize=1024)
def _digest(identity: str, secret: str) -> str:
    return salted_hmac("mcp_endpoint.caller", identity, secret, algorithm="sha256").hexdigest()


@cache
def _has_project_credentials(authenticator: type) -> bool:
    """Middleware may check the project's own token or session. It would refuse a /mcp token."""
    return not any(base.__module__.startswith("mcp_endpoint.") for base in authenticator.__mro__)
