"""Personal tokens: bearer tokens that a user or an operator makes without an OAuth client."""

import secrets
from collections.abc import Iterable
from datetime import UTC, timedelta
from typing import Any, Literal

from django.db import router, transaction
from django.utils import timezone
from oauth2_provider.models import get_access_token_model, get_application_model
from oauth2_provider.settings import oauth2_settings

from mcp_endpoint.oauth.provider.addresses import AUDIENCES
from mcp_endpoint.oauth.provider.hashing import checksum_of, derive_secret
from mcp_endpoint.oauth.provider.scopes import Access, limit_scopes

__all__ = ["AlreadyIssued", "issue_token"]

DEFAULT_DAYS = 90
MAX_DAYS = 3650
MAX_NAME_LENGTH = 255
# Not a grant type that the toolkit knows, so a personal token's client can start no OAuth flow.
PERSONAL_GRANT = "personal-token"
# The connected apps page tells its user this time.
_REPEATABLE_FOR = timedelta(minutes=2)


class AlreadyIssued(Exception):
    """The token for this idempotency key is too old to be returned again, or has been revoked."""


def issue_token(
    user: Any,
    *,
    audience: Literal["mcp", "api"] = "mcp",
    scopes: Iterable[str] | None = None,
    days: int = DEFAULT_DAYS,
    name: str = "Personal token",
    approve_each: bool = False,
    idempotency_key: str = "",
) -> str:
    """Make a token and return it. The database keeps only its SHA-256.

    It has every scope unless `scopes` names some. Each token is a client of its own, so `name`
    is what the audit log and the connected apps page call it. With `approve_each`, each of its
    writes waits for approval.

    The same call with the same random `idempotency_key` makes no second token. For two minutes
    it returns the first one, and after that it raises `AlreadyIssued`.
    """
    known = list(oauth2_settings.SCOPES)
    scopes = known if scopes is None else list(dict.fromkeys(scopes))
    if unknown := [scope for scope in scopes if scope not in known]:
        raise ValueError(f"Unknown scope {unknown[0]!r}. Choose from: {', '.join(known)}.")
    if not 1 <= days <= MAX_DAYS:
        raise ValueError(f"A token lasts from 1 to {MAX_DAYS} days, not {days}.")
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"A token's name has at most {MAX_NAME_LENGTH} characters.")
    if audience not in AUDIENCES:
        raise ValueError(f"Unknown audience {audience!r}. Choose from: {', '.join(AUDIENCES)}.")
    if approve_each and audience != "mcp":
        raise ValueError("Only a token for /mcp can wait for approval. REST writes at once.")

    scope = " ".join(limit_scopes(scopes, Access.APPROVE) if approve_each else scopes)
    inputs = (idempotency_key or secrets.token_hex(32), user.pk, audience, scope, days, name)
    application_model, token_model = get_application_model(), get_access_token_model()
    with transaction.atomic(using=router.db_for_write(token_model)):
        application, is_new = application_model.objects.get_or_create(
            client_id=derive_secret("personal_client", *inputs)[:40],
            defaults={
                "name": name,
                "user": user,
                "authorization_grant_type": PERSONAL_GRANT,
                "client_type": application_model.CLIENT_PUBLIC,
                "client_secret": "",
                "hash_client_secret": False,
            },
        )
        # The time is an input, so that a form sent after the clean-up cannot revive a token.
        created = application.created.astimezone(UTC)
        secret = f"{audience}_{derive_secret('personal_token', created, *inputs)}"
        if is_new:
            token_model.objects.create(
                user=user,
                application=application,
                token="",
                token_checksum=checksum_of(secret),
                scope=scope,
                resource=[AUDIENCES[audience]],
                expires=timezone.now() + timedelta(days=days),
            )
        elif not token_model.objects.filter(
            application=application, created__gt=timezone.now() - _REPEATABLE_FOR
        ).exists():
            raise AlreadyIssued
    return secret
