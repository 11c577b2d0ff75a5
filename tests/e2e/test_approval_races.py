"""Approval rules and approvals on two real processes, with races, kills and stdio."""

import os
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters

from tests.approving import hidden_fields
from tests.e2e.callers import insist, together
from tests.e2e.warehouse import DATABASES, NO_RATE_LIMIT, Warehouse, line
from tests.servers import ROOT, wait_for

pytestmark = pytest.mark.stress

# An item for each caller, so that only the lock for the user makes them take turns.
SPLIT = [f"SPLIT-{number}" for number in range(16)]
_SET_UP = """
    from django.contrib.auth.models import Group, User
    from django.test import Client
    from inventory.models import Item
    from mcp_endpoint.models import ApprovalRule

    Item.objects.update(unit_cost=100)
    ApprovalRule.objects.create(measure="loss", limit=3000, period="day", approver="other")
    for name in ("boss", "deputy"):
        user = User.objects.create_user(name)
        user.groups.add(Group.objects.get(name="Manager"))
        client = Client()
        client.force_login(user)
        print(client.session.session_key)
"""


@pytest.fixture(scope="module", params=DATABASES)
def warehouse(request, make_module_product):
    options = {"services": request.param == "postgresql", "env": NO_RATE_LIMIT}
    warehouse = Warehouse(make_module_product(settings="tests.e2e.stalling_settings", **options))
    warehouse.serve()
    warehouse.serve(asgi=True)
    warehouse.stock(1000, *SPLIT, "RACE", "KILL", "STDIO")
    warehouse.sessions = warehouse.product.python(_SET_UP).split()
    return warehouse


class Approver:
    """Has a request's page open, from one of the servers."""

    def __init__(self, session, server, url):
        self.url = server.url + urlsplit(url).path
        self.web = httpx2.Client(cookies={"sessionid": session}, timeout=60, trust_env=False)
        self.form = hidden_fields(self.web.get(self.url).text)

    def press(self, button):
        return self.web.post(self.url, data=self.form | {button: "1"}, follow_redirects=True)


def held(warehouse, sku, reference):
    """Returns the page of a discard that waits, and the confirming call."""
    caller = warehouse.caller()
    body = {"lines": [line("discard", sku, 100)], "reference": reference}
    body["confirmation"] = insist(caller.tool, "update_inventory", **body).data["confirmation"]

    def repeat():
        return insist(caller.tool, "update_inventory", **body)

    return repeat().data["approval_url"], repeat


def test_16_confirmations_at_once_share_one_daily_limit(warehouse):
    callers = warehouse.callers(16)
    bodies = [{"lines": [line("discard", sku, 10)]} for sku in SPLIT]
    for caller, body in zip(callers, bodies, strict=True):
        body["confirmation"] = insist(caller.tool, "update_inventory", **body).data["confirmation"]

    answers = together(callers, lambda n, each: insist(each.tool, "update_inventory", **bodies[n]))

    statuses = Counter(answer.data.get("status", "applied") for answer in answers)
    assert statuses == {"applied": 3, "pending_approval": 13}
    assert sum(warehouse.item(sku)["on_hand"] for sku in SPLIT) == 16_000 - 30
    assert warehouse.database_trouble() == []


def test_two_approvers_who_both_click_twice_apply_it_once(warehouse):
    url, repeat = held(warehouse, "RACE", "both-1")
    approvers = [
        Approver(s, server, url) for s in warehouse.sessions for server in warehouse.servers
    ]

    pages = together(approvers, lambda _, approver: approver.press("approve"))

    assert ["and applied" in page.text for page in pages] == [True] * 4
    warehouse.check_books("both-", {"both-1": repeat().data["change_id"]})


def test_an_approval_against_a_decline_ends_one_way_for_everyone(warehouse):
    applied = {}
    for turn in range(3):
        url, repeat = held(warehouse, "RACE", f"either-{turn}")
        approvers = [
            Approver(*each, url) for each in zip(warehouse.sessions, warehouse.servers, strict=True)
        ]

        pages = together(approvers, lambda n, each: each.press(["approve", "decline"][n]))

        outcome = repeat()
        assert ["and applied" in page.text for page in pages] == [outcome.kind == "ok"] * 2
        if outcome.kind == "ok":
            applied[f"either-{turn}"] = outcome.data["change_id"]
    warehouse.check_books("either-", applied)


@pytest.mark.parametrize("point", ["before the commit", "after the commit"])
def test_a_kill_during_approval_applies_it_wholly_or_not_at_all(warehouse, point):
    reference = f"{point.split()[0]}-kill"
    url, repeat = held(warehouse, "KILL", reference)
    first, second = (Approver(warehouse.sessions[0], server, url) for server in warehouse.servers)
    folder = Path(warehouse.product.env["INVENTORY_DATA_DIR"])
    (folder / "stalled").write_text("")
    (folder / "stall").write_text(point)

    with ThreadPoolExecutor(1) as pool, suppress(httpx2.TransportError):
        click = pool.submit(first.press, "approve")
        os.kill(int(wait_for((folder / "stalled").read_text, "the approval")), signal.SIGKILL)
        click.result()

    is_waiting = repeat().data.get("status") == "pending_approval"
    booked = warehouse.rows(f"SELECT id FROM inventory_change WHERE reference = '{reference}'")
    assert (is_waiting, len(booked)) == ((True, 0) if point == "before the commit" else (False, 1))
    assert "and applied" in second.press("approve").text
    warehouse.check_books(reference, {reference: repeat().data["change_id"]})
    wait_for(warehouse.servers[0].health, "the killed server to answer again")


def test_stdio_waits_like_any_host_and_hears_the_outcome(warehouse):
    command = [str(ROOT / "manage.py"), "mcp_stdio", "--user", "clerk"]
    server = StdioServerParameters(
        command=sys.executable, args=command, env=warehouse.product.env, cwd=ROOT
    )
    body = {"lines": [line("discard", "STDIO", 1000)]}

    async def converse():
        async with Client(server) as client:

            async def call():
                return (await client.call_tool("update_inventory", body)).structured_content

            body["confirmation"] = (await call())["confirmation"]
            url = (await call())["approval_url"]
            before = warehouse.item("STDIO")["on_hand"]
            Approver(warehouse.sessions[0], warehouse.servers[1], url).press("approve")
            return before, (await call())["status"], warehouse.item("STDIO")["on_hand"]

    assert anyio.run(converse) == (1000, "applied", 0)
