"""The direct way to the SDK's runner answers as the SDK's own transport does, errors included."""

import json
import re
from itertools import product
from typing import Annotated

import pytest
from pydantic import Field

from mcp_endpoint.jobs import Pending
from mcp_endpoint.models import AuditEntry, Job
from mcp_endpoint.protocol import waiting
from mcp_endpoint.protocol.loop import outside_loop
from mcp_endpoint.transports.http import messages
from mcp_endpoint.transports.http.direct import direct_exchange
from tests.mcp_endpoint.conftest import READ, rpc
from tests.mcp_endpoint.jobs.conftest import mailbox  # noqa: F401
from tests.mcp_endpoint.jobs.reports import build
from tests.mcp_endpoint.notes import write_note

MODERN, BOTH = "2026-07-28", "application/json, text/event-stream"
REVISIONS = [None, "2025-03-26", "2025-11-25", MODERN]
VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
CLIENT = {"name": "host", "version": "1"}


def tool(name, id=1, **params):
    return rpc("tools/call", id, name=name, **params)


WELL_FORMED = [
    tool("list_notes"),
    tool("list_notes", "an id", arguments={"min_stars": 9}),
    tool("list_notes", 10**30, arguments={"min_stars": float("nan")}),
    tool("list_notes", arguments={"typo": None}),
    tool("list_notes", arguments="not an object"),
    tool("list_notes", _meta={"progressToken": 1}),
    tool("list_notes", _meta={"progressToken": True}),
    tool("list_notes", _meta={"io.modelcontextprotocol/clientInfo": 5}),
    tool("list_notes", _meta={CAPABILITIES: []}),
    tool("get_note", arguments={"id": 0}),
    tool("create_note", arguments={"title": "牛乳"}),
    tool("create_note", arguments={"title": "Milk"}, _meta={CAPABILITIES: {"elicitation": {}}}),
    tool("create_note", requestState="forged"),
    tool("odd_values"),
    tool("crash"),
    tool("too_slow_to_wait_for"),
    tool("nothing"),
    rpc("tools/call"),
    rpc("tools/list"),
    rpc("tools/list", cursor="page-2"),
    rpc("resources/list"),
    rpc("resources/templates/list"),
    rpc("resources/read", uri="notes://odd"),
    rpc("resources/read", uri="notes://none"),
    rpc("prompts/list"),
    rpc("prompts/get", name="greet", arguments={"who": "Ada"}),
    rpc("prompts/get", name="greet"),
    rpc("completion/complete", ref={"type": "ref/prompt", "name": "greet"}, argument=CLIENT),
    rpc("initialize", 0, protocolVersion="2025-06-18", capabilities={}, clientInfo=CLIENT),
    rpc("initialize"),
    rpc("server/discover"),
    rpc("ping"),
    rpc("tasks/get", taskId="none"),
    rpc("no/such/method"),
]
# What changes from one call to the next: error references, confirmation codes and seconds waited.
_RANDOM = re.compile(r'(?<=reference )\w+|(?<="progress": )[\d.e-]+')


def odd_values() -> dict:
    return {
        "none": None,
        "nested": [{"none": None}],
        "text": "軍手 \u2028 😀",
        "big": 10**25,
        "x": 1e-7,
    }


def crash() -> dict:
    raise RuntimeError("A secret.")


def too_slow_to_wait_for():
    return Pending(build.using("June"), needs_task=True)


def slow():
    return build.using("May").result() or Pending(build.using("May"))


def by_region(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


@pytest.fixture(autouse=True)
def _declared(notes, endpoint, owner):
    write_note(owner, "Buy 軍手")
    for function in (odd_values, crash, too_slow_to_wait_for, slow, by_region):
        endpoint.tool(function.__name__, function, scope=READ, description="For the test.")
    endpoint.resource("notes://odd", odd_values, name="odd", scope=READ)

    @endpoint.prompt("greet", scope=READ, description="Say hello.")
    def greet(who: str) -> str:
        return f"Hello, {who}."


def in_revision(revision, message):
    """The message and the headers that a host of this revision sends."""
    if revision != MODERN:
        return message, {"MCP_Protocol_Version": revision} if revision else {}
    params = message["params"]
    meta = {VERSION: MODERN, CAPABILITIES: {}, **params.get("_meta", {})}
    headers = {"MCP_Protocol_Version": MODERN, "Mcp_Method": message["method"]}
    if name := params.get("name") or params.get("uri") or params.get("taskId"):
        headers["Mcp_Name"] = name
    return {**message, "params": {**params, "_meta": meta}}, headers


def messages_in(response):
    body = b"".join(response).decode()
    is_stream = response.get("Content-Type", "").startswith("text/event-stream")
    found = re.findall(r"^data: (.*)\r$", body, re.MULTILINE) if is_stream else [body or "null"]
    text = json.dumps([json.loads(each) for each in found], sort_keys=True)
    for code in re.findall(r'"(?:confirmation|requestState)": "([^"]+)"', text):
        text = text.replace(code, "")
    return _RANDOM.sub("", text)


@pytest.fixture
def both_ways(post, monkeypatch):
    """Asserts that the answers and audit rows are alike. Returns whether the direct way took it."""

    def send(way, message, headers):
        monkeypatch.setattr(messages, "direct_exchange", way)
        AuditEntry.objects.all().delete()
        response = post(message, **{"Accept": BOTH, **headers})
        answers = messages_in(response)
        audited = list(AuditEntry.objects.values_list("name", "arguments", "outcome", "host_name"))
        return response.status_code, answers, audited

    def compare(message, headers, between=lambda: None):
        taken = []

        def direct(*args, **kwargs):
            taken.append(direct_exchange(*args, **kwargs))
            return taken[-1]

        expected = send(lambda *args, **kwargs: None, message, headers)
        between()
        assert send(direct, message, headers) == expected, (message, headers)
        return any(taken), expected[1]

    return compare


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_well_formed_request_goes_direct_and_gets_the_same_answer(both_ways, revision):
    for message in WELL_FORMED:
        went_direct, _ = both_ways(*in_revision(revision, message))
        assert went_direct, message


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
def test_a_faulty_request_gets_the_transports_refusal(both_ways, revision):
    good, headers = in_revision(revision, tool("list_notes", _meta={"progressToken": 1}))
    for key, value in product(good, [None, True, 1.0, "1.0", [], {}]):
        both_ways({**good, key: value}, headers)
    for key in good:
        both_ways({name: value for name, value in good.items() if name != key}, headers)
    for name, value in product([*headers, "Accept"], ["", "other", "text/event-stream", "*/*"]):
        both_ways(good, {**headers, name: value})
    both_ways(good, {**headers, "Accept": "application/json-seq, text/event-stream"})
    both_ways({**good, "result": {}}, headers)
    both_ways(json.dumps(good).encode("utf-8-sig"), headers)


@pytest.mark.parametrize("region", ["east", "west"])
def test_arguments_that_are_repeated_in_headers_are_still_compared(both_ways, region):
    message, headers = in_revision(MODERN, tool("by_region", arguments={"region": "east"}))
    _, answer = both_ways(message, {**headers, "Mcp_Param_Region": region})
    assert ("does not match" in answer) == (region == "west")


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
@pytest.mark.parametrize("meta", [{}, {"progressToken": "mine"}])
def test_a_call_that_waits_reports_the_same_progress(
    both_ways,
    mailbox,  # noqa: F811
    monkeypatch,
    revision,
    meta,
):
    async def finish_job(seconds):
        await outside_loop(mailbox.deliver_all)

    monkeypatch.setattr(waiting, "sleep", finish_job)
    monkeypatch.setattr(waiting, "PROGRESS_EVERY", 60)
    message, headers = in_revision(revision, tool("slow", _meta=meta))
    went_direct, answers = both_ways(message, headers, between=Job.objects.all().delete)
    assert went_direct
    assert '"total": 42' in answers
    assert answers.count("notifications/progress") == len(meta)
