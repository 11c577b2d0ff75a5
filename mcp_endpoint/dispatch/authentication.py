"""Hands the view its caller, who has already been authenticated at /mcp."""

from contextlib import suppress
from functools import cache, wraps
from typing import Any

from django.http import HttpRequest, QueryDict
from rest_framework.exceptions import APIException
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from mcp_endpoint.core.call import Caller
from mcp_endpoint.dispatch import throttles
from mcp_endpoint.dispatch.inner_request import ReachedDRF

# Their authenticators do nothing but find the user.
_KNOWN_PACKAGES = ("mcp_endpoint", "oauth2_provider", "rest_framework")


class _SkipBody(BaseParser):
    """The OAuth toolkit's authenticator looks for a token in the body, which needs a parser."""

    media_type = "*/*"

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        return QueryDict()


def request_to_authenticate(request: HttpRequest, authenticators: list[Any]) -> Request:
    return Request(request, parsers=[_SkipBody()], authenticators=authenticators)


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
            if authenticator.__module__.partition(".")[0] not in _KNOWN_PACKAGES:
                _repeat_side_effects(caller, request)
            return caller.user, caller.token

        def authenticate_header(self, request: Any) -> None:
            return None

    return Preauthenticated


def _repeat_side_effects(caller: Caller, request: Request) -> None:
    """A project's own authenticator may also pick the tenant, on the thread or on the request."""
    outer = request_to_authenticate(caller.request, [])
    before = {*vars(outer), *vars(request)}
    # It may refuse a credential that it has seen once, and an approved write has none.
    with suppress(APIException):
        caller.authenticator().authenticate(outer)
    for name, value in vars(outer).items():
        if name not in before and not name.startswith("_"):
            setattr(request, name, value)


@cache
def preauthenticated_view(view: Any, routed: Any, authenticator: type) -> Any:
    """The view as it is routed, but with the caller already authenticated."""
    initkwargs = {
        **routed.initkwargs,
        "authentication_classes": [preauthenticated(authenticator)],
        "check_throttles": throttles.check_throttles,
    }
    actions = getattr(routed, "actions", None)
    function = view.as_view(dict(actions), **initkwargs) if actions else view.as_view(**initkwargs)
    if _layers(routed) <= _layers(function):
        return function

    # The URL configuration has decorated the view, as in `staff_member_required(View.as_view())`.
    # Decorators cannot be moved to another function, so they run first, up to the view.
    @wraps(routed)
    def decorated(request: Any, **kwargs: Any) -> Any:
        request.stop_before_drf = True
        with suppress(ReachedDRF):
            return routed(request, **kwargs)
        request.stop_before_drf = False
        return function(request, **kwargs)

    return decorated


def _layers(function: Any) -> int:
    return 1 + _layers(function.__wrapped__) if hasattr(function, "__wrapped__") else 0
