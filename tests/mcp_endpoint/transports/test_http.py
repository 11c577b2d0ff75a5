import pytest
from django.contrib.auth.models import User
from django.test import Client

from mcp_endpoint.models import AuditEntry
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.transports.http import bridge, messages
from tests.mcp_endpoint.conftest import READ, rpc

LIST_NOTES = rpc("tools/call", name="list_notes")
BOTH = "application/json, text/event-stream"

pytestmark = pytest.mark.usefixtures("notes")


def modern(message):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = message["params"]
    headers = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": message["method"]}
    if name := params.get("name") or params.get("uri"):
        headers["Mcp_Name"] = name
    return {**message, "params": {**params, "_meta": meta}}, headers


def test_without_a_token_the_answer_is_a_challenge(client, db):
    response = client.post("/mcp", LIST_NOTES, "application/json")
    assert response.status_code == 401
    assert "resource_metadata=" in response["WWW-Authenticate"]


def test_a_session_cookie_is_not_a_credential(client, owner):
    client.force_login(owner, "mcp_endpoint.oauth.backends.OneQueryModelBackend")
    assert client.post("/mcp", LIST_NOTES, "application/json").status_code == 401


def test_deactivating_a_user_counts_on_the_next_call(post):
    assert post(LIST_NOTES).status_code == 200
    User.objects.update(is_active=False)
    assert post(LIST_NOTES).status_code == 401


def test_a_missing_scope_is_a_challenge_and_is_audited(post, owner):
    token = issue_token(owner, scopes=[READ])
    response = post(rpc("tools/call", name="create_note"), Authorization=f"Bearer {token}")
    assert response.status_code == 403
    assert 'error="insufficient_scope"' in response["WWW-Authenticate"]
    assert "inventory:write" in response["WWW-Authenticate"]
    assert AuditEntry.objects.get().outcome == "refused"


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_only_post_is_allowed(client, method):
    response = client.generic(method, "/mcp", headers={"Accept": "text/event-stream"})
    assert (response.status_code, response["Allow"]) == (405, "POST")


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_post_is_never_redirected_and_needs_no_csrf_token(owner, path):
    response = Client(enforce_csrf_checks=True).post(
        path,
        LIST_NOTES,
        "application/json",
        headers={"Authorization": f"Bearer {issue_token(owner)}"},
    )
    assert response.status_code == 200


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://localhost", 200),
        ("https://friend.example", 200),
        ("https://stranger.example", 403),
        ("http://localhost:1234", 403),
        ("null", 403),
    ],
)
def test_a_foreign_origin_is_refused(post, endpoint_options, origin, status):
    endpoint_options(ALLOWED_ORIGINS=["https://friend.example"])
    assert post(LIST_NOTES, Origin=origin).status_code == status


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18", "2025-11-25"])
def test_each_handshake_revision_works_without_a_session(post, endpoint, revision):
    endpoint.instructions("Keep notes short.")
    # As Cursor has sent it.
    capabilities = {"tools": True, "prompts": False, "logging": False}
    client = {"name": "cursor-vscode", "version": "1.0.0"}
    response = post(
        rpc("initialize", 0, protocolVersion=revision, capabilities=capabilities, clientInfo=client)
    )
    assert "Mcp-Session-Id" not in response
    assert response.json()["id"] == 0
    assert response.json()["result"]["protocolVersion"] == revision
    assert response.json()["result"]["instructions"] == "Keep notes short."
    assert post({"jsonrpc": "2.0", "method": "notifications/initialized"}).status_code == 202
    assert not post(LIST_NOTES, MCP_Protocol_Version=revision).json()["result"]["isError"]


def test_lists_are_private_to_the_caller_in_2026(post):
    message, headers = modern(rpc("tools/list"))
    assert post(message, **headers).json()["result"]["cacheScope"] == "private"


def test_unknown_names_get_the_codes_of_their_revision(post):
    missing = rpc("resources/read", uri="notes://none")
    message, headers = modern(missing)
    assert post(rpc("tools/call", name="nothing")).json()["error"]["code"] == -32602
    assert post(missing).json()["error"]["code"] == -32002
    assert post(message, **headers).json()["error"]["code"] == -32602


def test_a_batch_is_answered_part_by_part(post):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    answers = post([rpc("ping", "a"), notification, LIST_NOTES, 5, {"foo": 1}]).json()
    assert [answer.get("id", "none") for answer in answers] == ["a", 1, "none", "none"]
    assert answers[1]["result"]["structuredContent"]["count"] == 0
    assert post([notification]).status_code == 202


def test_batches_are_bounded_and_only_for_their_revision(post):
    assert post([]).status_code == 400
    assert post([rpc("ping")] * 21).status_code == 400
    assert post([rpc("ping")], MCP_Protocol_Version="2025-06-18").status_code == 400


@pytest.mark.parametrize("accept", ["application/json", BOTH, "*/*", ""])
def test_a_client_that_asks_for_no_progress_gets_json(post, accept):
    assert post(LIST_NOTES, Accept=accept)["Content-Type"] == "application/json"


@pytest.mark.parametrize("accept", ["application/json", BOTH])
def test_a_call_that_reports_no_progress_needs_no_stream(post, accept):
    message = rpc("tools/call", name="list_notes", _meta={"progressToken": 1})
    assert post(message, Accept=accept).json()["result"]["isError"] is False


def test_one_loop_serves_call_after_call(post, monkeypatch):
    monkeypatch.setattr(messages, "direct_exchange", lambda *args, **kwargs: None)
    post(LIST_NOTES)
    engine = bridge._idle[-1]
    for accept in ("application/json", BOTH):
        post(rpc("tools/call", name="list_notes", _meta={"progressToken": 1}), Accept=accept)
        message, headers = modern(LIST_NOTES)
        post(message, **headers)
    assert bridge._idle[-1] is engine


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b'"\xff"', 400, "not valid JSON"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b'{"id": 1, "params": ' + b"[" * 300 + b"]" * 300 + b"}", 400, "nested too deeply"),
        (b'{"id": 1, "params": {"name": "\\ud800"}}', 400, "lone surrogate"),
        (b'{"id": ' + b"9" * 5000 + b"}", 400, "not valid JSON"),
        (b" " * 1_100_000, 413, "smaller parts"),
    ],
    ids=["cut", "bytes", "endless", "deep", "surrogate", "digits", "large"],
)
def test_a_bad_body_gets_its_cause(post, body, status, cause):
    response = post(body)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize(
    "message",
    [
        None,
        {},
        {"jsonrpc": "2.0", "id": 1, "method": ["tools/call"]},
        {"jsonrpc": "2.0", "id": {}, "method": "tools/call", "params": []},
        rpc("tools/call", name={"a": 1}, arguments="x", _meta=3),
        rpc("tools/call", name="list\x00notes"),
        rpc("tools/call", name="\udfff", arguments={"\ud800": 1}),
        rpc("resources/read", uri=5),
        rpc("tools/call", name="create_note", requestState="forged"),
    ],
)
def test_a_malformed_message_gets_an_error_and_never_a_500(post, message):
    response = post(message)
    assert response.status_code in (200, 202, 400)
    assert response.status_code == 202 or "error" in response.json()
    assert not AuditEntry.objects.exclude(outcome="error").exists()


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("message", [b"{", b"5", b'{"jsonrpc": "2.0", "id": null}'])
def test_an_error_for_no_known_request_has_no_id(post, revision, message):
    assert set(post(message, MCP_Protocol_Version=revision).json()) == {"jsonrpc", "error"}


@pytest.mark.parametrize("kind", ["tools", "resources", "resources/templates", "prompts"])
def test_a_cursor_that_was_never_given_out_is_refused(post, kind):
    assert post(rpc(f"{kind}/list", cursor="page-2")).json()["error"]["code"] == -32602
