"""The admin's home page: the count, the first rule and the pause."""

import re

from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, ask, hidden_fields, words
from tests.inventory.mcp.approval.conftest import bags

HOME = "/admin/"


def submit(browser, form_id, **fields):
    page = browser.get(HOME).content.decode()
    form = re.search(rf'<form[^>]*id="{form_id}".*?</form>', page, re.S)[0]
    limit = dict(re.findall(r'name="(limit)"[^>]*value="(\d+)"', form))
    action = re.search(r'action="([^"]+)"', form)[1]
    return browser.post(action, hidden_fields(form) | limit, **fields)


def test_a_manager_is_told_that_there_is_no_rule_and_adds_one_in_one_step(manager, boss, clerk):
    browser = Browser(manager)
    assert "There is no approval rule" in browser.read(HOME)
    assert "approval" not in Browser(clerk).read(HOME)

    submit(browser, "no-rule")

    rule = ApprovalRule.objects.values_list("measure", "limit", "period", "approver").get()
    assert rule == ("value", 20_000, "day", "other")
    assert "There is no approval rule" not in browser.read(HOME)
    ask(MCPClient(clerk), "update_inventory", lines=bags("discard", 456))
    for user in (manager, clerk):
        assert "Waiting for approval: 1" in Browser(user).read(HOME)


def test_a_limit_on_money_shows_its_currency(manager, settings):
    settings.CURRENCY = "JPY"
    browser = Browser(manager)
    assert "JPY Add this rule" in browser.read(HOME)

    assert "> ¥20,000" in words(submit(browser, "no-rule"))
    url, _ = ask(MCPClient(manager), "update_inventory", lines=bags("discard", 456))
    assert "over the limit of ¥20,000" in browser.read(url)


def test_a_lone_manager_gets_a_rule_that_they_can_satisfy(manager):
    submit(Browser(manager), "no-rule")

    assert ApprovalRule.objects.get().approver == "self"


def test_a_manager_pauses_and_resumes_and_a_clerk_only_sees_it(manager, clerk):
    host, browser = MCPClient(clerk), Browser(manager)

    assert "are paused" in words(submit(browser, "pause", pause="1"))
    assert "has paused" in host.call("update_inventory", lines=bags("issue", 1)).text
    assert "are paused" in Browser(clerk).read(HOME) and "Resume" not in Browser(clerk).read(HOME)
    assert "are paused" not in words(submit(browser, "pause", resume="1"))
    assert host.apply("update_inventory", lines=bags("issue", 1)).data["status"] == "applied"
