"""The apps and personal tokens that can act for a user: list them, narrow them and end them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from oauth2_provider import models as toolkit

from mcp_endpoint.oauth.lookups.last_use import last_api_call, last_mcp_call
from mcp_endpoint.oauth.provider.addresses import AUDIENCES
from mcp_endpoint.oauth.provider.redirects import describe_destination
from mcp_endpoint.oauth.provider.revocation import locked_client
from mcp_endpoint.oauth.provider.scopes import (
    Access,
    access_of,
    describe_scopes,
    limit_scopes,
    plain_scopes,
)
from mcp_endpoint.oauth.tokens import PERSONAL_GRANT

__all__ = ["Connection", "count_connections", "disconnect", "disconnect_all", "list_connections"]


@dataclass
class Connection:
    """One user's access through one client. A personal token is a client of its own."""

    client: Any
    access: Access
    scope_descriptions: list[str]
    is_personal: bool
    is_for_api: bool
    destinations: list[str]
    expires: datetime
    last_used: datetime | None


def _live_tokens(*users: Any) -> QuerySet[Any]:
    """These users' access tokens that have not expired or can be refreshed, newest first."""
    now = timezone.now()
    renewable = Q(refresh_token__isnull=False, refresh_token__revoked__isnull=True)
    if lifetime := toolkit.refresh_token_expire_timedelta():
        renewable &= Q(expires__gt=now - lifetime)
    return (
        toolkit.get_access_token_model()
        .objects.filter(Q(expires__gt=now) | renewable, user__in=users, application__isnull=False)
        .select_related("application")
        .order_by("-created")
    )


def tokens_connected_since(user: Any, client_id: str, since: datetime) -> QuerySet[Any]:
    """The client's live tokens that come from a consent, or a personal token, made by `since`."""
    families = (
        toolkit.get_refresh_token_model()
        .objects.filter(user=user, application__client_id=client_id, created__lte=since)
        .values("token_family")
    )
    return _live_tokens(user).filter(
        Q(created__lte=since) | Q(refresh_token__token_family__in=families),
        application__client_id=client_id,
    )


def list_connections(user: Any) -> list[Connection]:
    tokens_by_client: dict[Any, list[Any]] = {}
    for token in _live_tokens(user):
        tokens_by_client.setdefault(token.application, []).append(token)
    return [_connection(user, client, tokens) for client, tokens in tokens_by_client.items()]


def count_connections(users: Iterable[Any]) -> Counter[Any]:
    """How many connections each user has, by the user's primary key, in one query."""
    pairs = _live_tokens(*users).order_by().values_list("user", "application").distinct()
    return Counter(user for user, _ in pairs)


def _connection(user: Any, client: Any, tokens: list[Any]) -> Connection:
    is_for_api = AUDIENCES["api"] in tokens[0].resource
    stored = [scope for token in tokens for scope in token.scope.split()]
    return Connection(
        client=client,
        access=access_of(stored),
        scope_descriptions=describe_scopes(plain_scopes(stored), user),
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


def connections_of_app(user: Any, client: Any) -> list[Connection]:
    """Those through this client, or through one of its name: many hosts register anew each time."""
    return [
        each
        for each in list_connections(user)
        if each.client == client
        or (client.name and each.client.name == client.name and not each.is_personal)
    ]


def narrow(user: Any, client: Any, access: str) -> None:
    """Let this user's tokens of this client do at most `access`, from their next call."""
    with locked_client(client):
        for model in toolkit.get_grant_model(), toolkit.get_access_token_model():
            rows = model.objects.filter(user=user, application=client)
            for stored in set(rows.values_list("scope", flat=True)):
                limited = " ".join(limit_scopes(stored.split(), access))
                rows.filter(scope=stored).update(scope=limited)


def disconnect(user: Any, client: Any) -> bool:
    """End this user's access through this client, and say whether they had any.

    Other users of the client keep theirs.
    """
    with locked_client(client):
        deleted = [
            model.objects.filter(user=user, application=client).delete()[0] for model in _models()
        ]
    return any(deleted)


def disconnect_all(user: Any) -> None:
    """End every connection and personal token of this user, and any code not yet exchanged."""
    ids: set[Any] = set()
    for model in _models():
        ids.update(model.objects.filter(user=user).values_list("application", flat=True))
    for client in toolkit.get_application_model().objects.filter(pk__in=ids).order_by("pk"):
        disconnect(user, client)


def _models() -> list[Any]:
    return [
        toolkit.get_grant_model(),
        toolkit.get_refresh_token_model(),
        toolkit.get_access_token_model(),
    ]
