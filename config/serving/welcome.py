"""What `serve` prints once it answers."""

import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User

from config.serving.address import Address

READY = "Inventory is running. Stop it with Ctrl-C."


def addresses(address: Address) -> Iterator[str]:
    url = settings.PUBLIC_URL
    yield f"  Admin  {url}/admin/"
    yield f"  MCP    {url}/mcp"
    yield f"  REST   {url}/api/v1/docs/"
    yield f"  Tokens {url}/oauth/apps/"
    yield f"  Data   {settings.DATA_DIR}"
    if address.ip.is_unspecified and urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1"):
        yield "\nOther machines are refused until PUBLIC_URL is set to the address that they use."


def next_steps() -> Iterator[str]:
    if not User.objects.exists():
        yield f"\nThere are no users yet. Make the first:\n  {program()} createsuperuser"
    yield "\nGive an AI host the MCP address and sign in when it asks, or make it a token:"
    yield f"  {program()} mcp_token USER"


def demo_steps(passwords: dict[str, str], user: str, token: str) -> Iterator[str]:
    yield "\nSign in to the demo shop as:"
    yield from (f"  {name:<8} {password}" for name, password in passwords.items())
    yield f"\nToken ({user}): {token}"
    url, bearer = f"{settings.PUBLIC_URL}/mcp", f"Bearer {token}"
    server = {"url": url, "headers": {"Authorization": bearer}}
    yield "\nClaude Code:"
    arguments = shlex.join([url, "--header", f"Authorization: {bearer}"])
    yield f"  claude mcp add --transport http inventory {arguments}"
    yield "\nCursor (.cursor/mcp.json):"
    yield "  " + json.dumps({"mcpServers": {"inventory": server}})
    yield "\nVS Code (.vscode/mcp.json):"
    yield "  " + json.dumps({"servers": {"inventory": {"type": "http", **server}}})
    yield '\nThen ask: "What should I reorder?" or 「軍手あと何双？」'
    yield "Other commands reach the demo's data when given --demo:"
    yield f"  {program()} mcp_token clerk --demo"


def program() -> str:
    """How to run another command, whether or not this environment is activated."""
    script = Path(sys.argv[0])
    return shlex.join([sys.executable, str(script)] if script.suffix == ".py" else [str(script)])
