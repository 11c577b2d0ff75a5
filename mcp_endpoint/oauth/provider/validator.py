import uuid
from typing import Any

from django.core.exceptions import ValidationError
from oauth2_provider.models import get_grant_model
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error, InvalidGrantError

from mcp_endpoint.oauth.provider.addresses import is_our_resource, mcp_url
from mcp_endpoint.oauth.provider.redirects import validate_redirect_uri
from mcp_endpoint.oauth.provider.refresh import RefreshValidator
from mcp_endpoint.oauth.provider.revocation import revoke_family
from mcp_endpoint.oauth.provider.scopes import Access, known_scopes, limit_scopes


def check_resources(resources: list[str], request: Any) -> None:
    if not all(is_our_resource(resource) for resource in resources if resource):
        raise CustomOAuth2Error(
            "invalid_target", description=f"The only resource here is {mcp_url()}.", request=request
        )


class Validator(RefreshValidator):
    """Every token is for `/mcp` and for an active user. `request` is oauthlib's throughout."""

    def _load_application(self, client_id: str | None, request: Any) -> Any:
        # An id from Basic credentials may hold a NUL, which PostgreSQL refuses to look for.
        return None if "\0" in (client_id or "") else super()._load_application(client_id, request)

    def validate_redirect_uri(
        self, client_id: str, redirect_uri: str, request: Any, *args: Any, **kwargs: Any
    ) -> bool:
        return _is_safe_redirect(redirect_uri) and request.client.redirect_uri_allowed(redirect_uri)

    def get_default_redirect_uri(self, client_id: str, request: Any, *args: Any) -> str | None:
        redirect_uri = super().get_default_redirect_uri(client_id, request)
        return redirect_uri if _is_safe_redirect(redirect_uri) else None

    def validate_scopes(
        self, client_id: str, scopes: list[str], client: Any, request: Any, *args: Any
    ) -> bool:
        # Hosts ask for scopes of their own, such as `claudeai` and `offline_access`.
        request.scopes = known_scopes(scopes) or self.get_default_scopes(client_id, request)
        return True

    def save_authorization_code(self, client_id: str, code: Any, request: Any, *args: Any) -> None:
        if request.approve_each:
            request.scopes = limit_scopes(request.scopes, Access.APPROVE)
        super().save_authorization_code(client_id, code, request)

    def validate_code(
        self, client_id: str, code: str, client: Any, request: Any, *args: Any
    ) -> bool:
        if request.redirect_uri is None:
            # OAuth 2.1 has no redirect_uri in this request: PKCE ties the code to its client.
            grants = get_grant_model().objects.filter(code=code, application=client)
            request.redirect_uri = grants.values_list("redirect_uri", flat=True).first()
        if super().validate_code(client_id, code, client, request):
            return request.user.is_active
        revoke_family(request.client, _token_family_for_code(request))
        return False

    def invalidate_authorization_code(
        self, client_id: str, code: str, request: Any, *args: Any
    ) -> None:
        try:
            super().invalidate_authorization_code(client_id, code, request)
        except InvalidGrantError:
            # Another exchange of this code overlapped with this one.
            revoke_family(request.client, _token_family_for_code(request))
            raise

    def _create_refresh_token(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        token = super()._create_refresh_token(request, *args, **kwargs)
        if request.grant_type == "authorization_code":
            token.token_family = _token_family_for_code(request)
            token.save(update_fields=["token_family"])
        return token

    def validate_refresh_token(
        self, refresh_token: str, client: Any, request: Any, *args: Any
    ) -> bool:
        return (
            super().validate_refresh_token(refresh_token, client, request)
            and request.user.is_active
            and request.refresh_token_instance.resource == [mcp_url()]
        )

    def save_bearer_token(self, token: Any, request: Any, *args: Any, **kwargs: Any) -> None:
        check_resources(
            [value for key, value in request.decoded_body if key == "resource"], request
        )
        request.resource = [mcp_url()]
        super().save_bearer_token(token, request, *args, **kwargs)


def _token_family_for_code(request: Any) -> uuid.UUID:
    """The family id of the tokens that an authorization code is exchanged for.

    A code that is used twice must revoke its tokens (OAuth 2.1, 4.1.3), but the toolkit deletes a
    used code. So the id is computed from the code. The client and the PKCE verifier go into it
    too, so that a leaked code alone cannot end a connection.
    """
    exchange = (request.client.client_id, request.code, request.code_verifier)
    return uuid.uuid5(uuid.NAMESPACE_OID, ascii(exchange))


def _is_safe_redirect(redirect_uri: str) -> bool:
    try:
        validate_redirect_uri(redirect_uri)
    except ValidationError:
        return False
    return True
