"""The SDK's own OAuth client against the running server."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth

from tests.person import Person


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, make_module_product):
    product = make_module_product(postgres=request.param == "postgresql")
    server = product.serve(only=["web"], workers=2)
    product.user("clerk", "Clerk")
    return server


@pytest.fixture
def person():
    return Person("clerk", "clerk-password")


def test_the_sdk_goes_from_401_to_a_tool_call_and_refreshes_by_itself(server, person):
    auth = BrowserAuth("SDK client", open_url=person.open_url)

    async def steps():
        async with Client(server.mcp_url, auth=auth) as client:
            before = await client.call_tool("search_inventory", {"query": "gloves"})
            first = await auth.for_server(server.mcp_url).get_tokens()
            server.product.python("""
                from django.utils import timezone
                from oauth2_provider.models import AccessToken
                AccessToken.objects.update(expires=timezone.now())
            """)
            after = await client.call_tool("search_inventory", {"query": "gloves"})
            second = await auth.for_server(server.mcp_url).get_tokens()
        assert not before.is_error
        assert not after.is_error
        assert second.refresh_token != first.refresh_token
        assert set(second.scopes) == {"inventory:read", "inventory:write", "esa:read"}

    person.attend(steps)
    assert person.approvals == 1


def test_refreshes_at_the_same_moment_all_get_the_same_working_token(server, person):
    user_auth = BrowserAuth("Racing client", open_url=person.open_url).for_server(server.mcp_url)

    async def steps():
        await user_auth.authorize()
        return await user_auth.get_tokens()

    form = {
        "grant_type": "refresh_token",
        "refresh_token": person.attend(steps).refresh_token,
        "client_id": server.product.python("""
            from oauth2_provider.models import Application
            print(Application.objects.get(name="Racing client").client_id)
        """),
    }

    def refresh(_):
        return httpx2.post(f"{server.url}/oauth/token", data=form, timeout=60, trust_env=False)

    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(refresh, range(6)))
    assert [response.status_code for response in responses] == [200] * 6
    [token] = {response.json()["access_token"] for response in responses}
    assert server.request(token, "tools/list", {})["tools"]


def test_a_lost_permission_or_account_holds_from_the_next_call_in_every_process(server):
    token = server.product.token(server.product.user("leaver", "Viewer"))
    search = {"name": "search_inventory", "arguments": {"query": "gloves"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}

    def call(_):
        headers = {"Authorization": f"Bearer {token}"}
        answer = httpx2.post(server.mcp_url, json=message, headers=headers, timeout=60)
        return answer.status_code, answer.json().get("result", {}).get("isError")

    def answers_after(change):
        server.product.python(f"""
            from django.contrib.auth.models import User
            leavers = User.objects.filter(username="leaver")
            {change}
        """)
        # Each on a connection of its own, so that they spread over the workers.
        with ThreadPoolExecutor(4) as pool:
            return set(pool.map(call, range(16)))

    assert answers_after("pass") == {(200, False)}
    assert answers_after("leavers.get().groups.clear()") == {(200, True)}
    assert answers_after("leavers.update(is_active=False)") == {(401, None)}
