import pytest
from rest_framework.authtoken.models import Token

from mcp_endpoint.models import ApprovalRequest, ApprovalRule, AuditEntry
from mcp_endpoint.testing import MCPClient, MCPRefusal

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_recipes"}}


def test_the_projects_token_works_until_it_is_deleted_and_is_never_logged(ann, soup):
    token = Token.objects.create(user=ann)
    host = MCPClient(ann, headers={"Authorization": f"Token {token.key}"})
    assert host.apply("update_recipe", id=soup.pk, minutes=25).data["result"]["minutes"] == 25
    assert AuditEntry.objects.count() == 2
    assert token.key not in str(list(AuditEntry.objects.values()))
    token.delete()
    with pytest.raises(MCPRefusal, match="Invalid token"):
        host.tools()


def test_no_oauth_is_advertised(client, db):
    assert client.post("/mcp", LIST, "application/json")["WWW-Authenticate"] == "Token"
    assert client.get("/.well-known/oauth-protected-resource").status_code == 404


def test_the_default_classes_apply_if_none_is_named_and_a_session_needs_its_csrf_token(
    ann, settings, client
):
    settings.MCP_ENDPOINT = {}
    client.force_login(ann)
    assert client.post("/mcp", LIST, "application/json").json()["result"]["isError"] is False
    client.handler.enforce_csrf_checks = True
    assert client.post("/mcp", LIST, "application/json").status_code == 403


def test_a_write_waits_for_approval_and_needs_its_token_to_be_alive_then(ann, soup, client):
    ApprovalRule.objects.create()
    token = Token.objects.create(user=ann)
    host = MCPClient(ann, headers={"Authorization": f"Token {token.key}"})
    first, second = (
        host.apply("update_recipe", id=soup.pk, minutes=minutes).data["approval_url"]
        for minutes in (25, 99)
    )
    assert token.key not in str(list(ApprovalRequest.objects.values()))
    assert client.get(first, headers={"Authorization": f"Token {token.key}"}).status_code == 302

    client.force_login(ann)
    assert b"Leek soup" in client.get(first).content
    assert b"and applied" in client.post(first, {"approve": "1"}, follow=True).content
    token.delete()
    Token.objects.create(user=ann)
    assert b"has been revoked" in client.post(second, {"approve": "1"}, follow=True).content
    assert ann.recipes.get().minutes == 25
