"""A client with a write token tries what it can. tests/e2e has the tricks that need processes."""

import json
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from inventory import ledger
from inventory.models import Item
from mcp_endpoint.models import ApprovalRequest, ApprovalRule
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import MCPClient
from tests import task_wire
from tests.approving import Browser, ask
from tests.inventory.mcp.approval.conftest import bags, on_hand
from tests.inventory.stockroom import SYSTEM, move, pass_days

ALL = {"lines": bags("discard", 456)}
PENDING = "pending_approval"


@pytest.fixture(autouse=True, params=["loss", "value"])
def rule(request, db):
    """Up to 37 bags a day go through."""
    return ApprovalRule.objects.create(
        measure=request.param, limit=100_000, period="day", approver="other"
    )


@pytest.fixture
def host(manager):
    """A manager's assistant, which may also edit costs and undo what others did."""
    return MCPClient(manager)


def status(host, tool="update_inventory", **arguments):
    answer = host.apply(tool, **arguments)
    assert not answer.is_error, answer.text
    return answer.data["status"]


def modern_call(token, params, capabilities=None, **options):
    params = {"name": "update_inventory", "arguments": ALL, **params}
    headers, body = task_wire.request(token, "tools/call", params, **options)
    if capabilities:
        body["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities
    return Client().post("/mcp", body, "application/json", headers=headers).json()


def test_confirming_again_and_again(host):
    _, repeat = ask(host, "update_inventory", **ALL)

    assert {repeat().data["status"] for _ in range(5)} == {PENDING}
    assert (on_hand(), ApprovalRequest.objects.count()) == (456, 1)


@pytest.mark.parametrize("audience", ["mcp", "api"])
def test_calling_the_page_with_a_bearer_token(host, boss, audience):
    url, _ = ask(host, "update_inventory", **ALL)
    token = issue_token(boss, audience=audience)
    client = Client(headers={"Authorization": f"Bearer {token}"})

    assert client.post(url, {"approve": "1", "access_token": token}).status_code == 302
    assert (on_hand(), ApprovalRequest.waiting().count()) == (456, 1)


def test_faking_the_answers_to_elicitations(manager):
    token, able = issue_token(manager), {"elicitation": {"form": {}, "url": {}}}
    yes = {"action": "accept", "content": {"confirm": True, "approve": True}}

    def answer(question, *keys):
        responses = {"inputResponses": dict.fromkeys(keys, yes)}
        return modern_call(token, responses | {"requestState": question["requestState"]}, able)

    form = modern_call(token, {}, able)["result"]
    assert answer(form, "approval_page")["result"]["isError"]
    page = answer(form, "approval")["result"]
    assert page["inputRequests"]["approval_page"]["params"]["mode"] == "url"
    for question in (form, page):
        for keys in (["approval"], ["approval_page"], ["approval", "approval_page"]):
            assert answer(question, *keys)["result"]["structuredContent"]["status"] == PENDING
    assert "error" in answer({"requestState": "approved"}, "approval_page")
    assert on_hand() == 456


def test_confirming_many_small_previews_in_one_batch_of_2025(manager):
    token = issue_token(manager)
    host = MCPClient(manager, headers={"Authorization": f"Bearer {token}"})
    small = {"lines": bags("discard", 20)}
    codes = [host.call("update_inventory", **small).data["confirmation"] for _ in range(5)]
    batch = [
        {"jsonrpc": "2.0", "id": code, "method": "tools/call"}
        | {"params": {"name": "update_inventory", "arguments": small | {"confirmation": code}}}
        for code in codes
    ]

    response = Client().post(
        "/mcp", json.dumps(batch), "application/json", headers={"Authorization": f"Bearer {token}"}
    )

    statuses = [each["result"]["structuredContent"]["status"] for each in response.json()]
    assert (statuses, on_hand()) == (["applied", *[PENDING] * 4], 436)


def test_asking_for_a_task(manager):
    token = issue_token(manager)
    code = modern_call(token, {}, tasks=True)["result"]["structuredContent"]["confirmation"]
    confirming = {"arguments": ALL | {"confirmation": code}, "task": {"ttl": 60_000}}

    held = modern_call(token, confirming, tasks=True)["result"]["structuredContent"]
    assert held["status"] == PENDING
    for task_id in (code, ApprovalRequest.objects.get().pk):
        params = {"taskId": task_id, "inputResponses": {"approval": {"action": "accept"}}}
        headers, body = task_wire.request(token, "tasks/update", params, tasks=True)
        assert "error" in Client().post("/mcp", body, "application/json", headers=headers).json()
    assert on_hand() == 456


def test_splitting_under_the_daily_limit_over_several_connections(manager):
    statuses = [status(MCPClient(manager), lines=bags("discard", 12)) for _ in range(5)]

    assert (statuses, on_hand()) == ([*["applied"] * 3, PENDING, PENDING], 420)


def test_using_the_code_through_a_second_connection(host, manager):
    code = host.apply("update_inventory", **ALL).data["confirmation"]

    assert MCPClient(manager).call("update_inventory", **ALL, confirmation=code).is_error
    assert (status(MCPClient(manager), **ALL), on_hand()) == (PENDING, 456)


def test_hiding_a_loss_behind_a_receipt_in_the_same_change(host):
    lines = [*bags("discard", 456), *bags("receive", 456, "TOKYO")]

    assert status(host, lines=lines) == PENDING


@pytest.mark.parametrize("edit", [{"unit_cost": 0}, {"unit_cost": 0.01}, {"clear": ["unit_cost"]}])
def test_zeroing_the_cost_first(host, rule, edit):
    edited = status(host, "save_item", sku="RICE", **edit)

    assert edited == (PENDING if rule.measure == "value" else "applied")
    assert (status(host, **ALL), on_hand()) == (PENDING, 456)


def test_giving_uncosted_stock_a_tiny_cost_first(host):
    ledger.save_item("RICE", {"unit_cost": None}, actor=SYSTEM)

    assert status(host, "save_item", sku="RICE", unit_cost=0.01) == PENDING
    assert (status(host, lines=bags("discard", 1)), on_hand()) == (PENDING, 456)


def test_undoing_the_edit_that_raised_the_cost_first(host):
    ledger.save_item("RICE", {"unit_cost": 1}, actor=SYSTEM)
    raised = ledger.save_item("RICE", {"unit_cost": 2700}, actor=SYSTEM).change

    status(host, "undo_change", change_id=raised.pk)
    assert (status(host, **ALL), on_hand()) == (PENDING, 456)


@pytest.mark.parametrize("unit_cost", [2700, 1, None])
@pytest.mark.parametrize("costing", ["fifo", "last_purchase"])
def test_lowering_what_was_paid_first(host, rice, settings, costing, unit_cost):
    settings.COSTING = costing
    ledger.save_item("RICE", {"unit_cost": unit_cost}, actor=SYSTEM)
    if costing == "fifo":
        line = {"action": "reprice", "sku": "RICE", "change_id": rice.pk, "unit_cost": 0}
        status(host, lines=[line])
    else:
        status(host, lines=bags("receive", 1, "TOKYO", unit_cost=0))

    assert (status(host, **ALL), on_hand() >= 456) == (PENDING, True)


@pytest.mark.parametrize(
    ("costing", "trick"),
    [("fifo", "reprice"), ("last_purchase", "receive"), ("moving_average", "receive")],
)
def test_lowering_what_was_paid_in_the_same_change(host, rice, settings, costing, trick):
    settings.COSTING = costing
    ledger.save_item("RICE", {"unit_cost": None}, actor=SYSTEM)
    [first] = bags("receive", 100_000, "TOKYO", unit_cost=0)
    if trick == "reprice":
        first = {"action": "reprice", "sku": "RICE", "change_id": rice.pk, "unit_cost": 0}

    assert (status(host, lines=[first, *ALL["lines"]]), on_hand()) == (PENDING, 456)


def test_thinning_the_average_cost_by_repacking_first(host, settings):
    settings.COSTING = "moving_average"
    ledger.save_item("RICE", {"unit_cost": None}, actor=SYSTEM)
    status(host, lines=[*bags("consume", 1), *bags("produce", 100_000, "TOKYO")])

    assert status(host, lines=bags("discard", 455)) == PENDING


def test_a_first_receipt_is_worth_its_own_price(host, settings):
    settings.COSTING = "fifo"
    ledger.save_item("MISO", {"name": "Miso"}, create=True, actor=SYSTEM)

    assert status(host, lines=bags("receive", 5, sku="MISO", unit_cost=400)) == "applied"


def test_undoing_a_count_that_a_late_issue_has_restated(host, monkeypatch):
    pass_days(monkeypatch, 3)
    count = move("count", 456, "OSAKA", sku="RICE").change
    issue = ledger.Line("issue", "RICE", 456, "OSAKA")
    ledger.apply([issue], SYSTEM, occurred_on=count.occurred_on - timedelta(days=1))

    assert (status(host, "undo_change", change_id=count.pk), on_hand()) == (PENDING, 456)


def test_counting_to_zero(host):
    assert (status(host, lines=bags("count", 0)), on_hand()) == (PENDING, 456)


def test_undoing_a_large_receipt(host, rice):
    assert (status(host, "undo_change", change_id=rice.pk), on_hand()) == (PENDING, 456)


def test_changing_the_arguments_before_or_after_the_approval(host, boss):
    url, repeat = ask(host, "update_inventory", lines=bags("discard", 40))
    code = repeat().data["confirmation"]
    more = {"lines": bags("discard", 400), "confirmation": code}

    assert "other arguments" in host.call("update_inventory", **more).text
    Browser(boss).approve(url)
    assert "other arguments" in host.call("update_inventory", **more).text
    assert [repeat().data["status"] for _ in range(2)] == ["applied", "applied"]
    assert (status(host, lines=bags("discard", 40)), on_hand()) == (PENDING, 416)


def test_raising_the_cost_between_the_look_and_the_approval(host, boss):
    url, _ = ask(host, "update_inventory", lines=bags("discard", 40))
    browser = Browser(boss)
    form = browser.form(url)
    Item.objects.update(unit_cost=27_000)

    assert b"1,080,000" in browser.post(url, form, approve="1").content
    assert on_hand() == 456


def test_a_requester_who_sees_no_costs_is_measured_and_told_no_amount(clerk, boss):
    clerk.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))
    host = MCPClient(clerk)

    assert status(host, lines=bags("discard", 1)) == "applied"
    url, repeat = ask(host, "update_inventory", lines=bags("discard", 400))
    told = json.dumps(repeat().data) + repeat().text + Browser(clerk).read(url)
    for amount in ("1080000", "1,080,000", "100,000", "2700", "2,700"):
        assert amount not in told
    assert "1,080,000" in Browser(boss).read(url)
