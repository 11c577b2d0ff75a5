"""A client that leaves while its call waits must take nothing of the server's with it."""

import json
import socket
import sqlite3
import time
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.servers import wait_for

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}

pytestmark = pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])


@pytest.fixture(scope="module", params=["wsgi", "asgi"])
def server(request, make_module_product):
    product = make_module_product(settings="tests.e2e.settings_without_collector")
    server = product.serve(only=["web"], asgi=request.param == "asgi")
    product.user("suite", "Viewer")
    yield server
    server.stop()


def start_call(server, revision, label, seconds=600):
    """A connection on which a slow call with progress has been sent."""
    meta = {"progressToken": 1} | (MODERN if revision == "2026-07-28" else {})
    arguments = {"seconds": seconds, "label": label}
    params = {"name": "slow_compute", "arguments": arguments, "_meta": meta}
    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": revision,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "slow_compute",
    }
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    connection.request("POST", "/mcp", json.dumps(message), headers)
    return closing(connection)


def events(connection):
    lines = connection.getresponse()
    return (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


def database(server):
    path = server.product.folder / "data" / "inventory.sqlite3"
    return closing(sqlite3.connect(path, timeout=30, isolation_level=None))


def outcomes(server, label):
    with database(server) as rows:
        query = "SELECT outcome FROM mcp_endpoint_auditentry WHERE instr(arguments, ?)"
        return Counter(outcome for (outcome,) in rows.execute(query, [label]))


def open_event_loops(server):
    descriptors = Path(f"/proc/{server.pids('granian')[-1]}/fd")
    return sum("eventpoll" in str(each.resolve()) for each in descriptors.iterdir())


def assert_the_next_caller_can_wait(server, revision):
    with start_call(server, revision, f"stayed {time.time()}", seconds=1) as connection:
        first, *_, last = events(connection)
    assert first["method"] == "notifications/progress"
    assert last["result"]["content"][0]["text"].startswith("Slept")
    assert [line for line in server.log.splitlines() if '"level": "INFO"' not in line] == []


def test_leaving_in_the_middle_of_a_stream(server, revision):
    label = f"middle {revision}"
    assert_the_next_caller_can_wait(server, revision)
    loops = open_event_loops(server)
    for left in range(1, 4):
        with start_call(server, revision, label) as connection:
            assert next(events(connection))["method"] == "notifications/progress"
            connection.sock.shutdown(socket.SHUT_RDWR)
        wait_for(lambda left=left: outcomes(server, label).total() == left, "the audit row", 30)
    assert outcomes(server, label) == {"cancelled": 3}
    assert open_event_loops(server) <= loops
    assert_the_next_caller_can_wait(server, revision)


def test_leaving_before_the_stream_starts(server, revision):
    label = f"before {revision}"
    assert_the_next_caller_can_wait(server, revision)
    # The call cannot store its job, and so cannot answer, until the client has gone.
    with database(server) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with start_call(server, revision, label):
            time.sleep(2)
        time.sleep(0.5)
    assert wait_for(lambda: outcomes(server, label), "the audit row", 30) == {"cancelled": 1}
    assert_the_next_caller_can_wait(server, revision)
