"""Bodies that are chunked, cut short, stalled or too large, on a real server."""

import json
import socket
from contextlib import ExitStack

import httpx2
import pytest

from tests.e2e.warehouse import Warehouse, line

BODY_TIMEOUT = 8


@pytest.fixture(scope="module", params=["wsgi", "asgi"])
def warehouse(request, make_module_product):
    warehouse = Warehouse(make_module_product(env={"BODY_TIMEOUT": str(BODY_TIMEOUT)}))
    warehouse.serve(asgi=request.param == "asgi")
    warehouse.stock(10, "BOLT")
    yield warehouse
    warehouse.servers[0].stop()


def send_chunked(warehouse, method, path, value):
    data = json.dumps(value).encode()
    headers = {
        "Authorization": f"Bearer {warehouse.tokens['manager'][path[1:4]]}",
        "Content-Type": "application/json",
        "Accept": "application/json",
    }
    # httpx sends an iterator with `Transfer-Encoding: chunked`.
    chunks = iter([data[:5], data[5:]])
    return httpx2.request(method, warehouse.servers[0].url + path, content=chunks, headers=headers)


def begin(warehouse, request_line, *headers, body=b'{"li'):
    """A socket that has sent the start of a request."""
    client = socket.create_connection(("127.0.0.1", warehouse.servers[0].port), timeout=60)
    head = [f"{request_line} HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    client.sendall("\r\n".join([*head, *headers, "", ""]).encode() + body)
    return client


def everything_from(client):
    """Reads until the server hangs up."""
    return b"".join(iter(lambda: client.recv(4096), b"")).decode()


def test_a_chunked_body_is_read_like_one_with_a_length(warehouse):
    def send(*arguments):
        return send_chunked(warehouse, *arguments)

    assert send("POST", "/api/v1/items/", {"sku": "TEA", "name": "Tea"}).status_code == 201
    assert send("PATCH", "/api/v1/items/TEA/", {"name": "Green tea"}).status_code == 200
    params = {"name": "get_item", "arguments": {"sku": "TEA"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    assert send("POST", "/mcp", call).json()["result"]["structuredContent"]["name"] == "Green tea"
    assert send("POST", "/mcp", {"padding": "x" * 1_100_000}).status_code == 413
    assert send("PATCH", "/api/v1/items/TEA/", {"notes": "x" * 2_650_000}).status_code == 413


def test_stalled_clients_time_out_and_others_are_served_meanwhile(warehouse):
    token = f"Authorization: Bearer {warehouse.tokens['clerk']['api']}"
    with ExitStack() as stack:
        stalled = [
            *(
                begin(warehouse, "POST /api/v1/changes/", token, "Content-Length: 99")
                for _ in "1234"
            ),
            *(begin(warehouse, "POST /mcp", "Content-Length: 99") for _ in range(100)),
            begin(warehouse, "POST /mcp", "Transfer-Encoding: chunked", body=b"1\r\n{\r\n"),
        ]
        for client in stalled:
            stack.enter_context(client)

        written = warehouse.caller().rest("changes/", {"lines": [line("issue", "BOLT")]})
        assert written.kind == "ok"
        assert warehouse.servers[0].health()["database"] == "ok"
        assert '"status": 408' not in warehouse.servers[0].log, "They had already timed out."

        answers = [everything_from(client) for client in stalled]
    # On a busy machine, the server may hang up before its answer has left.
    assert {answer.split()[1] for answer in answers if answer} == {"408"}


def test_a_body_that_is_cut_short_changes_nothing_even_if_it_parses(warehouse):
    token = f"Authorization: Bearer {warehouse.tokens['manager']['api']}"
    start = "PATCH /api/v1/items/BOLT/"
    with begin(warehouse, start, token, "Content-Length: 99", body=b'{"name": "Cut"}') as client:
        client.shutdown(socket.SHUT_WR)
        assert " 200 " not in everything_from(client)
    assert warehouse.item("BOLT")["name"] == "Bolt BOLT"
