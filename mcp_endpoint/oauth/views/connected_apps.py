import secrets
from typing import Any

from django import forms
from django.contrib.auth.mixins import LoginRequiredMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_protect
from django.views.generic import FormView, View
from oauth2_provider.models import get_application_model
from oauth2_provider.settings import oauth2_settings
from rest_framework.settings import api_settings

from mcp_endpoint.oauth.authentication import APITokenAuthentication
from mcp_endpoint.oauth.connections import disconnect, list_connections
from mcp_endpoint.oauth.provider.addresses import mcp_url
from mcp_endpoint.oauth.provider.scopes import Access, read_scopes
from mcp_endpoint.oauth.tokens import DEFAULT_DAYS, AlreadyIssued, issue_token
from mcp_endpoint.oauth.views.page import PageMixin

_OUTCOMES = ("revoked", "not-revoked", "not-connected")


class PersonalTokenForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=80)
    audience = forms.ChoiceField(
        label=_("Use"), choices=[("mcp", _("AI app (MCP)")), ("api", _("REST API"))]
    )
    access = forms.ChoiceField(label=_("Access"), choices=Access.choices)
    days = forms.TypedChoiceField(
        label=_("Expires in"),
        coerce=int,
        initial=DEFAULT_DAYS,
        choices=[(7, _("7 days")), (30, _("30 days")), (90, _("90 days")), (365, _("1 year"))],
    )
    # A double click or a reload sends the same key, and so makes no second token.
    key = forms.CharField(widget=forms.HiddenInput, required=False, max_length=64)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(label_suffix="", **kwargs)
        self.fields["key"].initial = secrets.token_hex(32)
        accepted: Any = api_settings.DEFAULT_AUTHENTICATION_CLASSES
        if not any(issubclass(each, APITokenAuthentication) for each in accepted):
            del self.fields["audience"]
        if not read_scopes(list(oauth2_settings.SCOPES)):
            del self.fields["access"]

    def clean(self) -> None:
        choices = self.cleaned_data
        if choices.get("audience") == "api" and choices.get("access") == Access.APPROVE:
            self.add_error("access", _("The REST API cannot wait for approval. Choose another."))


@method_decorator(csrf_protect, name="dispatch")
class ConnectedAppsView(PageMixin, LoginRequiredMixin, FormView):
    template_name = "mcp_oauth/connected_apps.html"
    form_class = PersonalTokenForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        connections = list_connections(self.request.user)
        return super().get_context_data(
            apps=[each for each in connections if not each.is_personal],
            tokens=[each for each in connections if each.is_personal],
            outcome=next((name for name in _OUTCOMES if name in self.request.GET), None),
            mcp_url=mcp_url(),
            **kwargs,
        )

    def form_valid(self, form: PersonalTokenForm) -> HttpResponse:
        choices, scopes = form.cleaned_data, list(oauth2_settings.SCOPES)
        try:
            secret = issue_token(
                self.request.user,
                audience=choices.get("audience", "mcp"),
                scopes=read_scopes(scopes) if choices.get("access") == Access.READ else scopes,
                days=choices["days"],
                name=choices["name"],
                approve_each=choices.get("access") == Access.APPROVE,
                idempotency_key=choices["key"],
            )
        except AlreadyIssued:
            context = self.get_context_data(form=PersonalTokenForm(), already_issued=True)
            return self.render_to_response(context)
        # Show the token in this response. A redirect would need it stored in a session or cookie.
        context = self.get_context_data(form=PersonalTokenForm(), new_token=secret)
        return self.render_to_response(context)


@method_decorator(csrf_protect, name="dispatch")
class DisconnectView(PageMixin, LoginRequiredMixin, View):
    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        # Reached after signing in again, when the session had ended before the click.
        return _back_to_apps("not-revoked")

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        client = get_application_model().objects.filter(pk=pk).first()
        had_access = client is not None and disconnect(request.user, client)
        return _back_to_apps("revoked" if had_access else "not-connected")


def _back_to_apps(outcome: str) -> HttpResponse:
    return redirect(f"{reverse('mcp_oauth:apps')}?{outcome}")
