import re
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.views.decorators.csrf import csrf_protect
from django.views.generic.base import TemplateResponseMixin
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.views.base import BaseAuthorizationView
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import InvalidRequestError, OAuth2Error

from mcp_endpoint.oauth.provider.addresses import mcp_url, public_url
from mcp_endpoint.oauth.provider.redirects import describe_destination
from mcp_endpoint.oauth.provider.scopes import describe_scopes, read_scopes, read_write_scopes
from mcp_endpoint.oauth.provider.validator import check_resources
from mcp_endpoint.oauth.views.code_flow import CodeFlowMixin
from mcp_endpoint.oauth.views.page import PageMixin


@method_decorator(csrf_protect, name="dispatch")
class ConsentView(PageMixin, CodeFlowMixin, TemplateResponseMixin, BaseAuthorizationView):
    """The authorization endpoint. The form posts to the same address, which is checked again."""

    template_name = "mcp_oauth/consent.html"

    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            scopes, credentials = self.validate_authorization_request(request)
            if credentials["request"].client.skip_authorization:
                return self.answer(scopes, credentials, allow=True)
        except OAuthToolkitError as error:
            return self.error_response(error, application=None)
        return self.render_to_response(self.get_context_data(scopes, credentials))

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            scopes, credentials = self.validate_authorization_request(request)
            scopes = _scopes_by_choice(scopes).get(request.POST.get("access", ""), scopes)
            return self.answer(scopes, credentials, allow=bool(request.POST.get("allow")))
        except OAuthToolkitError as error:
            return self.error_response(error, application=None)

    def validate_authorization_request(self, request: HttpRequest) -> tuple[list[str], Any]:
        scopes, credentials = super().validate_authorization_request(request)
        try:
            check_resources(request.GET.getlist("resource"), credentials["request"])
            _check_challenge(credentials["request"])
        except OAuth2Error as error:
            raise OAuthToolkitError(error=error) from None
        return scopes, credentials | {"resource": [mcp_url()]}

    def get_context_data(self, scopes: list[str], credentials: Any) -> dict[str, Any]:
        client = credentials["request"].client
        choices = _scopes_by_choice(scopes)
        return {
            "client": client,
            "publisher": urlsplit(client.client_id).hostname,
            "destination": describe_destination(credentials["redirect_uri"]),
            "scope_descriptions": describe_scopes(choices.get("read", scopes)),
            "write_scope_descriptions": describe_scopes(
                {*choices.get("write", ())} - {*choices.get("read", ())}
            ),
            "asked_to_write": scopes != read_scopes(scopes),
        }

    def answer(self, scopes: list[str], credentials: Any, allow: bool) -> HttpResponse:
        uri, *_ = self.create_authorization_response(
            self.request, " ".join(scopes), credentials, allow
        )
        return self.redirect(uri, application=None)

    def redirect(self, redirect_to: str, application: Any) -> HttpResponse:
        # The toolkit names the issuer on success only; a client must check it on errors too.
        if "iss" not in parse_qs(urlsplit(redirect_to).query):
            redirect_to = add_params_to_uri(redirect_to, [("iss", public_url())])
        return super().redirect(redirect_to, application)


def _scopes_by_choice(scopes: list[str]) -> dict[str, list[str]]:
    # Writing is offered even to an app that asked only to read: some cannot ask again later.
    reading, writing = read_scopes(scopes), read_write_scopes(scopes)
    return {"read": reading, "write": writing} if reading and reading != writing else {}


def _check_challenge(request: Any) -> None:
    # The toolkit would refuse these only after the person had approved.
    if request.code_challenge_method != "S256" or not re.fullmatch(
        r"[\w-]{43}", request.code_challenge or "", re.ASCII
    ):
        raise InvalidRequestError(
            description="Send a PKCE code_challenge with code_challenge_method=S256.",
            request=request,
        )
