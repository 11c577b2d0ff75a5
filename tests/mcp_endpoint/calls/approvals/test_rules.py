"""Which writes wait, and what the host is told."""

from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import Group, User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.utils import timezone
from mcp_types import ElicitResult

from mcp_endpoint.calls.approvals import requests
from mcp_endpoint.calls.pruning import prune
from mcp_endpoint.models import ApprovalRequest, ApprovalRule, AuditEntry, MeasuredWrite
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, ask, words
from tests.mcp_endpoint.conftest import WRITE
from tests.mcp_endpoint.notes import Note, NoteViewSet
from tests.sdk_client import SDKClient

pytestmark = pytest.mark.usefixtures("measured")
rule = ApprovalRule.objects.create


def status(host, stars=1, title="Milk"):
    return host.apply("rate_note", title=title, stars=stars).data["status"]


def test_without_a_rule_nothing_speaks_of_approval(host):
    preview = host.call("rate_note", title="Unknown")

    assert set(preview.data) == {"status", "confirmation", "result"}
    assert status(host, title="Unknown") == "applied"


@pytest.mark.parametrize("tool", ["create_note", "rate_note"])
def test_a_write_waits_is_approved_and_is_reported_as_applied(owner, tool):
    rule()
    host = SDKClient(owner)
    preview = host.call(tool, title="Milk")
    assert preview.data["needs_approval"] is True
    assert preview.data["approval_reason"] in preview.text

    url, repeat = ask(host, tool, title="Milk")
    assert url.startswith("http://localhost/assistant/approvals/") and url in repeat().text
    assert (repeat().data["status"], Note.objects.count()) == ("pending_approval", 0)
    assert "id" not in repeat().data["result"]
    assert "Approved by owner and applied" in Browser(owner).approve(url)

    outcome = repeat().data
    assert (outcome["status"], outcome["approved_by"]) == ("applied", "owner")
    assert (outcome["result"]["id"], owner) == (Note.objects.get().pk, Note.objects.get().user)
    applied = AuditEntry.objects.get(outcome="applied")
    assert (applied.username, applied.client_name) == ("owner", "Personal token")
    assert (applied.message, "Milk" in applied.change) == ("Approved by owner.", True)
    assert AuditEntry.objects.filter(outcome="held").count() == 4


def test_a_view_that_cannot_be_rolled_back_does_not_run_until_it_is_approved(endpoint, host, owner):
    sent = []
    endpoint.tool("mail", lambda to: sent.append(to), method="POST", scope=WRITE, description="M.")
    rule(measure="writes", limit=0)

    url, _ = ask(host, "mail", to="a@example.com")
    Browser(owner).get(url)
    assert sent == []
    Browser(owner).approve(url)
    assert sent == ["a@example.com"]


def test_a_limit_is_passed_only_by_more_than_it_or_by_an_unknown_amount(host):
    rule(measure="stars", limit=3)

    assert [status(host, 3), status(host, 4)] == ["applied", "pending_approval"]
    assert status(host, 0, "Unknown") == "pending_approval"
    assert "Stars: over the limit of 3" in host.call("rate_note", title="A", stars=4).text
    assert host.apply("create_note", title="No measure", stars=5).data["status"] == "applied"


def test_a_rule_binds_only_its_tool_and_its_group(host, owner):
    rule(tool="create_note")
    group = rule(group=Group.objects.create(name="Temps")).group
    assert status(host) == "applied"
    owner.groups.add(group)
    assert status(host) == "pending_approval"


def test_a_rule_added_after_the_preview_still_holds_the_write(host):
    code = host.call("rate_note", title="Milk").data["confirmation"]
    rule()

    held = host.call("rate_note", title="Milk", confirmation=code)
    assert (held.data["status"], Note.objects.count()) == ("pending_approval", 0)


def test_a_daily_limit_adds_up_one_users_connections_for_24_hours(host, owner, boss):
    assert status(host, 2) == "applied"
    rule(measure="stars", limit=5, period="day")

    assert [status(MCPClient(owner), 2) for _ in range(2)] == ["applied", "pending_approval"]
    assert [status(host, 1), status(MCPClient(boss), 5)] == ["applied", "applied"]
    MeasuredWrite.objects.update(at=timezone.now() - timedelta(hours=24, seconds=1))
    assert status(host, 5) == "applied"


def test_an_approved_write_leaves_the_days_sum_alone(host, owner):
    rule(measure="stars", limit=3, period="day")
    Browser(owner).approve(ask(host, "rate_note", title="Big", stars=5)[0])

    assert status(host, 3) == "applied"


@pytest.mark.parametrize(
    ("tool", "measure", "limit"), [("rate_note", "stars", 5), ("create_note", "writes", 1)]
)
def test_approving_ones_own_writes_does_not_get_past_a_daily_rule_for_others(
    host, owner, tool, measure, limit
):
    rule()
    rule(measure=measure, limit=limit, period="day", approver="other")
    (first, _), (second, repeat) = (ask(host, tool, title=title, stars=4) for title in "AB")

    assert "and applied" in Browser(owner).approve(first)
    assert "a rule asks for somebody else" in Browser(owner).approve(second)
    assert (Note.objects.count(), "Somebody else" in repeat().text) == (1, True)


def test_a_broken_measure_is_unknown_and_stops_no_write_that_has_no_rule(endpoint, host):
    options = {"action": "create", "scope": WRITE, "description": "Add."}
    endpoint.tool("broken", NoteViewSet, preview="rollback", measures=lambda r: r["x"], **options)
    assert host.apply("broken", title="A").data["status"] == "applied"
    rule(measure="stars", limit=100)
    assert host.apply("broken", title="B").data["status"] == "pending_approval"

    with pytest.raises(ImproperlyConfigured, match="measures need"):
        endpoint.tool("blind", NoteViewSet, measures=dict, **options)


def test_a_connection_that_approves_each_change_needs_no_rule(owner):
    token = issue_token(owner, approve_each=True)
    host = MCPClient(owner, headers={"Authorization": f"Bearer {token}"})

    url, repeat = ask(host, "create_note", title="Milk")
    assert "only after each one is approved" in Browser(owner).read(url)
    Browser(owner).approve(url)
    assert repeat().data["status"] == "applied"


def test_a_host_that_can_open_links_is_asked_to_and_its_answer_decides_nothing(owner):
    rule()
    asked = []

    async def agree(context, params):
        asked.append(params)
        return ElicitResult(action="accept", content={"confirm": True})

    host = SDKClient(owner, elicitation_callback=agree)
    pending = host.call("create_note", title="Milk").data

    assert [each.mode for each in asked] == ["form", "url"]
    assert "needs approval" in asked[0].message and asked[1].url == pending["approval_url"]
    assert (pending["status"], Note.objects.count()) == ("pending_approval", 0)
    Browser(owner).approve(pending["approval_url"])
    outcome = host.call("create_note", title="Milk", confirmation=pending["confirmation"])
    assert (outcome.data["status"], len(asked)) == ("applied", 2)


def test_one_user_cannot_flood_the_inbox(host, monkeypatch):
    monkeypatch.setattr(requests, "MAX_WAITING_PER_USER", 2)
    rule()
    answers = [host.apply("create_note", title="Milk") for _ in range(3)]

    assert [each.is_error for each in answers] == [False, False, True]
    assert "waiting for approval already" in answers[2].text


def test_a_pause_stops_previews_and_confirmations_but_not_reads_or_replays(host):
    done, open_code = (host.call("create_note", title=t).data["confirmation"] for t in "AB")
    host.call("create_note", title="A", confirmation=done)
    said = StringIO()

    call_command("mcp_pause", stdout=said)
    assert "has paused all changes" in host.call("rate_note", title="B").text
    assert "has paused" in host.call("create_note", title="B", confirmation=open_code).text
    assert host.call("create_note", title="A", confirmation=done).data["replayed"] is True
    assert host.call("list_notes").data["count"] == 1

    call_command("mcp_pause", "--resume", stdout=said)
    assert not host.call("create_note", title="B", confirmation=open_code).is_error
    assert [line.split(":")[0] for line in said.getvalue().splitlines()] == ["Paused", "Resumed"]


def test_pruning_keeps_what_waits_and_what_counts_today(host):
    status(host)
    rule()
    ask(host, "create_note", title="Milk")
    assert prune() == 0

    ApprovalRequest.objects.update(expires_at=timezone.now() - timedelta(days=9))
    MeasuredWrite.objects.update(at=timezone.now() - timedelta(days=2))
    assert prune() == 2


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"measure": "stars"}, "Give a limit"),
        ({"limit": "5"}, "Choose what the limit measures"),
        ({"measure": "strs", "limit": "5"}, "not one of the available choices"),
        ({"tool": "list_notes"}, "not one of the available choices"),
        ({"tool": "create_note", "measure": "stars", "limit": "5"}, "does not report"),
        ({"tool": "rate_note", "measure": "stars", "limit": "5"}, "Stars > 5 (In 24 hours)"),
    ],
)
def test_the_admin_refuses_a_rule_that_could_never_match(db, fields, problem):
    admin, url = Browser(User.objects.create_superuser("root")), "/admin/mcp_endpoint/approvalrule/"
    form = admin.form(f"{url}add/") | {"period": "day", "approver": "other"}

    assert problem in words(admin.post(f"{url}add/", form, **fields))
