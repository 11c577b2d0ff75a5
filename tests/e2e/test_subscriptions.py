"""The official client listens on one server, while another process writes."""

import asyncio
import json
from contextlib import ExitStack, asynccontextmanager, closing
from http.client import HTTPConnection

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import MCPError

from tests import task_wire
from tests.e2e.warehouse import Warehouse, line
from tests.servers import wait_for

SUMMARY, BOLT, NUT = "inventory://summary", "inventory://items/bolt", "inventory://items/NUT"
MAIN, SHOP = "inventory://locations/MAIN", "inventory://locations/SHOP"
FEW_LISTENERS = "from config.settings import *\nMCP_ENDPOINT['MAX_LISTENERS'] = 24"


@pytest.fixture(scope="module", params=["embedded", "services"])
def warehouse(request, make_module_product, tmp_path_factory):
    """It has a WSGI server and an ASGI one."""
    folder = tmp_path_factory.mktemp("settings")
    (folder / "few.py").write_text(FEW_LISTENERS)
    options = {"settings": "few", "env": {"PYTHONPATH": str(folder)}}
    with make_module_product(services=request.param == "services", **options) as product:
        warehouse = Warehouse(product)
        warehouse.serve(), warehouse.serve(asgi=True)
        warehouse.stock(10_000, "BOLT", "NUT")
        yield warehouse


@asynccontextmanager
async def listening(server, token, *uris):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        asyncio.timeout(60),
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(server.mcp_url, http_client=http)) as client,
        client.listen(resource_subscriptions=uris, tools_list_changed=True) as subscription,
    ):
        yield subscription


def issue(warehouse, sku, server):
    answer = warehouse.caller(servers=[server]).rest("changes/", {"lines": [line("issue", sku)]})
    assert answer.kind == "ok"


@pytest.mark.parametrize("interface", [0, 1], ids=["wsgi", "asgi"])
def test_a_write_in_another_process_names_what_it_changed_and_nothing_else(warehouse, interface):
    server, other = warehouse.servers[interface], warehouse.servers[1 - interface]
    readable = [SUMMARY, BOLT, NUT, MAIN, SHOP]

    async def heard(subscription, count):
        return {(await anext(subscription)).uri for _ in range(count)}

    async def listen():
        token, unknown = warehouse.tokens["clerk"]["mcp"], "inventory://items/NONE"
        async with listening(server, token, *readable, unknown, "file:///x") as subscription:
            assert subscription.honored.resource_subscriptions == readable
            assert not subscription.honored.tools_list_changed
            issue(warehouse, "BOLT", other)
            assert await heard(subscription, 3) == {SUMMARY, BOLT, MAIN}
            issue(warehouse, "NUT", other)
            assert await heard(subscription, 3) == {SUMMARY, NUT, MAIN}

    asyncio.run(listen())


@pytest.mark.parametrize(
    "ending",
    [
        "AccessToken.objects.filter(user=user).delete()",
        "User.objects.filter(pk=user.pk).update(is_active=False)",
        "user.groups.clear()",
    ],
    ids=["revoked", "deactivated", "demoted"],
)
def test_a_listener_who_loses_access_hears_no_more(warehouse, ending, request):
    product, server, name = warehouse.product, warehouse.servers[0], request.node.callspec.id
    token = product.token(product.user(name, "Viewer"))

    async def listen():
        async with listening(server, token, BOLT) as subscription:
            product.python(f"""
                from django.contrib.auth.models import User
                from oauth2_provider.models import AccessToken
                user = User.objects.get(username={name!r})
                {ending}
            """)
            issue(warehouse, "BOLT", server)
            try:
                return [event async for event in subscription]
            except (MCPError, SubscriptionLost):
                return []

    assert asyncio.run(listen()) == []


def test_listeners_are_capped_and_leave_room_for_calls_and_for_other_users(warehouse):
    server = warehouse.serve()

    def first_frame(stack, user):
        params = {"notifications": {"resourceSubscriptions": [BOLT]}}
        token = warehouse.tokens[user]["mcp"]
        headers, body = task_wire.request(token, "subscriptions/listen", params, progress=True)
        host = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, timeout=60)))
        host.request(
            "POST", "/mcp", json.dumps(body), headers | {"Content-Type": "application/json"}
        )
        lines = iter(stack.enter_context(host.getresponse()))
        return next(each for each in lines if b"jsonrpc" in each).decode()

    with ExitStack() as stack:
        # More than the calls that may be in flight at once.
        assert all("acknowledged" in first_frame(stack, "clerk") for _ in range(12))
        assert "Too many subscriptions" in first_frame(stack, "clerk")
        assert "acknowledged" in first_frame(stack, "manager")
        assert warehouse.caller(servers=[server]).tool("get_item", sku="BOLT").kind == "ok"

    def has_room_again():
        # The server notices that a host has left when it next has something to send.
        issue(warehouse, "BOLT", server)
        with ExitStack() as stack:
            return "acknowledged" in first_frame(stack, "clerk")

    wait_for(has_room_again, "the places of the hosts that left")
