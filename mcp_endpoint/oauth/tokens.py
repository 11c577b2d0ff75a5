"""Personal tokens: bearer tokens that a user or an operator makes without an OAuth client."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, Literal

from django.db import router, transaction
from django.utils import timezone
from oauth2_provider.models import get_access_token_model, get_application_model
from oauth2_provider.settings import oauth2_settings

from mcp_endpoint.oauth.lookups.access_tokens import checksum_of
from mcp_endpoint.oauth.provider.addresses import AUDIENCES

__all__ = ["issue_token"]

DEFAULT_DAYS = 90
MAX_DAYS = 3650
MAX_NAME_LENGTH = 255
# Not a grant type that the toolkit knows, so a personal token's client can start no OAuth flow.
PERSONAL_GRANT = "personal-token"


def issue_token(
    user: Any,
    *,
    audience: Literal["mcp", "api"] = "mcp",
    scopes: Iterable[str] | None = None,
    days: int = DEFAULT_DAYS,
    name: str = "Personal token",
) -> str:
    """Make a token and return it, this once: the database keeps only its SHA-256.

    It has every scope unless `scopes` names some. Each token is a client of its own, so `name`
    is what the audit log and the connected apps page call it.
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

    secret = f"{audience}_{secrets.token_urlsafe(32)}"
    application_model, token_model = get_application_model(), get_access_token_model()
    with transaction.atomic(using=router.db_for_write(token_model)):
        application = application_model.objects.create(
            name=name,
            user=user,
            authorization_grant_type=PERSONAL_GRANT,
            client_type=application_model.CLIENT_PUBLIC,
            client_secret="",
            hash_client_secret=False,
        )
        token_model.objects.create(
            user=user,
            application=application,
            token="",
            token_checksum=checksum_of(secret),
            scope=" ".join(scopes),
            resource=[AUDIENCES[audience]],
            expires=timezone.now() + timedelta(days=days),
        )
    return secret
