from typing import Any

from django.contrib.auth.views import LoginView, LogoutView, redirect_to_login
from django.http import HttpRequest

from mcp_endpoint.oauth.views.page import PageMixin, sign_in_url


class SignInView(PageMixin, LoginView):
    template_name = "mcp_oauth/sign_in.html"
    next_page = "mcp_oauth:apps"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # If the project has its own sign-in page, go there: it may ask for a second factor.
        if sign_in_url() != request.path:
            return redirect_to_login(self.get_success_url(), sign_in_url())
        return super().dispatch(request, *args, **kwargs)


class SignOutView(PageMixin, LogoutView):
    next_page = "mcp_oauth:apps"
