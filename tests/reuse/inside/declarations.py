"""The manual's other examples."""

from datetime import date

import pytest
from django.core.management import call_command

from mcp_endpoint.testing import MCPClient, MCPRefusal


def test_the_checks_are_silent():
    call_command("check", fail_level="WARNING")


def test_a_function_is_a_tool(host):
    assert host.call("to_grams", amount=2, unit="lb").data == {"result": 907.2}
    assert host.call("to_grams", amount=2, unit="cup").text == "unit: Input should be 'oz' or 'lb'"


def test_a_function_that_writes_needs_confirming(ann, host, soup):
    ann.recipes.update(last_cooked=date(2026, 5, 2))
    host.call("forget_dates")
    assert ann.recipes.get().last_cooked
    assert host.apply("forget_dates").data["result"] == {"result": 1}
    assert ann.recipes.get().last_cooked is None


def test_one_action_is_a_tool_under_a_name_of_its_own(host, soup):
    assert host.call("find_recipes", search="leek").data["count"] == 1


def test_hosts_get_the_name_and_the_instructions(host):
    client = {"name": "host", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    answer = host.request("initialize", hello)
    assert answer["serverInfo"]["name"] == "cookbook"
    assert "Weights are in grams." in answer["instructions"]


def test_a_rollback_preview_shows_the_outcome_and_keeps_its_promise(host, soup):
    change = {"id": soup.pk, "factor": 2}
    preview = host.call("resize_recipe", **change).data
    assert preview["result"]["ingredients"] == [{"name": "Leek", "grams": "400.0"}]
    assert soup.ingredients.get().grams == 200

    soup.ingredients.update(grams=300)
    again = host.call("resize_recipe", **change, confirmation=preview["confirmation"]).data
    assert (again["outdated"], soup.ingredients.get().grams) == (True, 300)
    host.call("resize_recipe", **change, confirmation=again["confirmation"])
    assert soup.ingredients.get().grams == 600


def test_resources_show_only_the_callers_rows(ben, host, soup):
    assert host.read("cookbook://shelf") == "1 recipes"
    assert '"title":"Leek soup"' in host.read(f"cookbook://recipes/{soup.pk}")
    assert MCPClient(ben).read("cookbook://shelf") == "0 recipes"
    with pytest.raises(MCPRefusal, match="No Recipe matches"):
        MCPClient(ben).read(f"cookbook://recipes/{soup.pk}")


def test_a_prompt_is_completed_from_the_callers_rows(ben, host, soup):
    assert host.prompt("plan_dinner", dish="soup", guests="4").startswith("Plan a dinner for 4")
    assert host.complete("plan_dinner", "dish", "lee") == ["Leek soup"]
    assert MCPClient(ben).complete("plan_dinner", "dish", "lee") == []
