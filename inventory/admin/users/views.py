"""The buttons on a person's page. Each takes effect at once, apart from the form below them."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views import View

from inventory.admin.users.removal import LAST_ADMINISTRATOR, are_last_administrators, remove_access
from mcp_endpoint.oauth.connections import disconnect, disconnect_all, list_connections
from mcp_endpoint.oauth.locks import unlock


class UserActionView(View):
    def dispatch(self, request: HttpRequest, pk: int, **kwargs: Any) -> Any:
        if not request.user.has_perm("auth.change_user"):
            raise PermissionDenied
        self.person = get_object_or_404(User, pk=pk)
        return super().dispatch(request)

    def get(self, request: HttpRequest) -> HttpResponse:
        # Reached after signing in again, when the session had ended before the click.
        message = _("Nothing was changed, because you had been signed out. Press the button again.")
        messages.error(request, message)
        return self.back()

    def post(self, request: HttpRequest) -> HttpResponse:
        with transaction.atomic():
            self.perform()
        return self.back()

    def perform(self) -> None:
        raise NotImplementedError

    def report(self, message: str) -> None:
        """Tell the administrator, and add it to the person's history."""
        admin.site.get_model_admin(User).log_change(self.request, self.person, message)
        messages.success(self.request, message)

    def back(self) -> HttpResponse:
        return redirect("admin:auth_user_change", self.person.pk)


class UnlockView(UserActionView):
    def perform(self) -> None:
        unlock(self.person)
        self.report(_("Sign-in was unlocked."))


class DisconnectAllView(UserActionView):
    def perform(self) -> None:
        disconnect_all(self.person)
        self.report(_("All connections and tokens were ended."))


class DisconnectView(UserActionView):
    def perform(self) -> None:
        for connection in list_connections(self.person):
            if connection.client.pk == self.kwargs["client"]:
                disconnect(self.person, connection.client)
                self.report(_("“%(name)s” was revoked.") % {"name": connection.client})
                return
        messages.warning(self.request, _("That connection had already ended."))


class RemoveAccessView(UserActionView):
    def get(self, request: HttpRequest) -> HttpResponse:
        context = admin.site.each_context(request) | {
            "title": _("Remove the access of %(name)s?") % {"name": self.person},
            "person": self.person,
            "connections": list_connections(self.person),
        }
        return render(request, "admin/auth/user/remove_access.html", context)

    def perform(self) -> None:
        if are_last_administrators(self.person):
            messages.error(self.request, LAST_ADMINISTRATOR)
            return
        remove_access(self.person)
        self.report(_("Access was removed. Sessions, connections and tokens have ended for good."))
