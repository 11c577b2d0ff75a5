"""Slow calls over MCP: waiting, progress and tasks."""

import json
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from rest_framework.response import Response

from mcp_endpoint.calls import rounds
from mcp_endpoint.calls.pruning import prune
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.jobs import JobFailed, Pending, RetryJob
from mcp_endpoint.models import AuditEntry, Job, Outcome, Task
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.protocol import slow, waiting
from mcp_endpoint.testing import MCPClient, MCPRefusal
from tests import task_wire
from tests.mcp_endpoint.jobs.reports import ReportView, build, runs, troubles

MAY = {"month": "May", "total": 42}


@pytest.fixture(autouse=True)
def _declared(endpoint, mailbox, monkeypatch):
    endpoint.tool("report", ReportView, description="A report.", scope="inventory:read")
    endpoint.resource(
        "report://{month}", ReportView, name="report", description="One.", scope="inventory:read"
    )
    monkeypatch.setattr(slow, "TASK_AFTER_SECONDS", 0.1)


@pytest.fixture
def worker(mailbox, monkeypatch):
    """Takes one message each time that a waiting call looks at its job."""
    poll = waiting._waiters.poll

    def work_then_poll(runner):
        if mailbox.messages:
            mailbox.deliver()
        poll(runner)

    monkeypatch.setattr(waiting._waiters, "poll", work_then_poll)


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner", is_staff=True)


@pytest.fixture
def send(owner):
    own_token = issue_token(owner)

    def post(method, params, token=own_token, **options):
        headers, body = task_wire.request(token, method, params, **{"tasks": True} | options)
        response = Client().post("/mcp", body, "application/json", headers=headers)
        if response.streaming:
            lines = b"".join(response).splitlines()
            return [json.loads(line[5:]) for line in lines if line.startswith(b"data:")]
        return response.json().get("result") or response.json()["error"]

    return post


def call(send, **options):
    return send("tools/call", {"name": "report", "arguments": {"month": "May"}}, **options)


def ids(task):
    return {"taskId": task["taskId"]}


def test_a_call_waits_for_its_job_and_is_audited_once(owner, worker):
    assert MCPClient(owner).call("report", month="May").data == MAY
    assert [entry.outcome for entry in AuditEntry.objects.all()] == ["ok"]


def test_a_resource_waits_even_for_a_client_that_takes_tasks(send, worker):
    troubles.extend([RetryJob("Busy."), RetryJob("Busy.")])

    read = send("resources/read", {"uri": "report://May"})

    assert "total: 42" in read["contents"][0]["text"]


def test_progress_rises_and_comes_before_the_result(send, worker, monkeypatch):
    monkeypatch.setattr(waiting, "PROGRESS_EVERY", 0)
    troubles.append(RetryJob("Busy."))

    *notes, answer = call(send, tasks=False, progress=True)

    steps = [note["params"]["progress"] for note in notes]
    assert len(steps) >= 2 and steps == sorted(set(steps))
    assert notes[0]["params"]["message"] == "Building the report"
    assert answer["result"]["structuredContent"] == MAY


@pytest.mark.parametrize("options", [{"MAX_WAIT_SECONDS": 0.05}, {"MAX_WAITERS": 0}])
def test_past_a_limit_the_caller_is_told_to_call_again_and_the_job_goes_on(
    owner, mailbox, endpoint_options, options
):
    endpoint_options(**options)
    client = MCPClient(owner)

    result = client.call("report", month="May")
    mailbox.deliver_all()

    assert result.is_error and "goes on in the background: call again" in result.text
    assert AuditEntry.objects.get().outcome == "pending"
    assert client.call("report", month="May").data == MAY
    assert runs == ["May"]


def test_the_calls_of_a_batch_share_one_wait(owner, endpoint_options, monkeypatch):
    endpoint_options(MAX_WAIT_SECONDS=0.2)
    limits = []

    async def wait_for(ctx, job, began, limit):
        limits.append(limit)
        return await waiting.wait_for(ctx, job, began, limit)

    monkeypatch.setattr(slow, "wait_for", wait_for)
    calls = [{"name": "report", "arguments": {"month": month}} for month in ("May", "June")]
    batch = [
        {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        for number, params in enumerate(calls)
    ]
    headers = {"Authorization": f"Bearer {issue_token(owner)}"}

    answers = Client().post("/mcp", batch, "application/json", headers=headers).json()

    assert [answer["result"]["isError"] for answer in answers] == [True, True]
    assert limits[1] <= 0
    assert Job.objects.count() == 2


def test_the_cap_counts_those_who_wait_now(endpoint_options):
    endpoint_options(MAX_WAITERS=1)

    def seat():
        return waiting._waiters.join(waiting._Waiter(Job()))

    with seat() as first, seat() as second:
        assert (first, second) == (True, False)
    with seat() as third:
        assert third


def test_a_busy_moment_does_not_end_the_wait(owner, worker, monkeypatch):
    poll = waiting._waiters.poll

    def be_busy_once(runner):
        monkeypatch.setattr(waiting._waiters, "poll", poll)
        raise CallError("Busy.", Outcome.LIMITED, status=503)

    monkeypatch.setattr(waiting._waiters, "poll", be_busy_once)

    assert MCPClient(owner).call("report", month="May").data == MAY


def test_a_failure_is_an_error_result_and_the_next_call_tries_anew(owner, worker):
    troubles.append(JobFailed("No such month.", status=404))
    client = MCPClient(owner)

    failed = client.call("report", month="May")

    assert (failed.is_error, failed.text) == (True, "No such month.")
    assert client.call("report", month="May").data == MAY


@pytest.mark.parametrize(("trouble", "total"), [(None, 42), (RetryJob("Busy."), 40)])
def test_the_fallback_is_served_only_if_the_job_is_in_trouble(send, worker, trouble, total):
    troubles.extend(filter(None, [trouble]))

    result = send("tools/call", {"name": "report", "arguments": {"month": "M", "estimate": True}})

    assert result["structuredContent"]["total"] == total


def test_a_view_that_never_uses_its_job_ends_with_an_error(owner, worker, monkeypatch):
    monkeypatch.setattr(type(build.using("May")), "result", lambda self: None)

    result = MCPClient(owner).call("report", month="May")

    assert result.is_error and len(runs) == rounds.MAX_ROUNDS


def test_a_function_may_be_slow_too_and_a_plain_202_is_passed_on(endpoint, owner, worker):
    def monthly(request, month: str) -> dict:
        return build.using(month).result() or Pending(build.using(month))

    def accepted(request) -> dict:
        return Response({"queued": True}, status=202)

    for function in (monthly, accepted):
        endpoint.tool(function.__name__, function, description="Slow.", scope="inventory:read")
    client = MCPClient(owner)

    assert client.call("monthly", month="May").data == MAY
    assert client.call("accepted").data == {"queued": True}


def test_work_that_needs_a_task_is_not_started_for_a_client_that_could_only_wait(
    endpoint, send, owner
):
    def yearly(request) -> dict:
        return Pending(build.using("2026"), needs_task=True)

    endpoint.tool("yearly", yearly, description="Very slow.", scope="inventory:read")

    refusal = send("tools/call", {"name": "yearly"}, tasks=False)

    assert refusal["code"] == -32021
    assert refusal["data"] == {"requiredCapabilities": {"extensions": {task_wire.TASKS: {}}}}
    assert "too long to wait" in AuditEntry.objects.get().message
    assert task_wire.TASKS in MCPClient(owner).call("yearly").text
    assert not Job.objects.exists()
    assert send("tools/call", {"name": "yearly"})["status"] == "working"


def test_the_extension_is_advertised_and_a_quick_answer_needs_no_task(send, endpoint_options):
    endpoint_options(JOB_RUNNER="inline")

    assert task_wire.TASKS in send("server/discover", {})["capabilities"]["extensions"]
    assert call(send)["structuredContent"] == MAY
    assert not Task.objects.exists()


def test_a_task_works_until_its_job_is_done_however_late_it_is_asked_for(send, mailbox):
    task = call(send)
    working = send("tasks/get", ids(task))
    mailbox.deliver()
    Job.objects.update(finished_at=timezone.now() - timedelta(minutes=30))

    done = send("tasks/get", ids(task))

    assert (task["resultType"], task["status"], task["ttlMs"]) == ("task", "working", 3_600_000)
    assert (working["resultType"], working["status"]) == ("complete", "working")
    assert (done["status"], done["result"]["structuredContent"]) == ("completed", MAY)
    assert send("tasks/get", ids(task)) == done


def test_a_failed_job_completes_its_task_with_an_error_result(send, mailbox):
    troubles.append(JobFailed("No such month."))
    task = call(send)
    mailbox.deliver()

    done = send("tasks/get", ids(task))

    assert (done["status"], done["result"]["isError"]) == ("completed", True)


def test_a_crashed_job_fails_its_task(send, mailbox):
    troubles.append(ValueError("private detail"))
    task = call(send)
    mailbox.deliver()

    done = send("tasks/get", ids(task))

    assert (done["status"], done["error"]["code"]) == ("failed", -32603)
    assert "result" not in done and "private detail" not in str(done)


def test_cancelling_ends_one_task_and_leaves_the_job_to_the_others(send, mailbox):
    cancelled, other = call(send), call(send)

    assert send("tasks/cancel", ids(cancelled)).keys() <= {"resultType", "_meta"}
    mailbox.deliver_all()

    assert send("tasks/get", ids(cancelled))["status"] == "cancelled"
    assert send("tasks/get", ids(other))["status"] == "completed"
    send("tasks/cancel", ids(other))
    assert send("tasks/get", ids(other))["status"] == "completed"
    assert runs == ["May"]


def test_input_that_was_not_asked_for_is_acknowledged_and_ignored(send):
    task = call(send)

    answer = send("tasks/update", ids(task) | {"inputResponses": {"name": {"ignored": True}}})

    assert answer["resultType"] == "complete"
    assert send("tasks/get", ids(task))["status"] == "working"


@pytest.mark.parametrize("method", ["tasks/get", "tasks/update", "tasks/cancel"])
def test_a_task_is_only_for_its_own_user_and_client_with_the_extension(send, owner, method):
    task = call(send)
    unknown = send(method, {"taskId": "0" * 32})

    assert unknown["code"] == -32602
    for user in (owner, User.objects.create_superuser("other")):
        assert send(method, ids(task), token=issue_token(user)) == unknown
    assert send(method, ids(task), tasks=False)["code"] == -32021
    with pytest.raises(MCPRefusal) as refusal:
        MCPClient(owner).request(method, ids(task))
    assert refusal.value.code == -32601
    assert Task.objects.get().status == "working"


@pytest.mark.parametrize("lost", ["permission", "scope"])
def test_a_stored_result_is_refused_once_the_right_to_it_is_lost(send, mailbox, owner, lost):
    task = call(send)
    mailbox.deliver()
    assert "result" in send("tasks/get", ids(task))

    if lost == "permission":
        User.objects.update(is_staff=False)
    else:
        owner.oauth2_provider_accesstoken.update(scope="esa:read")

    assert lost in send("tasks/get", ids(task))["message"]


def test_a_task_expires_and_is_then_pruned(send):
    task = call(send)
    Task.objects.update(created_at=timezone.now() - timedelta(minutes=61))

    assert send("tasks/get", ids(task))["code"] == -32602
    prune()
    assert not Task.objects.exists()
