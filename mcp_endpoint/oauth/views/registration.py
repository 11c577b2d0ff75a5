import json
import logging
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider.models import get_application_model
from oauth2_provider.settings import oauth2_settings
from rest_framework.throttling import SimpleRateThrottle

from mcp_endpoint.oauth.provider.addresses import client_address
from mcp_endpoint.oauth.provider.clients import ClientMetadata
from mcp_endpoint.oauth.views.token import oauth_error

logger = logging.getLogger("mcp_endpoint.oauth")

_MAX_BYTES = 32 * 1024


class RegistrationThrottle(SimpleRateThrottle):
    rate = "30/hour"

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"mcp_oauth:register:{client_address(request)}"

    def allow_request(self, request: Any, view: Any) -> bool:
        try:
            return super().allow_request(request, view)
        except Exception:  # Each cache backend has errors of its own.
            logger.exception("The cache is out of reach, so this registration is not throttled.")
            return True


@csrf_exempt
@login_not_required
@never_cache
@require_POST
def register(request: HttpRequest) -> JsonResponse:
    """Dynamic client registration (RFC 7591).

    The toolkit's view turns away most hosts, and gives each client a lasting token with which it
    could later change its own grant type.
    """
    if not oauth2_settings.DCR_ENABLED:
        return oauth_error("access_denied", "Ask the administrator to register this app.", 404)
    throttle = RegistrationThrottle()
    if not throttle.allow_request(request, None):
        response = oauth_error("temporarily_unavailable", "Too many registrations.", 429)
        response["Retry-After"] = str(int(throttle.wait() or 0) + 1)
        return response
    try:
        if len(request.body) > _MAX_BYTES:
            raise ValueError
        metadata = ClientMetadata(data=json.loads(request.body))
    except (ValueError, RecursionError):
        return oauth_error("invalid_client_metadata", "Send a JSON object of at most 32 KB.")
    if not metadata.is_valid():
        only_redirects = set(metadata.errors) == {"redirect_uris"}
        error = "invalid_redirect_uri" if only_redirects else "invalid_client_metadata"
        return oauth_error(error, _error_text(metadata.errors))
    try:
        credentials = _create_client(metadata.validated_data)
    except ValidationError as error:
        return oauth_error("invalid_redirect_uri", _error_text(error.messages))
    accepted = {name: value for name, value in metadata.validated_data.items() if value}
    return JsonResponse(accepted | credentials | {"response_types": ["code"]}, status=201)


def _create_client(metadata: dict[str, Any]) -> dict[str, Any]:
    model = get_application_model()
    client = model(
        name=metadata["client_name"],
        redirect_uris=" ".join(metadata["redirect_uris"]),
        authorization_grant_type=model.GRANT_AUTHORIZATION_CODE,
        registration_source=model.RegistrationSource.DCR,
    )
    if metadata["token_endpoint_auth_method"] == "none":
        client.client_type = model.CLIENT_PUBLIC
        client.client_secret, client.hash_client_secret, secret = "", False, {}
    else:
        client.client_type = model.CLIENT_CONFIDENTIAL
        secret = {"client_secret": client.client_secret, "client_secret_expires_at": 0}
    client.full_clean()
    client.save()
    issued_at = int(client.created.timestamp())
    return {"client_id": client.client_id, "client_id_issued_at": issued_at, **secret}


def _error_text(errors: Any) -> str:
    if isinstance(errors, dict):
        return " ".join(f"{name}: {_error_text(inner)}" for name, inner in errors.items())
    return " ".join(errors)
