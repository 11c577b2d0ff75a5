from io import StringIO

import pytest
from django.core.management import call_command
from rest_framework.authtoken.models import Token

from mcp_endpoint.testing import MCPClient, MCPRefusal


def token_for(email):
    call_command("mcp_token", email, stdout=(out := StringIO()))
    return {"Authorization": f"Bearer {out.getvalue().strip()}"}


def test_a_read_only_token_cannot_write(ann, soup):
    with pytest.raises(MCPRefusal, match="lacks the scope write"):
        MCPClient(ann, ["read"]).call("delete_recipe", id=soup.pk)


def test_a_token_for_mcp_works_there_and_not_at_rest(ann, soup, client):
    headers = token_for(ann.email)
    assert MCPClient(ann, headers=headers).call("list_recipes").data["count"] == 1
    assert client.get("/api/recipes/", headers=headers).status_code == 403


def test_a_rest_token_is_refused_at_mcp(ann):
    headers = {"Authorization": f"Token {Token.objects.create(user=ann).key}"}
    with pytest.raises(MCPRefusal, match="HTTP 401"):
        MCPClient(ann, headers=headers).tools()


def test_a_cook_sees_their_token_and_its_last_use(ann, client):
    MCPClient(ann, headers=token_for(ann.email)).call("list_recipes")
    client.force_login(ann)
    page = client.get("/oauth/apps/").text
    assert "mcp_token" in page
    assert "Last used" in page


def test_staff_find_a_cooks_tokens_in_the_admin(ann, ben, client):
    token_for(ann.email)
    ben.is_staff = ben.is_superuser = True
    ben.save()
    client.force_login(ben)
    page = client.get("/admin/oauth2_provider/accesstoken/", {"q": "ann@"}).text
    assert "ann@example.com" in page
