"""The one line, in a project that already signs clients in with the toolkit, of any version."""

from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from oauth2_provider.models import AccessToken

from mcp_endpoint.testing import MCPClient


def connect(user, scope):
    expires = timezone.now() + timedelta(hours=1)
    AccessToken.objects.create(user=user, token="own-token", scope=scope, expires=expires)
    return MCPClient(user, headers={"Authorization": "Bearer own-token"})


def test_the_checks_are_silent_and_the_doctor_finds_no_difference(ann, soup, capsys):
    call_command("check", "--tag=mcp_endpoint", fail_level="WARNING")
    call_command("mcp_doctor", user=ann.get_username())
    assert "4 the same" in capsys.readouterr().out


def test_a_read_only_token_is_shown_only_reads(ann):
    reads = {"list_recipes", "get_recipe", "get_recipe_card", "get_recipes_quick"}
    assert set(connect(ann, "read").tools()) == reads


def test_an_operation_is_found_and_applied(ann, soup):
    host = connect(ann, "read write")
    best = host.call("search_api", query="change how long a dish takes").data["results"][0]
    given = {"operation": best["operation"], "arguments": {"id": soup.pk, "minutes": 25}}
    assert host.apply("write_api", **given).data["result"]["minutes"] == 25
