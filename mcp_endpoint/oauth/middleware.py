import re
from typing import Any

from axes.handlers.proxy import AxesProxyHandler
from axes.helpers import get_cool_off
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin

from mcp_endpoint.core.settings import options
from mcp_endpoint.oauth.provider.lockout import is_sign_in_page
from mcp_endpoint.oauth.views.page import add_page_headers

__all__ = ["CorsMiddleware", "LockoutMiddleware"]

_CALLED_BY_BROWSERS = re.compile(
    r"/(mcp|oauth/(token|register|revoke)|(?P<document>\.well-known/oauth-.+))/?"
)


class CorsMiddleware(MiddlewareMixin):
    """CORS for `/mcp` and the OAuth routes alone, and never with cookies.

    django-cors-headers has one policy for a whole project, which is not ours to change.
    """

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if (
            request.method != "OPTIONS"
            or "HTTP_ACCESS_CONTROL_REQUEST_METHOD" not in request.META
            or not _CALLED_BY_BROWSERS.fullmatch(request.path_info)
        ):
            return None
        if _allowed_origin(request) is None:
            return HttpResponse(status=403)
        return HttpResponse(
            status=204,
            headers={
                "Access-Control-Allow-Methods": "GET, POST, DELETE",
                "Access-Control-Allow-Headers": request.META.get(
                    "HTTP_ACCESS_CONTROL_REQUEST_HEADERS", ""
                ),
                "Access-Control-Max-Age": "7200",
            },
        )

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if "HTTP_ORIGIN" in request.META and (origin := _allowed_origin(request)):
            response["Access-Control-Allow-Origin"] = origin
            response["Access-Control-Expose-Headers"] = "WWW-Authenticate, Retry-After"
            patch_vary_headers(response, ["Origin"])
        return response


def _allowed_origin(request: HttpRequest) -> str | None:
    route = _CALLED_BY_BROWSERS.fullmatch(request.path_info)
    if route is None:
        return None
    if route["document"]:
        return "*"
    origin = request.META.get("HTTP_ORIGIN", "")
    allowed = {each.lower().rstrip("/") for each in options().ALLOWED_ORIGINS}
    return origin if origin.lower() in allowed else None


class LockoutMiddleware(MiddlewareMixin):
    """Turns away a locked-out sign-in, at any `LoginView` or admin, before its password is read."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if request.method != "POST" or not is_sign_in_page(request):
            return None
        if AxesProxyHandler.is_allowed(request):
            return None
        wait = get_cool_off(request)
        seconds = int(wait.total_seconds()) if wait else 0
        response = render(request, "mcp_oauth/locked.html", {"minutes": seconds // 60}, status=429)
        if seconds:
            response["Retry-After"] = str(seconds)
        return add_page_headers(response)
