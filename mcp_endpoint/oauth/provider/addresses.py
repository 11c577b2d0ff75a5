"""Our own addresses, built from `PUBLIC_URL` and never from a request; and the caller's."""

import ipaddress
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from rest_framework.settings import api_settings

# A personal token's audience is a URN, so the token still works when PUBLIC_URL changes.
AUDIENCES = {"mcp": "urn:mcp-endpoint:mcp", "api": "urn:mcp-endpoint:api"}
LOOPBACK_HOSTS = {"localhost", "127.0.0.1", "::1"}


def public_url() -> str:
    return str(settings.MCP_ENDPOINT["PUBLIC_URL"]).rstrip("/")


def mcp_url() -> str:
    return f"{public_url()}/mcp"


def resource_metadata_url() -> str:
    return f"{public_url()}/.well-known/oauth-protected-resource/mcp"


def is_our_resource(resource: str) -> bool:
    """Whether a client's `resource` means `/mcp`. Hosts add a slash, or send the origin alone."""
    try:
        asked, ours = urlsplit(resource), urlsplit(mcp_url())
        default_port = 443 if ours.scheme == "https" else 80
        return (
            (asked.scheme, asked.hostname) == (ours.scheme, ours.hostname)
            and (asked.port or default_port) == (ours.port or default_port)
            and asked.path.rstrip("/") in {"", ours.path}
            and not (asked.username or asked.fragment)
        )
    except ValueError:
        return False


def client_address(request: Any) -> str | None:
    """Who is calling, for lock-outs and throttles.

    Anyone can write `X-Forwarded-For`, so it counts only when DRF's `NUM_PROXIES` is set.
    """
    address = request.META.get("REMOTE_ADDR", "")
    if api_settings.NUM_PROXIES and (forwarded := request.META.get("HTTP_X_FORWARDED_FOR")):
        address = forwarded.split(",")[-api_settings.NUM_PROXIES :][0].strip()
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return None
    if isinstance(parsed, ipaddress.IPv4Address):
        return str(parsed)
    # Count a whole IPv6 /64 as one caller, because one subscriber can use any address in it.
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False)[0])
