"""A call needs the user's permission and the token's scope, by tool and over REST alike."""

import pytest
from django.contrib.auth.models import Permission
from rest_framework.test import APIClient

from inventory import ledger
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import MCPClient, MCPRefusal
from tests.inventory.api.conftest import line, rest_client
from tests.inventory.stockroom import move, stock

READS = {
    "search_inventory": ({"query": "bolt"}, "search/?query=bolt"),
    "get_item": ({"sku": "BOLT"}, "items/BOLT/"),
    "stock_report": ({"kind": "valuation"}, "reports/valuation/"),
    "list_movements": ({}, "movements/"),
}
WRITES = {
    "update_inventory": ({"lines": [line("issue", 1)]}, "changes/"),
    "hold_stock": ({"action": "reserve", "lines": [{"sku": "BOLT", "quantity": 1}]}, "holds/"),
    "save_item": ({"sku": "BOLT", "notes": "Zinc"}, "save-item/"),
    "save_location": ({"code": "A-3", "name": "Top shelf"}, "save-location/"),
}
CLERK = {*READS, "update_inventory", "undo_change", "hold_stock"}
MANAGER = {*CLERK, "save_item", "save_location"}
ALLOWED = {"outsider": set(), "viewer": {*READS}, "clerk": CLERK, "manager": MANAGER}


@pytest.mark.parametrize("role", ALLOWED)
def test_tools_and_rest_give_the_same_rows_and_refusals(request, role):
    user = request.getfixturevalue(role)
    move("receive", 10, "A-3")
    host, api = MCPClient(user), rest_client(user)
    assert {name for name in host.tools() if "esa" not in name} == ALLOWED[role]

    def compare(tool, result, response):
        assert (not result.is_error) == (response.status_code < 300) == (tool in ALLOWED[role])
        if result.is_error:
            assert (response.status_code, response.json()) == (403, {"detail": result.text})

    for tool, (arguments, path) in READS.items():
        result, response = host.call(tool, **arguments), api.get(f"/api/v1/{path}")
        compare(tool, result, response)
        assert result.is_error or result.data == response.json()
    for tool, (arguments, path) in WRITES.items():
        compare(tool, host.apply(tool, **arguments), api.post(f"/api/v1/{path}", arguments))
    first, second = (move("issue", 1, actor=ledger.Actor(user)).change.pk for _ in "12")
    undone = host.apply("undo_change", change_id=first)
    compare("undo_change", undone, api.post(f"/api/v1/changes/{second}/undo/"))


@pytest.mark.parametrize(
    ("role", "prompts", "resources"),
    [
        ("outsider", set(), set()),
        ("viewer", {"reorder_review"}, {"summary", "stock_table"}),
        ("clerk", {"reorder_review", "stocktake", "receive_delivery"}, {"summary", "stock_table"}),
    ],
)
def test_prompts_and_resources_follow_permissions(request, role, prompts, resources):
    host = MCPClient(request.getfixturevalue(role))
    assert {each["name"] for each in host.request("prompts/list")["prompts"]} == prompts
    assert {each["name"] for each in host.request("resources/list")["resources"]} == resources


def test_an_outsider_reads_and_completes_nothing(outsider):
    host = MCPClient(outsider)
    for uri in ("inventory://summary", "inventory://items/BOLT", "inventory://locations/A-3"):
        with pytest.raises(MCPRefusal, match="lack the permission"):
            host.read(uri)
    template = {"type": "ref/resource", "uri": "inventory://items/{sku}"}
    asked = {"ref": template, "argument": {"name": "sku", "value": "b"}}
    assert host.request("completion/complete", asked)["completion"]["values"] == []


def test_a_clerk_undoes_only_their_own_changes(clerk, manager):
    change = move("receive", 5, "A-3", actor=ledger.Actor(manager)).change.pk
    assert "Ask a manager" in MCPClient(clerk).call("undo_change", change_id=change).text
    assert rest_client(clerk).post(f"/api/v1/changes/{change}/undo/").status_code == 403
    assert stock() == {"A-3": 5}


@pytest.mark.parametrize("create", [True, "true", "yes", 1])
def test_the_right_to_edit_is_not_the_right_to_add(viewer, create):
    viewer.user_permissions.add(Permission.objects.get(codename="change_item"))
    new = {"sku": "NUT", "name": "Nut", "create": create}
    assert rest_client(viewer).post("/api/v1/save-item/", new).status_code == 403


def test_a_read_token_cannot_write_and_a_write_token_can_read(manager):
    reading, writing = ["inventory:read"], ["inventory:write"]
    assert MCPClient(manager, reading).tools().keys() == READS.keys()
    for tool, (arguments, path) in WRITES.items():
        with pytest.raises(MCPRefusal, match="inventory:write"):
            MCPClient(manager, reading).call(tool, **arguments)
        assert rest_client(manager, reading).post(f"/api/v1/{path}", arguments).status_code == 403
    assert not MCPClient(manager, writing).call("get_item", sku="BOLT").is_error
    assert rest_client(manager, writing).get("/api/v1/items/").status_code == 200
    assert rest_client(manager, ["esa:read"]).get("/api/v1/items/").status_code == 403


def test_rest_takes_neither_nobody_nor_a_token_for_mcp(manager):
    for headers in ({}, {"Authorization": f"Bearer {issue_token(manager)}"}):
        response = APIClient().get("/api/v1/items/", headers=headers)
        assert response.status_code == 401
        assert response["WWW-Authenticate"].startswith("Bearer")


def test_a_lost_permission_stops_the_next_call_and_a_replay(clerk):
    host, lines = MCPClient(clerk), [line("receive", 1, "A-3")]
    code = host.call("update_inventory", lines=lines).data["confirmation"]
    assert not host.call("update_inventory", lines=lines, confirmation=code).is_error
    clerk.groups.clear()
    assert host.call("update_inventory", lines=lines, confirmation=code).is_error
    assert host.call("get_item", sku="BOLT").is_error
