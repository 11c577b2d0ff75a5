"""A stream of progress is read after the view and the project's middleware have returned."""

import json
from queue import Queue

import pytest
from django.utils import timezone, translation

from mcp_endpoint.audit import entries
from mcp_endpoint.jobs import Pending
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.protocol import waiting
from mcp_endpoint.transports.http.view import mcp_view
from tests.mcp_endpoint.conftest import READ, rpc
from tests.mcp_endpoint.jobs.reports import build

CALL = rpc("tools/call", name="locale", _meta={"progressToken": 1})
STREAM = "application/json, text/event-stream"


def locale():
    work = build.using("May")
    if not work.result():
        return Pending(work)
    return f"{timezone.get_current_timezone_name()} {translation.get_language()}"


def in_tokyo(get_response):
    def middleware(request):
        with timezone.override("Asia/Tokyo"), translation.override("ja"):
            return get_response(request)

    return middleware


@pytest.fixture(autouse=True)
def _declared(endpoint, mailbox):
    endpoint.tool("locale", locale, scope=READ, description="Slow to say where it is.")


def last_text(response):
    event = b"".join(response).rpartition(b"data: ")[2]
    return json.loads(event)["result"]["content"][0]["text"]


def test_gzip_does_not_hold_progress_back(post, mailbox, settings):
    settings.MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware", *settings.MIDDLEWARE]
    response = post(CALL, Accept=STREAM, Accept_Encoding="gzip")
    first = next(iter(response))
    mailbox.deliver_all()
    assert last_text(response)
    assert b"notifications/progress" in first


def test_the_view_is_asked_again_in_the_requests_time_zone_and_language(post, mailbox, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.in_tokyo"]
    response = post(CALL, Accept=STREAM)
    mailbox.deliver_all()
    assert last_text(response) == "Asia/Tokyo ja"


def test_a_response_that_is_dropped_unread_ends_its_call(rf, owner, monkeypatch):
    recorded = Queue()
    monkeypatch.setattr(entries, "record", recorded.put)
    headers = {"Authorization": f"Bearer {issue_token(owner)}", "Accept": STREAM}
    response = mcp_view(rf.post("/mcp", CALL, "application/json", headers=headers))
    assert len(waiting._waiters._waiting) == 1
    del response
    assert recorded.get(timeout=30).target == "locale"
    assert not waiting._waiters._waiting
