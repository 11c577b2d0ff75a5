"""Tells django-axes which requests are sign-ins, and for which user name."""

import unicodedata
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from django.contrib.auth import get_user_model
from django.contrib.auth.views import LoginView


def is_sign_in_page(request: Any) -> bool:
    match = getattr(request, "resolver_match", None)
    if match is None:
        return False
    if "admin" in match.app_names:
        return match.url_name == "login"
    return issubclass(getattr(match.func, "view_class", object), LoginView)


class SignInPageHandler(AxesDatabaseHandler):
    """Counts wrong passwords on sign-in pages only, and not those sent to a REST API."""

    def user_login_failed(
        self, sender: Any, credentials: dict[str, Any], request: Any = None, **kwargs: Any
    ) -> None:
        # axes has an allow-list, but reads it after it has parsed the body and written a row.
        if is_sign_in_page(request):
            super().user_login_failed(sender, credentials, request, **kwargs)


def attempted_username(request: Any, credentials: dict[str, Any] | None = None) -> str:
    source = credentials or request.POST
    name = source.get("username") or source.get(get_user_model().USERNAME_FIELD) or ""
    return normalize_username(str(name))


def normalize_username(name: str) -> str:
    """So that spaces, capitals or full-width letters count as the same user."""
    return unicodedata.normalize("NFKC", name.replace("\0", "")).strip().lower()
