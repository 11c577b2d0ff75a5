import json
from datetime import timedelta

import pytest
from django.utils import timezone

from inventory import ledger
from inventory.events import tasks
from inventory.events.notices import chat
from inventory.events.notices.text import plain
from inventory.models.events import Notice, NoticeChoice
from mcp_endpoint.models import ApprovalRequest, ApprovalRule
from mcp_endpoint.testing import MCPClient
from tests.inventory.api.conftest import line
from tests.inventory.events.conftest import Follower, with_address
from tests.inventory.stockroom import add_sites, day, hold, limit_to, move


def through_an_assistant(user, *lines):
    host = MCPClient(user)
    code = host.call("update_inventory", lines=lines, reason="Urgent").data["confirmation"]
    return host.call("update_inventory", lines=lines, reason="Urgent", confirmation=code)


@pytest.fixture
def ask(clerk, manager, viewer):
    ApprovalRule.objects.create(approver="other")
    ledger.save_item("BOLT", {"unit_cost": 1234})
    for user in (clerk, manager, viewer):
        with_address(user)

    def ask(location="A-3"):
        through_an_assistant(clerk, line("receive", 5, location))
        return ApprovalRequest.objects.latest("created_at")

    return ask


def test_an_approver_is_mailed_once(ask, relay, mailbox):
    asked = ask()
    relay()
    relay()
    [mail] = mailbox
    assert mail.recipients == ["manager@example.com"]
    assert mail["Subject"] == "Waiting for approval: Stock change: receive"
    assert f"http://localhost{asked.get_absolute_url()}\n" in mail.get_content()
    assert "6,170" in mail.get_content()
    assert "Urgent" not in mail.get_content()


def test_sites_and_view_cost_bind_the_request(ask, relay, mailbox, manager):
    add_sites()
    limit_to(manager, "OSAKA")
    manager.groups.get().permissions.filter(codename="view_cost").get().group_set.clear()
    ask("T-1"), ask("O-1")
    relay()
    [mail] = mailbox
    assert "6,170" not in mail.get_content()


def test_approvals_are_in_the_feed_of_those_involved(ask, clerk, manager, viewer, client):
    readers = [Follower(user) for user in (clerk, manager, viewer)]
    asked = ask()
    client.force_login(manager)
    client.post(asked.get_absolute_url(), {"decline": "1"})
    told = [reader() for reader in readers]
    assert told[0] == told[1]
    assert told[0]["approval.requested"]["approval_id"] == asked.pk
    assert told[0]["approval.decided"]["state"] == "declined"
    assert (len(told[0]), told[2]) == (2, {})


def test_each_person_chooses_the_channel_and_the_language(ask, relay, mailbox, receiver, manager):
    choices = {"by_mail": False, "chat_url": receiver.url, "language": "ja"}
    NoticeChoice.objects.create(user=manager, **choices)
    ask()
    relay()
    NoticeChoice.objects.update(approvals=False)
    ask("SHOP")
    relay()
    [(body, _headers)] = receiver.requests
    assert json.loads(body)["text"].startswith("承認待ち")
    assert mailbox == []


def test_with_nothing_set_up_nothing_is_sent(ask, relay, clock, mailoutbox):
    ask()
    tasks.write_digests()
    relay()
    assert (Notice.objects.count(), mailoutbox) == (0, [])


def test_mail_that_is_refused_is_tried_again(ask, relay, mailbox, clock):
    mailbox.answer = "451 Later"
    ask()
    relay()
    assert Notice.objects.get().outcome == "mail_refused"
    mailbox.answer = "250 OK"
    clock.shift(2)
    relay()
    assert len(mailbox) == 1


def test_the_digest_comes_once_each_morning_with_the_readers_sites(
    relay, mailbox, clock, manager, clerk, viewer
):
    add_sites()
    for user in (clerk, manager, viewer):
        with_address(user)
    limit_to(clerk, "OSAKA")
    NoticeChoice.objects.create(user=clerk, digest=True, language="en")
    tasks.write_digests()
    assert not Notice.objects.exists()

    ledger.save_item("BOLT", {"reorder_point": 50})
    move("receive", 2, "O-1")
    move("receive", 7, "T-1", sku="MILK", lot="L7", expires_on=day(5))
    hold("expect", 3, reference="PO-9", due_on=day(0), location="TOKYO")
    through_an_assistant(manager, line("receive", 30, "T-1"))
    clock.move_to(timezone.now().replace(hour=6) + timedelta(days=1), tick=False)
    for sent in (0, 2, 2):
        tasks.write_digests()
        relay()
        assert len(mailbox) == sent
        clock.shift(3600)

    text = {mail.recipients[0]: mail.get_content() for mail in mailbox}
    everything, osaka = text["manager@example.com"], text["clerk@example.com"]
    assert "• BOLT Hex bolt M6: 32 pcs available" in everything
    assert "• BOLT Hex bolt M6: 2 pcs available" in osaka
    for elsewhere in ("7 pcs of lot L7", "PO-9", "• manager, through"):
        assert elsewhere in everything
        assert elsewhere not in osaka


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ("<!channel> @here <@U1>", "＜!channel＞ ＠here ＜＠U1＞"),
        ("[pay](https://evil.example/x)", "［pay］(https[:]//evil[.]example/x)"),
        ("www.evil.com 10.1.2.3/x", "www[.]evil[.]com 10[.]1.2.3/x"),
        ("evil\u200b.\u202ecom evil。com tel:0120", "evil[.]com evil[。]com tel[:]0120"),
        ("A\r\nBcc: x@y\u2028z", "A Bcc: x＠y z"),
        ("六角ボルト M6×1.5。ステンレス A_1", "六角ボルト M6×1.5。ステンレス A_1"),
        ("x" * 300, "x" * 59 + "…"),
    ],
)
def test_stored_text_cannot_ping_link_or_break_a_line(stored, sent):
    assert plain(stored) == sent


def test_each_chat_service_gets_its_own_form():
    assert chat.message("https://hooks.slack.com/services/x", "a") == {"text": "a"}
    discord = chat.message("https://discord.com/api/webhooks/1/x", "line\n" * 999)
    assert (len(discord["content"]) <= 2000, discord["allowed_mentions"]) == (True, {"parse": []})
    [card] = chat.message("https://x.logic.azure.com/workflows/1", "a\n\nb")["attachments"]
    assert [block["text"] for block in card["content"]["body"]] == ["a", "b"]
