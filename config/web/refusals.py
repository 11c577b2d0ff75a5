"""Answering a request that cannot be served: a page for a person, JSON for a program.

The page gives the reason, whom to ask and a way back, in the person's language.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import (
    DisallowedHost,
    RequestDataTooBig,
    TooManyFieldsSent,
    TooManyFilesSent,
)
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import REASON_NO_CSRF_COOKIE
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from inventory.admin.users.roles import administrators, role_of

# JSON-RPC's error codes.
INVALID_REQUEST, INTERNAL_ERROR = -32600, -32603

_FOR_PROGRAMS = re.compile(
    r"/(api/|webhooks/|\.well-known/|(mcp|healthz|oauth/(token|register|revoke))/?$)"
)
_TITLES = {403: _("You may not do that"), 404: _("There is no such page")}
_REASONS = {
    400: _("The server could not understand what was sent. Nothing was saved."),
    403: _("Your role does not allow this."),
    404: _("The address is mistyped, or what it led to has been deleted."),
    405: _("This address works only from its own button or link. Nothing was changed."),
    500: _(
        "The server ran into a fault. If you were saving, check the result before you repeat it."
    ),
}


def refusal(request: HttpRequest, status: int, message: Any, title: Any = None) -> HttpResponse:
    if _wants_page(request):
        return _show_page(HttpResponse(status=status), request, message, title)
    if request.path.rstrip("/") == "/mcp":
        error = {"code": INTERNAL_ERROR if status >= 500 else INVALID_REQUEST, "message": message}
        return JsonResponse({"jsonrpc": "2.0", "error": error}, status=status)
    return JsonResponse({"detail": message}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = _REASONS[400]
    if isinstance(exception, DisallowedHost):
        message = _("This server does not answer to that name. Use the address in its PUBLIC_URL.")
    elif isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        message = _("That is too much for one form. Nothing was saved. Send it in smaller parts.")
    return refusal(request, 400, message)


def permission_denied(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 403, str(exception) or _REASONS[403])


def page_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 404, _REASONS[404])


def server_error(request: HttpRequest) -> HttpResponse:
    return refusal(request, 500, _REASONS[500])


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if reason == REASON_NO_CSRF_COOKIE:
        message = _("Nothing was saved, because the browser sent no cookie. Allow cookies here.")
    elif reason.startswith(("Origin", "Referer")):
        message = _("Nothing was saved, because the form did not come from this server's address.")
    else:
        message = _("Nothing was saved, because you signed in again after this page was opened.")
    return refusal(request, 403, message, title=_("This page is out of date"))


class RefusalPageMiddleware:
    """Gives a page to errors that a view returns without one, such as Django's empty 405."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if (
            response.status_code < 400
            or response.streaming
            or not response.get("Content-Type", "").startswith("text/")
            or b"<html" in response.content
            or not _wants_page(request)
        ):
            return response
        general = _REASONS[500 if response.status_code >= 500 else 400]
        return _show_page(response, request, _REASONS.get(response.status_code, general))


def _wants_page(request: HttpRequest) -> bool:
    return request.accepts("text/html") and not _FOR_PROGRAMS.match(request.path)


def _show_page(
    response: HttpResponse, request: HttpRequest, message: Any, title: Any = None
) -> HttpResponse:
    status = response.status_code
    context = {
        "title": title or _TITLES.get(status, _("That did not work")),
        "message": message,
        "home": reverse("admin:index"),
        "back": _way_back(request),
        "was_form": request.method == "POST",
        "reference": getattr(request, "request_id", "") if status >= 500 else "",
    }
    # The request may have failed before LocaleMiddleware chose its language.
    with translation.override(translation.get_language_from_request(request)):
        if status < 500:
            with suppress(DatabaseError):
                context |= _about_user(request)
        response.content = render_to_string("config/refusal.html", context)
    response["Content-Type"] = "text/html; charset=utf-8"
    if request.path.startswith("/oauth/"):
        # Django's default would cut a sign-in pop-up off from the host that opened it.
        response["Cross-Origin-Opener-Policy"] = "unsafe-none"
    add_never_cache_headers(response)
    return response


def _about_user(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if user is None or not user.is_authenticated:
        return {}
    about = {
        "username": user.get_username(),
        "role": role_of(user),
        "administrators": list(administrators().exclude(pk=user.pk)[:3]),
    }
    return about if user.is_staff else about | {"home": reverse("mcp_oauth:apps")}


def _way_back(request: HttpRequest) -> str:
    """The page of ours that the person came from, if the browser names one."""
    referer = request.headers.get("Referer", "")
    ours = {request.headers.get("Host", ""), settings.PUBLIC_URL.partition("://")[2]}
    return referer if url_has_allowed_host_and_scheme(referer, ours) else ""
