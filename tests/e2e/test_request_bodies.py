import json

import httpx2
import pytest


def chunks(value):
    """httpx sends an iterator with `Transfer-Encoding: chunked`."""
    data = json.dumps(value).encode()
    return iter([data[:5], data[5:]])


@pytest.mark.parametrize("asgi", [False, True], ids=["wsgi", "asgi"])
def test_a_chunked_body_is_read_like_one_with_a_length(make_product, asgi):
    product = make_product()
    server = product.serve(only=["web"], asgi=asgi)
    user = product.user("manager", "Manager")
    tokens = {audience: product.token(user, audience=audience) for audience in ("api", "mcp")}

    def send(method, path, value):
        headers = {
            "Authorization": f"Bearer {tokens[path[1:4]]}",
            "Content-Type": "application/json",
            "Accept": "application/json",
        }
        return httpx2.request(method, server.url + path, content=chunks(value), headers=headers)

    assert send("POST", "/api/v1/items/", {"sku": "TEA", "name": "Tea"}).status_code == 201
    assert send("PATCH", "/api/v1/items/TEA/", {"name": "Green tea"}).status_code == 200
    params = {"name": "get_item", "arguments": {"sku": "TEA"}}
    found = send(
        "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    )
    assert found.json()["result"]["structuredContent"]["name"] == "Green tea"
    assert send("POST", "/mcp", {"padding": "x" * 1_100_000}).status_code == 413
    assert send("PATCH", "/api/v1/items/TEA/", {"notes": "x" * 2_650_000}).status_code == 413
