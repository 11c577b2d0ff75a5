"""DRF authentication by bearer token. Each class accepts only the tokens of its own audience."""

from datetime import datetime
from typing import Any

from oauth2_provider.contrib.rest_framework import OAuth2Authentication
from oauth2_provider.settings import oauth2_settings
from oauth2_provider.www_authenticate import build_bearer_challenge
from rest_framework.exceptions import AuthenticationFailed

from mcp_endpoint.oauth.connections import tokens_connected_since
from mcp_endpoint.oauth.lookups.access_tokens import find_token
from mcp_endpoint.oauth.lookups.last_use import record_api_call
from mcp_endpoint.oauth.provider.addresses import AUDIENCES, mcp_url, resource_metadata_url
from mcp_endpoint.oauth.provider.scopes import Access, access_of, plain_scopes

__all__ = ["APITokenAuthentication", "MCPTokenAuthentication"]


class _AudienceAuthentication(OAuth2Authentication):
    """Reads only the `Authorization` header, so it takes a DRF or a plain Django request."""

    wrong_audience: str

    def get_audiences(self) -> set[str]:
        raise NotImplementedError

    def get_resource_metadata_url(self) -> str | None:
        return None

    def authenticate(self, request: Any) -> tuple[Any, Any] | None:
        secret = _bearer_token(request)
        if secret is None:
            return None
        token = find_token(secret)
        if token is None or not self._is_usable(token, request):
            raise AuthenticationFailed("The token is unknown or has been revoked. Sign in again.")
        if token.is_expired():
            raise AuthenticationFailed("The token has expired. Refresh it, or get a new one.")
        if self.get_audiences().isdisjoint(token.resource):
            raise AuthenticationFailed(self.wrong_audience)
        return token.user, token

    def authenticate_header(self, request: Any) -> str:
        """The challenge for a 401. It names all scopes: some hosts cannot ask for more later."""
        error = {} if _bearer_token(request) is None else {"error": "invalid_token"}
        return self._challenge(request, **error, scope=" ".join(oauth2_settings.SCOPES))

    def insufficient_scope_header(self, request: Any, scope: str) -> str:
        """The challenge for a 403. It names the token's scopes too, so the next one keeps them."""
        token = find_token(_bearer_token(request) or "")
        granted = plain_scopes(token.scope.split()) if token else []
        scopes = dict.fromkeys([*granted, *scope.split()])
        return self._challenge(request, error="insufficient_scope", scope=" ".join(scopes))

    def _challenge(self, request: Any, **parameters: str) -> str:
        return build_bearer_challenge(
            request, parameters, resource_metadata_url=self.get_resource_metadata_url()
        )

    def _is_usable(self, token: Any, request: Any) -> bool:
        application = token.application
        return token.user.is_active and (application is None or application.is_usable(request))


class MCPTokenAuthentication(_AudienceAuthentication):
    """Accepts tokens from the OAuth flow, and personal tokens made for `/mcp`."""

    wrong_audience = "The token is not for this MCP server. Sign in again, or use mcp_token."

    def get_audiences(self) -> set[str]:
        return {AUDIENCES["mcp"], mcp_url()}

    def get_resource_metadata_url(self) -> str:
        return resource_metadata_url()

    def authenticate(self, request: Any) -> tuple[Any, Any] | None:
        caller = super().authenticate(request)
        return caller and (caller[0], _with_approval_flag(caller[1]))

    def current_token(self, user: Any, client_id: str, since: datetime) -> Any:
        """A token that stands for a connection today, to apply a write that waited for approval.

        It is None if the connection that existed at `since` has ended, even if the app was
        connected again later. The token may have expired, if it can still be refreshed.
        """
        tokens = [
            token
            for token in tokens_connected_since(user, client_id, since)
            if self._is_usable(token, None) and not self.get_audiences().isdisjoint(token.resource)
        ]
        writing = [token for token in tokens if access_of(token.scope.split()) != Access.READ]
        return _with_approval_flag((writing or tokens)[0]) if tokens else None


class APITokenAuthentication(_AudienceAuthentication):
    """Accepts personal tokens made for the REST API."""

    wrong_audience = "The token is not for the REST API. Make one with api_token."

    def get_audiences(self) -> set[str]:
        return {AUDIENCES["api"]}

    def authenticate(self, request: Any) -> tuple[Any, Any] | None:
        caller = super().authenticate(request)
        if caller and caller[1].application:
            record_api_call(caller[1].application.client_id)
        return caller


def _with_approval_flag(token: Any) -> Any:
    """Set `approve_each`, and give the scopes their plain names. The token must not be saved."""
    stored = token.scope.split()
    plain = plain_scopes(stored)
    token.approve_each, token.scope = plain != stored, " ".join(plain)
    return token


def _bearer_token(request: Any) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
