"""Stores who asked without any credential, and later finds out whether they still could."""

import hashlib
import re
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db.models import Model, Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import get_language, gettext_noop
from rest_framework.request import ForcedAuthentication

from mcp_endpoint.calls.local import local_caller, local_request
from mcp_endpoint.core.call import Caller
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import ApprovalRequest, Outcome

NO_USER = gettext_noop("The account of the person who asked has been deactivated or deleted.")
NO_CONNECTION = gettext_noop("The connection that asked has been revoked, or has expired.")
_CREDENTIAL_HEADER = re.compile("AUTH|COOKIE|TOKEN|KEY|SECRET|PASS|SESSION|SIGNATURE|JWT|ASSERTION")
_MAX_HEADERS, _MAX_HEADER_LENGTH = 50, 300


def remember(caller: Caller) -> dict[str, Any]:
    token, request = caller.token, caller.request
    # Middleware may choose a tenant or a time zone by any header.
    headers = [
        (name, value)
        for name, value in request.META.items()
        if (name.startswith("HTTP_") or name in ("REMOTE_ADDR", "SCRIPT_NAME"))
        and not _CREDENTIAL_HEADER.search(name)
        and len(value) <= _MAX_HEADER_LENGTH
        and value.isprintable()
    ]
    origin = {"HTTP_HOST": request.get_host()} if caller.transport == "http" else {}
    is_stored = isinstance(token, Model) and token.pk is not None
    return {
        "transport": caller.transport,
        "authenticator": _path(caller.authenticator),
        "scope": scope if isinstance(scope := getattr(token, "scope", None), str) else None,
        "token_model": token._meta.label if is_stored else "",
        # The key of a DRF token is the secret itself.
        "token_digest": _digest(token.pk) if is_stored else "",
        "environ": {**dict(headers[:_MAX_HEADERS]), **origin, "wsgi.url_scheme": request.scheme},
    }


def request_of(asked: ApprovalRequest) -> HttpRequest:
    """Like the host's own request, but in the language of whoever is looking."""
    language = get_language() or ""
    return local_request({**asked.connection["environ"], "HTTP_ACCEPT_LANGUAGE": language})


def restore(asked: ApprovalRequest) -> Caller:
    """The requester as they are now. Raises CallError if they or their connection are gone."""
    user = asked.requester
    if user is None or not user.is_active:
        raise CallError(NO_USER, Outcome.REFUSED, status=401)
    stored, request = asked.connection, request_of(asked)
    if stored["transport"] == "stdio":
        return local_caller(user, stored["scope"].split(), request, "stdio")
    # Looked up and never imported: the row was written by a process with fewer rights.
    known = {_path(each): each for each in [*options().authenticators, ForcedAuthentication]}
    authenticator = known.get(stored["authenticator"])
    token: Any = _current_token(asked, user, authenticator) if authenticator else None
    if authenticator is None or (token is None and stored["token_model"]):
        raise CallError(NO_CONNECTION, Outcome.REFUSED, status=401)
    if asked.client_id and hasattr(token, "expires"):
        # In memory only. The host may not have refreshed its token since it asked.
        token.expires = timezone.now() + timedelta(hours=1)
    return Caller(user, token, authenticator, request, stored["transport"])


def _current_token(asked: ApprovalRequest, user: Any, authenticator: type) -> Any:
    if hasattr(authenticator, "current_token"):
        return authenticator().current_token(user, asked.client_id, asked.created_at)
    if not asked.connection["token_model"]:
        return None
    model = apps.get_model(asked.connection["token_model"])
    if not hasattr(model, "user"):
        return None
    tokens = model._default_manager.filter(user=user)
    if asked.client_id and hasattr(model, "refresh_token"):
        # The OAuth toolkit replaces the token at each refresh.
        live = Q(expires__gt=timezone.now()) | Q(refresh_token__isnull=False)
        return tokens.filter(live, application__client_id=asked.client_id).order_by("pk").last()
    wanted = asked.connection["token_digest"]
    return next((token for token in tokens if _digest(token.pk) == wanted), None)


def _path(authenticator: type) -> str:
    return f"{authenticator.__module__}.{authenticator.__qualname__}"


def _digest(key: Any) -> str:
    return hashlib.sha256(str(key).encode()).hexdigest()
