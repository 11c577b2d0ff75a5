import json
import shlex

import pytest

# Nothing listens there, so a demo that touched either would fail.
REAL_SERVICES = {
    "DATABASE_URL": "postgres://shop@127.0.0.1:1/shop",
    "REDIS_URL": "redis://127.0.0.1:1/0",
}
COUNT = "from inventory.models import Movement; print(Movement.objects.count())"


@pytest.fixture(scope="module")
def server(make_module_product):
    server = make_module_product(demo=True, env=REAL_SERVICES).serve()
    server.wait_until_healthy()
    return server


def line_after(heading, server):
    lines = server.output.splitlines()
    return next(lines[n + 1] for n, line in enumerate(lines) if line.startswith(heading))


def test_the_printed_configurations_agree_and_work(server):
    cursor = json.loads(line_after("Cursor", server))["mcpServers"]["inventory"]
    vs_code = json.loads(line_after("VS Code", server))["servers"]["inventory"]
    *_, url, _, header = shlex.split(line_after("Claude Code", server))
    assert vs_code == {"type": "http", **cursor}
    assert url == cursor["url"] == server.mcp_url
    assert header == f"Authorization: {cursor['headers']['Authorization']}"

    found = server.call(header.split()[-1], "search_inventory", query="軍手")
    [row] = found["structuredContent"]["results"]
    assert (row["sku"], row["on_hand"], row["unit"]) == ("GLV-100", 45, "双")


def test_a_printed_password_signs_in_to_the_admin(server, page):
    page.goto(server.url)
    page.fill("[name=username]", "clerk")
    page.fill("[name=password]", server.demo_password("clerk"))
    page.press("[name=password]", "Enter")
    page.wait_for_url(f"{server.url}/admin/")
    page.goto(f"{server.url}/admin/inventory/item/?q=ぐんて")
    assert "GLV-100" in page.inner_text("body")


def test_other_commands_reach_the_demo_and_real_data_is_untouched(server):
    token = server.product.token("viewer")
    assert not server.call(token, "get_item", sku="004217").get("isError")
    assert {path.name for path in (server.product.folder / "data").iterdir()} == {"demo"}


def test_a_second_start_keeps_the_data_the_passwords_and_the_token(server):
    token, movements = server.product.token("viewer"), server.product.python(COUNT)
    assert server.stop() == 0
    again = server.product.serve(only=["web"])
    assert again.demo_password("manager") == server.demo_password("manager")
    assert again.product.python(COUNT) == movements
    assert not again.call(token, "get_item", sku="GLV-100").get("isError")
