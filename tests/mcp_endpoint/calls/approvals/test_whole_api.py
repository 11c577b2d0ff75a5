"""Rules over operations that `endpoint.api` found."""

import pytest

from mcp_endpoint.models import ApprovalRule, AuditEntry
from tests.approving import Browser, ask
from tests.mcp_endpoint.conftest import READ, WRITE
from tests.mcp_endpoint.notes import Note
from tests.sdk_client import SDKClient

MILK = {"title": "Milk"}


@pytest.fixture
def create(endpoint, db):
    """The name of the operation that adds a note. It is pinned, so it is a tool too."""
    name = "create_note"
    endpoint.api("/api/notes/", listed="search", pin=[name], read_scope=READ, write_scope=WRITE)
    return name


@pytest.mark.parametrize("named", ["", "write_api", "the operation"])
def test_a_rule_holds_it_through_write_api_and_under_its_own_name(create, owner, named):
    ApprovalRule.objects.create(tool=create if named == "the operation" else named)
    host = SDKClient(owner)

    url, repeat = ask(host, "write_api", operation=create, arguments=MILK)
    assert host.apply(create, **MILK).data["status"] == "pending_approval"
    assert "Title Milk" in Browser(owner).read(url) and not Note.objects.exists()

    Browser(owner).approve(url)
    assert (repeat().data["status"], Note.objects.count()) == ("applied", 1)
    assert AuditEntry.objects.get(outcome="applied").name == create


def test_a_daily_limit_counts_both_ways_of_calling(create, host):
    ApprovalRule.objects.create(tool="write_api", measure="writes", limit=1, period="day")

    assert host.apply(create, **MILK).data["status"] == "applied"
    ask(host, "write_api", operation=create, arguments=MILK)
