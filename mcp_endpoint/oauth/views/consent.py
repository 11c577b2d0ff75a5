import re
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.generic.base import TemplateResponseMixin
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.views.base import BaseAuthorizationView
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import InvalidRequestError, OAuth2Error

from mcp_endpoint.oauth.connections import Connection, connections_of_app, narrow
from mcp_endpoint.oauth.provider.addresses import mcp_url, public_url
from mcp_endpoint.oauth.provider.clients import fetch_failure
from mcp_endpoint.oauth.provider.redirects import describe_destination
from mcp_endpoint.oauth.provider.scopes import (
    Access,
    access_of,
    describe_scopes,
    read_scopes,
    read_write_scopes,
)
from mcp_endpoint.oauth.provider.validator import check_resources
from mcp_endpoint.oauth.views.code_flow import CodeFlowMixin
from mcp_endpoint.oauth.views.page import PageMixin

_UNSENT_ANSWER = "mcp_oauth_unsent_answer"


class ConsentView(PageMixin, CodeFlowMixin, TemplateResponseMixin, BaseAuthorizationView):
    """The authorization endpoint. The form posts to the same address, which is checked again."""

    template_name = "mcp_oauth/consent.html"

    # The view checks the CSRF token itself, so that a page which has gone stale keeps its choice.
    @method_decorator(csrf_exempt)
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST":
            refusal = CsrfViewMiddleware(self.post).process_view(request, self.post, (), {})
            if refusal and request.headers.get("Origin") != public_url():
                return refusal
            if refusal or not request.user.is_authenticated:
                return self.ask_again()
        return super().dispatch(request, *args, **kwargs)

    def ask_again(self) -> HttpResponse:
        """The person's session ended, or they signed in again in another tab. Grant nothing."""
        access = self.request.POST.get("access")
        self.request.session[_UNSENT_ANSWER] = {
            "code_challenge": self.request.GET.get("code_challenge", "")[:43],
            "access": access if access in Access.values else None,
            "keep_earlier": bool(self.request.POST.get("keep_earlier")),
        }
        response = redirect(self.request.get_full_path())
        response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        return response

    @method_decorator(csrf_protect)
    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            scopes, credentials = self.validate_authorization_request(request)
            client = credentials["request"].client
            earlier = connections_of_app(request.user, client)
            if client.skip_authorization:
                return self.answer(scopes, credentials, _suggested_access(scopes, earlier))
        except OAuthToolkitError as error:
            return self.error_response(error, application=None)
        return self.render_to_response(self.get_context_data(scopes, credentials, earlier))

    def post(self, request: HttpRequest) -> HttpResponse:
        request.session.pop(_UNSENT_ANSWER, None)
        try:
            scopes, credentials = self.validate_authorization_request(request)
            if not request.POST.get("allow"):
                return self.answer(scopes, credentials, access=None)
            earlier = connections_of_app(request.user, credentials["request"].client)
            access = request.POST.get("access", "")
            if access not in Access.values:
                return self.answer(scopes, credentials, _suggested_access(scopes, earlier))
            if access != Access.WRITE and not request.POST.get("keep_earlier"):
                for connection in earlier:
                    narrow(request.user, connection.client, access)
            return self.answer(_scopes_for(scopes, access), credentials, access)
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

    def get_context_data(
        self, scopes: list[str], credentials: Any, earlier: list[Connection]
    ) -> dict[str, Any]:
        client, user = credentials["request"].client, self.request.user
        reading = read_scopes(scopes)
        writing = [scope for scope in read_write_scopes(scopes) if scope not in reading]
        # Someone who has no permission yet is shown all, since the choice will hold once they do.
        has_permissions = bool(describe_scopes(reading + writing, user))
        described_for = user if has_permissions else None
        unsent = self.request.session.get(_UNSENT_ANSWER, {})
        if unsent.get("code_challenge") != credentials["code_challenge"]:
            unsent = {}
        return {
            "client": client,
            "publisher": urlsplit(client.client_id).hostname,
            "destination": describe_destination(credentials["redirect_uri"]),
            "has_permissions": has_permissions,
            "reading": describe_scopes(reading, described_for),
            "writing": describe_scopes(writing, described_for),
            "has_read_scope": bool(reading),
            "chosen": unsent.get("access") or _suggested_access(scopes, earlier),
            "unsent": unsent,
            "earlier": earlier,
            "earlier_writes": any(each.access != Access.READ for each in earlier),
        }

    def answer(self, scopes: list[str], credentials: Any, access: str | None) -> HttpResponse:
        """Send the person back to the app: with a code, or with a denial if `access` is None."""
        credentials = credentials | {"approve_each": access == Access.APPROVE}
        uri, *_ = self.create_authorization_response(
            self.request, " ".join(scopes), credentials, allow=bool(access and scopes)
        )
        return self.redirect(uri, application=None)

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        if getattr(context.get("error"), "description", "").startswith("Invalid client_id"):
            context["fetch_failure"] = fetch_failure(self.request.GET["client_id"])
        return super().render_to_response(context, **options)

    def redirect(self, redirect_to: str, application: Any) -> HttpResponse:
        # The toolkit names the issuer on success only; a client must check it on errors too.
        if "iss" not in parse_qs(urlsplit(redirect_to).query):
            redirect_to = add_params_to_uri(redirect_to, [("iss", public_url())])
        return super().redirect(redirect_to, application)


def _scopes_for(asked: list[str], access: str) -> list[str]:
    # Writing is offered even to an app that asked only to read: some cannot ask again later.
    return read_scopes(asked) if access == Access.READ else read_write_scopes(asked)


def _suggested_access(asked: list[str], earlier: list[Connection]) -> Access:
    """What the app asked for, except that asking again does not free it from approval."""
    access = access_of(asked)
    if access == Access.WRITE and any(each.access == Access.APPROVE for each in earlier):
        return Access.APPROVE
    return access


def _check_challenge(request: Any) -> None:
    # The toolkit would refuse these only after the person had approved.
    if request.code_challenge_method != "S256" or not re.fullmatch(
        r"[\w-]{43}", request.code_challenge or "", re.ASCII
    ):
        raise InvalidRequestError(
            description="Send a PKCE code_challenge with code_challenge_method=S256.",
            request=request,
        )
