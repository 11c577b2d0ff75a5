"""Callers that have no request of their own: over stdio, and for an approved write."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication

from mcp_endpoint.core.call import Caller
from mcp_endpoint.core.settings import options


class _LocalToken:
    """Carries the scopes where the project has no OAuth toolkit."""

    def __init__(self, scope: str) -> None:
        self.scope = scope


def local_caller(user: Any, scopes: Iterable[str], request: HttpRequest, transport: str) -> Caller:
    token: Any = _LocalToken(" ".join(scopes))
    authenticator: type = BaseAuthentication
    if apps.is_installed("oauth2_provider"):
        from oauth2_provider.contrib.rest_framework import OAuth2Authentication
        from oauth2_provider.models import get_access_token_model

        # Never saved. The toolkit's permissions refuse a request that has no such token.
        expires = timezone.now() + timedelta(hours=1)
        token = get_access_token_model()(user=user, scope=token.scope, expires=expires)
        authenticator = OAuth2Authentication
    return Caller(user, token, authenticator, request, transport)


def local_request(environ: Mapping[str, str] | None = None) -> WSGIRequest:
    url = urlsplit(options().PUBLIC_URL or _allowed_origin())
    return WSGIRequest(
        {
            "REQUEST_METHOD": "POST",
            "HTTP_HOST": url.netloc,
            "REMOTE_ADDR": "127.0.0.1",
            "wsgi.url_scheme": url.scheme,
            **(environ or {}),
            "wsgi.input": BytesIO(),
        }
    )


def _allowed_origin() -> str:
    """One that the project's middleware will neither refuse nor redirect."""
    hosts = [host.lstrip(".") for host in settings.ALLOWED_HOSTS]
    host = hosts[0] if hosts and {"*", "localhost"}.isdisjoint(hosts) else "localhost"
    return f"{'https' if settings.SECURE_SSL_REDIRECT else 'http'}://{host}"
