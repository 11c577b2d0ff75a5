from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning
from django.template import TemplateDoesNotExist
from django.template.loader import get_template
from oauth2_provider.settings import oauth2_settings as toolkit

from mcp_endpoint.oauth.provider.addresses import LOOPBACK_HOSTS, mcp_url, public_url

_CONFIGURE = 'End your settings with configure(globals(), public_url="https://example.com").'
_UNSAFE_SCHEMES = {"javascript", "data", "vbscript", "file", "blob", "ftp", "ws"}


def check_setup(**kwargs: Any) -> list[CheckMessage]:
    address = urlsplit(getattr(settings, "MCP_ENDPOINT", {}).get("PUBLIC_URL", ""))
    if address.scheme not in {"http", "https"} or not address.hostname or address.path.strip("/"):
        message = 'MCP_ENDPOINT["PUBLIC_URL"] must be an http or https address without a path.'
        return [Error(message, _CONFIGURE, id="mcp_endpoint.E101")]
    return list(_problems())


def _problems() -> Iterator[CheckMessage]:
    if (public_url(), mcp_url()) != (
        toolkit.OIDC_ISS_ENDPOINT,
        toolkit.OAUTH2_PROTECTED_RESOURCE_IDENTIFIER,
    ):
        yield Error(
            "The OAuth issuer or resource differs from PUBLIC_URL, so hosts will refuse it.",
            f"{_CONFIGURE} Change its keys one by one; do not assign OAUTH2_PROVIDER after it.",
            id="mcp_endpoint.E102",
        )
    if toolkit.ALLOW_URI_WILDCARDS or _UNSAFE_SCHEMES & {*toolkit.ALLOWED_REDIRECT_URI_SCHEMES}:
        yield Error(
            "A client could have its authorization code sent somewhere unsafe.",
            "Turn off ALLOW_URI_WILDCARDS, and list only https, http and apps' own schemes in "
            "ALLOWED_REDIRECT_URI_SCHEMES.",
            id="mcp_endpoint.E104",
        )
    try:
        get_template("mcp_oauth/consent.html")
    except TemplateDoesNotExist:
        yield Error(
            "The sign-in and consent pages cannot be found.",
            "Add a DjangoTemplates engine with APP_DIRS and the request context processor.",
            id="mcp_endpoint.E105",
        )
    if not apps.is_installed("django.contrib.auth") or not any(
        name.endswith("SessionMiddleware") for name in settings.MIDDLEWARE
    ):
        yield Warning(
            "Nobody can sign in to approve an app without sessions.",
            "Add Django's sessions and auth apps, and their middleware.",
            id="mcp_endpoint.W101",
        )
    if not (toolkit.ROTATE_REFRESH_TOKEN and toolkit.REFRESH_TOKEN_REUSE_PROTECTION):
        yield Warning(
            "A stolen refresh token would go unnoticed.",
            "Keep ROTATE_REFRESH_TOKEN and REFRESH_TOKEN_REUSE_PROTECTION on.",
            id="mcp_endpoint.W102",
        )
    if not getattr(settings, "AXES_ENABLED", False) or not any(
        name.endswith(("LockoutMiddleware", "AxesMiddleware")) for name in settings.MIDDLEWARE
    ):
        yield Warning(
            "Sign-in allows any number of wrong passwords.",
            "Keep AXES_ENABLED on, and the LockoutMiddleware that configure() adds.",
            id="mcp_endpoint.W103",
        )


def check_deployment(**kwargs: Any) -> list[CheckMessage]:
    address = urlsplit(getattr(settings, "MCP_ENDPOINT", {}).get("PUBLIC_URL", ""))
    if address.scheme == "https" or address.hostname in LOOPBACK_HOSTS:
        return []
    return [
        Warning(
            "Passwords and tokens would cross the network in clear, and most hosts refuse that.",
            "Serve through a TLS proxy, and give its https address as PUBLIC_URL.",
            id="mcp_endpoint.W104",
        )
    ]
