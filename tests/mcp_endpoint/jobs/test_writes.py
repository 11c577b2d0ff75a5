"""A write view that returns `Pending`."""

import pytest

from mcp_endpoint.jobs import Pending
from mcp_endpoint.models import ApprovalRule, Job
from tests.approving import Browser, ask
from tests.mcp_endpoint.conftest import WRITE
from tests.mcp_endpoint.jobs.reports import build, runs


@pytest.fixture(autouse=True, params=["arguments", "rollback"])
def _rebuild(request, endpoint, mailbox):
    def rebuild(month):
        """Build a month's report again."""
        return Pending(build.using(month))

    endpoint.tool("rebuild", rebuild, method="POST", scope=WRITE, preview=request.param)


def test_the_job_is_queued_once_by_the_confirmation_and_not_by_the_preview(host, mailbox):
    code = host.call("rebuild", month="May").data["confirmation"]
    assert not Job.objects.exists() and not mailbox.messages

    for _repeat in range(2):
        applied = host.call("rebuild", month="May", confirmation=code)
        mailbox.deliver_all()
        assert "Building the report: this goes on in the background" in applied.text
    assert runs == ["May"]


def test_the_job_of_a_held_write_is_queued_by_its_approval(host, owner, mailbox):
    ApprovalRule.objects.create()
    url, _ = ask(host, "rebuild", month="May")
    Browser(owner).get(url)
    assert not Job.objects.exists() and not mailbox.messages

    Browser(owner).approve(url)
    mailbox.deliver_all()
    assert runs == ["May"]
