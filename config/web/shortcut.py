"""Takes `/mcp` straight to its view, past the middleware that only pages and REST need."""

from collections.abc import Callable
from functools import cached_property

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.urls import ResolverMatch, resolve

_SKIPPED = {
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "config.web.middleware.ApiCapMiddleware",
    "config.web.refusals.RefusalPageMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
}


class MCPShortcutMiddleware:
    """Under ASGI it also spares each call a trip to the event loop and back."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        position = settings.MIDDLEWARE.index(f"{__name__}.{type(self).__name__}")
        # Middleware that somebody has added must run. Telemetry's names the route in a view hook.
        if settings.TELEMETRY or not _SKIPPED.issuperset(settings.MIDDLEWARE[position + 1 :]):
            raise MiddlewareNotUsed
        self.get_response = get_response

    @cached_property
    def match(self) -> ResolverMatch:
        return resolve("/mcp")

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path_info != "/mcp":
            return self.get_response(request)
        request.resolver_match = self.match
        response = self.match.func(request)
        response["X-Frame-Options"] = settings.X_FRAME_OPTIONS
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        return response
