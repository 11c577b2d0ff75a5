"""How django-axes sees a sign-in."""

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
    """Passwords that are checked elsewhere, as by a REST API, are the project's own business."""

    def user_login_failed(
        self, sender: Any, credentials: dict[str, Any], request: Any = None, **kwargs: Any
    ) -> None:
        # axes' own allow-list comes too late: by then it has written, and parsed the body.
        if is_sign_in_page(request):
            super().user_login_failed(sender, credentials, request, **kwargs)


def attempted_username(request: Any, credentials: dict[str, Any] | None = None) -> str:
    """The name as the form will read it, so that spaces or another width earn no more tries."""
    source = credentials or request.POST
    name = source.get("username") or source.get(get_user_model().USERNAME_FIELD) or ""
    return unicodedata.normalize("NFKC", str(name).replace("\0", "")).strip().lower()
