import pytest
from rest_framework.test import APIClient

from mcp_endpoint.oauth.tokens import issue_token
from tests.inventory.stockroom import open_stockroom
from tests.sdk_client import SDKClient


@pytest.fixture(autouse=True)
def stockroom(db):
    open_stockroom()


def rest_client(user, scopes=None):
    token = issue_token(user, audience="api", scopes=scopes, name="Till")
    return APIClient(headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def api(manager):
    return rest_client(manager)


@pytest.fixture
def host(manager):
    """The SDK's client, which checks each result against its tool's output schema."""
    return SDKClient(manager)


def line(action, quantity, location=None, sku="BOLT", **more):
    place = {"location": location} if location else {}
    return {"action": action, "sku": sku, "quantity": quantity, **place, **more}


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]
