"""Stores tokens as hashes, and refreshes them in a way that hosts with several processes survive.

The toolkit can repeat a refresh only by reading the tokens back in clear. It also ends the old
access token at once, and the whole connection when any process sends an outdated refresh token.
"""

import logging
from datetime import UTC, timedelta
from typing import Any

from django.utils import timezone
from oauth2_provider import models as toolkit
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.settings import oauth2_settings
from oauthlib.oauth2.rfc6749.errors import InvalidGrantError

from mcp_endpoint.core.scopes import scope_allows
from mcp_endpoint.oauth.provider.hashing import checksum_of, derive_secret
from mcp_endpoint.oauth.provider.revocation import locked_client, revoke_access_token, revoke_family
from mcp_endpoint.oauth.provider.scopes import known_scopes, plain_scopes

logger = logging.getLogger("mcp_endpoint.oauth")

# A refresh token that was used longer ago than this and comes back is taken for a stolen one.
THEFT_AFTER = timedelta(days=1)


class RefreshValidator(OAuth2Validator):
    """`request` is oauthlib's throughout."""

    def _set_token_value(self, token_instance: Any, raw_token: str) -> None:
        token_instance.token, token_instance.token_checksum = "", checksum_of(raw_token)

    def validate_refresh_token(
        self, refresh_token: str, client: Any, request: Any, *args: Any
    ) -> bool:
        sent = _find_refresh_token(refresh_token, client)
        if sent is None:
            return False
        current = _current_token(sent, refresh_token)
        if current is None:
            _detect_theft(sent)
            return False
        request.user, request.refresh_token_instance = sent.user, current
        return True

    def is_within_original_scope(
        self, request_scopes: list[str], refresh_token: str, request: Any, *args: Any
    ) -> bool:
        # A host may refresh with all that it first asked for, though the person granted less.
        granted = self.get_original_scopes(refresh_token, request).split()
        request.scopes = _keep_asked(granted, known_scopes(request_scopes) or granted)
        return bool(request.scopes)

    def save_bearer_token(self, token: Any, request: Any, *args: Any, **kwargs: Any) -> None:
        with locked_client(request.client):
            if request.grant_type == "refresh_token":
                self._save_refresh(token, request)
            else:
                super().save_bearer_token(token, request, *args, **kwargs)
        token["scope"] = " ".join(plain_scopes(token["scope"].split()))

    def _save_refresh(self, token: Any, request: Any) -> None:
        # Read again under the lock: another refresh, or the person, may have come in between.
        sent = _find_refresh_token(request.refresh_token, request.client)
        current = sent and _current_token(sent, request.refresh_token)
        if current is None:
            raise InvalidGrantError(request=request)
        granted = current.access_token.scope.split()
        if sent.revoked:
            token.update(_next_secrets(sent, request.refresh_token), scope=" ".join(granted))
            return
        token["scope"] = " ".join(_keep_asked(granted, request.scopes))
        if not self.rotate_refresh_token(request):
            super().save_bearer_token(token, request)
            return
        # The old access token stays until it expires: another process of the host may hold it.
        sent.revoked = timezone.now()
        sent.save(update_fields=["revoked", "updated"])
        token.update(_next_secrets(sent, request.refresh_token))
        expires = sent.revoked + timedelta(seconds=token["expires_in"])
        access_token = self._create_access_token(expires, request, token, source_refresh_token=sent)
        self._create_refresh_token(request, token["refresh_token"], access_token, sent)

    def revoke_token(self, token: str, token_type_hint: Any, request: Any, *args: Any) -> None:
        if request.client is None:
            return
        if refresh_token := _find_refresh_token(token, request.client):
            revoke_family(request.client, refresh_token.token_family)
        access_tokens = toolkit.get_access_token_model().objects.filter(application=request.client)
        if access_token := access_tokens.filter(token_checksum=checksum_of(token)).first():
            revoke_access_token(access_token)


def _find_refresh_token(secret: str, client: Any) -> Any:
    tokens = toolkit.get_refresh_token_model().objects.select_related("access_token")
    return tokens.filter(token_checksum=checksum_of(secret), application=client).first()


def _current_token(sent: Any, secret: str) -> Any:
    """`sent` if it is unused, or its unused successor during the grace period. Otherwise None."""
    current, now = sent, timezone.now()
    if sent.revoked:
        grace = timedelta(seconds=oauth2_settings.REFRESH_TOKEN_GRACE_PERIOD_SECONDS)
        if sent.revoked + grace <= now:
            return None
        successor = _next_secrets(sent, secret)["refresh_token"]
        current = _find_refresh_token(successor, sent.application_id)
    if current is None or current.revoked or current.access_token is None:
        return None
    lifetime = toolkit.refresh_token_expire_timedelta()
    return None if lifetime and current.access_token.expires + lifetime <= now else current


def _next_secrets(used: Any, secret: str) -> dict[str, str]:
    """The tokens that replace a refresh token.

    Computing them takes the old token, its row and `SECRET_KEY`. No two of those are enough.
    """
    inputs = (secret, used.token_family, used.created.astimezone(UTC))
    return {name: derive_secret(name, *inputs) for name in ("access_token", "refresh_token")}


def _detect_theft(sent: Any) -> None:
    if not sent.revoked or not oauth2_settings.REFRESH_TOKEN_REUSE_PROTECTION:
        return
    is_old = sent.revoked + THEFT_AFTER <= timezone.now()
    logger.warning(
        "Client %r sent a refresh token of user %s that ended at %s. %s",
        sent.application.client_id,
        sent.user_id,
        sent.revoked,
        "Its connection is revoked." if is_old else "Only this request is refused.",
    )
    if is_old:
        revoke_family(sent.application, sent.token_family)


def _keep_asked(granted: list[str], asked: list[str]) -> list[str]:
    """The granted scopes that were asked for, as they are stored, so approval stays in force."""
    asked = plain_scopes(asked)
    return [
        stored
        for stored, plain in zip(granted, plain_scopes(granted), strict=True)
        if scope_allows(asked, plain)
    ]
