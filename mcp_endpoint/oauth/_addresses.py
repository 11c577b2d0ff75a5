"""What clients are told follows from `MCP_ENDPOINT["PUBLIC_URL"]`, never from the request."""

from django.conf import settings

# Personal tokens name their audience without an address, so that they outlive a change of port.
AUDIENCES = {"mcp": "urn:mcp-endpoint:mcp", "api": "urn:mcp-endpoint:api"}


def public_url() -> str:
    return settings.MCP_ENDPOINT["PUBLIC_URL"].rstrip("/")


def mcp_url() -> str:
    return f"{public_url()}/mcp"


def resource_metadata_url() -> str:
    return f"{public_url()}/.well-known/oauth-protected-resource/mcp"
