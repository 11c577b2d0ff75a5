from contextlib import suppress
from typing import Any

from django.apps import apps
from django.conf import global_settings, settings
from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.shortcuts import render, resolve_url
from django.urls import NoReverseMatch, is_valid_path, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views import View
from django.views.decorators.csrf import csrf_protect

from mcp_endpoint.oauth.views.page import PageMixin


class _SessionView(View):
    """Admits only a person who has signed in. The assistant's own token must not work here."""

    user: Any

    @method_decorator(csrf_protect)
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(request, "session"):
            message = _("Approving needs Django's sessions, which this site does not have.")
            return render(
                request, "mcp_approvals/unavailable.html", {"message": message}, status=403
            )
        # Not `request.user`: some projects' middleware fills that in from a bearer token.
        self.user = auth.get_user(request)
        if not (self.user.is_authenticated and self.user.is_active):
            return redirect_to_login(request.get_full_path(), self.get_login_url())
        return super().dispatch(request, *args, **kwargs)

    def get_login_url(self) -> str:
        raise NotImplementedError


class ApprovalPage(PageMixin, _SessionView):
    def get_login_url(self) -> str:
        if apps.is_installed("mcp_endpoint.oauth"):
            return super().get_login_url()
        is_unset = settings.LOGIN_URL == global_settings.LOGIN_URL
        if is_unset and not is_valid_path(settings.LOGIN_URL):
            with suppress(NoReverseMatch):
                return reverse("admin:login")
        return resolve_url(settings.LOGIN_URL)

    def render(self, template: str, context: dict[str, Any], status: int = 200) -> Any:
        context = {"viewer": self.user, **context}
        return render(self.request, f"mcp_approvals/{template}.html", context, status=status)
