"""The apps and personal tokens that can act for a user."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import router, transaction
from django.db.models import Q
from django.utils import timezone
from oauth2_provider import models as toolkit

from mcp_endpoint.oauth.lookups.last_use import last_api_call, last_mcp_call
from mcp_endpoint.oauth.provider.addresses import AUDIENCES
from mcp_endpoint.oauth.provider.redirects import describe_destination
from mcp_endpoint.oauth.provider.scopes import describe_scopes
from mcp_endpoint.oauth.tokens import PERSONAL_GRANT


@dataclass
class Connection:
    client: Any
    scope_descriptions: list[str]
    is_personal: bool
    is_for_api: bool
    destinations: list[str]
    expires: datetime
    last_used: datetime | None


def list_connections(user: Any) -> list[Connection]:
    now = timezone.now()
    renewable = Q(refresh_token__isnull=False)
    if lifetime := toolkit.refresh_token_expire_timedelta():
        renewable &= Q(expires__gt=now - lifetime)
    live = (
        toolkit.get_access_token_model()
        .objects.filter(Q(expires__gt=now) | renewable, user=user, application__isnull=False)
        .select_related("application")
        .order_by("-created")
    )
    tokens_by_client: dict[Any, list[Any]] = {}
    for token in live:
        tokens_by_client.setdefault(token.application, []).append(token)
    return [_connection(user, client, tokens) for client, tokens in tokens_by_client.items()]


def _connection(user: Any, client: Any, tokens: list[Any]) -> Connection:
    is_for_api = AUDIENCES["api"] in tokens[0].resource
    return Connection(
        client=client,
        scope_descriptions=describe_scopes(
            scope for token in tokens for scope in token.scope.split()
        ),
        is_personal=client.authorization_grant_type == PERSONAL_GRANT,
        is_for_api=is_for_api,
        destinations=sorted(
            {str(describe_destination(uri)["name"]) for uri in client.redirect_uris.split()}
        ),
        expires=tokens[0].expires,
        last_used=(
            last_api_call(client.client_id) if is_for_api else last_mcp_call(user, client.client_id)
        ),
    )


def disconnect(user: Any, client: Any) -> None:
    """End this user's access through this client. Other users of the client keep theirs."""
    # Delete refresh tokens first. That waits for any refresh under way, which locks its row, so
    # the access token that it makes is deleted too.
    models = [
        toolkit.get_grant_model(),
        toolkit.get_refresh_token_model(),
        toolkit.get_access_token_model(),
    ]
    with transaction.atomic(using=router.db_for_write(models[-1])):
        for model in models:
            model.objects.filter(user=user, application=client).delete()
