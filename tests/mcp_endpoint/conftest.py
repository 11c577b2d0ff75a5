import json

import pytest
from django.contrib.auth.models import User

from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.registry.endpoint import endpoint as real_endpoint
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.testing import MCPClient

from .notes import NoteViewSet

READ, WRITE = "inventory:read", "inventory:write"


@pytest.fixture
def endpoint(settings):
    """The registry, emptied of the product's declarations for one test."""
    settings.ROOT_URLCONF = "tests.mcp_endpoint.notes"
    product = dict(vars(registry))
    registry.__init__()
    yield real_endpoint
    vars(registry).update(product)


@pytest.fixture
def notes(endpoint):
    endpoint.viewset("note", NoteViewSet, read_scope=READ, write_scope=WRITE)


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner")


@pytest.fixture
def host(owner):
    return MCPClient(owner)


@pytest.fixture
def post(client, owner):
    """Sends a message, or raw bytes, to /mcp as `owner`."""
    token = issue_token(owner)

    def send(message, path="/mcp", **headers):
        body = message if isinstance(message, bytes) else json.dumps(message)
        headers = {"Authorization": f"Bearer {token}"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        return client.post(path, body, "application/json", headers=headers)

    return send


def rpc(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
