"""Validates client metadata, from a registration or from a client ID metadata document."""

import logging
import re
import unicodedata
from typing import Any
from urllib.parse import urlsplit

from django.core.cache import cache
from django.urls import reverse
from oauth2_provider.cimd import CIMDError, HostAllowlistCIMDPermission, SafeMetadataFetcher
from oauth2_provider.settings import oauth2_settings
from rest_framework import serializers

from mcp_endpoint.oauth.provider.hashing import checksum_of
from mcp_endpoint.oauth.provider.redirects import validate_redirect_uri

logger = logging.getLogger("mcp_endpoint.oauth")

GRANT_TYPES = ["authorization_code", "refresh_token"]
_NAME_LENGTH = 80


class ClientMetadata(serializers.Serializer):
    """Keeps only the options that this server supports, as RFC 7591 allows."""

    client_name = serializers.CharField(allow_blank=True, default="")
    redirect_uris = serializers.ListField(
        child=serializers.CharField(max_length=1000, validators=[validate_redirect_uri]),
        min_length=1,
        max_length=20,
    )
    grant_types = serializers.ListField(child=serializers.CharField(), default=GRANT_TYPES)
    token_endpoint_auth_method = serializers.CharField(default="client_secret_basic")
    token_endpoint_auth_methods_supported = serializers.ListField(
        child=serializers.CharField(), default=list
    )

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)

    def validate_client_name(self, name: str) -> str:
        # Drop control characters, which could hide or reorder text on the consent page.
        words = " ".join(name.split())
        return "".join(c for c in words if unicodedata.category(c)[0] != "C")[:_NAME_LENGTH]

    def validate_grant_types(self, grant_types: list[str]) -> list[str]:
        if "authorization_code" not in grant_types:
            raise serializers.ValidationError(
                "Include authorization_code: every token here acts for a person who signed in."
            )
        return GRANT_TYPES

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        supported = oauth2_settings.OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED
        offered = attrs.pop("token_endpoint_auth_methods_supported")
        for method in [attrs["token_endpoint_auth_method"], *offered]:
            if method in supported:
                return attrs | {"token_endpoint_auth_method": method}
        raise serializers.ValidationError(
            {"token_endpoint_auth_method": f"Use one of: {', '.join(supported)}."}
        )


class MetadataFetcher(SafeMetadataFetcher):
    """The toolkit's fetcher, which reaches public addresses only, plus our validation."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        try:
            return self._fetch_valid(client_id)
        except CIMDError as error:
            logger.warning(
                "The client metadata document %r cannot be used: %r. Let this server fetch it, or "
                "switch metadata documents off (CIMD_ENABLED) so that the app registers itself.",
                client_id,
                str(error),
            )
            # The toolkit fetches nothing during its back-off, and a reload must name the cause too.
            keep = oauth2_settings.CIMD_FAILURE_BACKOFF_SECONDS + 5
            cache.set(_failure_key(client_id), str(error), keep)
            raise

    def _fetch_valid(self, client_id: str) -> tuple[dict[str, Any], int]:
        document, max_age = super().fetch(client_id)
        if document.get("client_id") != client_id:
            raise CIMDError("the document names another client_id")
        metadata = ClientMetadata(data={"token_endpoint_auth_method": "none"} | document)
        if not metadata.is_valid():
            raise CIMDError(f"invalid client metadata: {metadata.errors}")
        return document | metadata.validated_data, max_age


def fetch_failure(client_id: str) -> dict[str, Any] | None:
    """Why this client's document could not be used just now, for the consent page.

    Only the HTTP status is given. Other details stay in the log, as they can describe our network.
    """
    error = cache.get(_failure_key(client_id))
    if error is None:
        return None
    status = re.search(r"returned HTTP (\d+)$", error)
    return {
        "address": client_id,
        "status": status and status[1],
        "is_unreachable": error.startswith(("could not", "client_id host")),
    }


def _failure_key(client_id: str) -> str:
    return f"mcp_oauth:fetch-failure:{checksum_of(client_id)}"


class FetchPermission(HostAllowlistCIMDPermission):
    """Fetch only for the consent page, so that nobody can start a fetch without signing in.

    `CIMD_ALLOWED_HOSTS`, if set, limits the hosts as well.
    """

    def has_permission(self, request: Any, client_id: str) -> bool:
        if urlsplit(request.uri).path.rstrip("/") != reverse("oauth2_provider:authorize"):
            return False
        return not oauth2_settings.CIMD_ALLOWED_HOSTS or super().has_permission(request, client_id)
