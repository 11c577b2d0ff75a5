from typing import Any

from django.conf import global_settings, settings
from django.http import HttpRequest
from django.shortcuts import resolve_url
from django.urls import is_valid_path, reverse
from django.utils.cache import add_never_cache_headers


def add_page_headers(response: Any) -> Any:
    # No form-action: browsers apply it to the redirect that takes the person back to the app.
    response["Content-Security-Policy"] = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
        "frame-ancestors 'none'"
    )
    response["X-Frame-Options"] = "DENY"
    # Hosts open these pages in a pop-up, which Django's default would cut off from its opener.
    response["Cross-Origin-Opener-Policy"] = "unsafe-none"
    add_never_cache_headers(response)
    return response


def sign_in_url() -> str:
    """The project's own sign-in page, which may ask for more than a password, or else ours."""
    if settings.LOGIN_URL == global_settings.LOGIN_URL and not is_valid_path(settings.LOGIN_URL):
        return reverse("mcp_oauth:sign-in")
    return resolve_url(settings.LOGIN_URL)


class PageMixin:
    """Adds the page headers, and opts out of `LoginRequiredMiddleware`: these views check login."""

    @classmethod
    def as_view(cls, **options: Any) -> Any:
        view = super().as_view(**options)  # type: ignore[misc]
        view.login_required = False
        return view

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return add_page_headers(super().dispatch(request, *args, **kwargs))  # type: ignore[misc]

    def get_login_url(self) -> str:
        return sign_in_url()
