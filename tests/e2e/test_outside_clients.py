"""Clients that others wrote, against the demo shop on a running server."""

import asyncio
import itertools
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from tests import esa_stand_in
from tests.conformance.programs import inspector

READS = [
    ("search_inventory", {"query": "ぐんて"}, "GLV-100"),
    ("get_item", {"sku": "GLV-100"}, "軍手"),
    ("stock_report", {"kind": "valuation", "sku": "GLV-100"}, "GLV-100"),
    ("list_movements", {"sku": "GLV-100"}, "軍手"),
    ("get_esa_post", {"team_name": "acme", "post_number": 1}, "Fold the box."),
    ("search_esa_posts", {"team_name": "acme", "query": "Fold"}, "Packing guide"),
]
RECEIPT = {"lines": [{"action": "receive", "sku": "GLV-100", "quantity": 2, "location": "A-1"}]}
WRITES = {"update_inventory", "undo_change", "hold_stock", "save_item", "save_location"}
TOOLS = {name for name, _, _ in READS} | WRITES
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}

numbers = itertools.count(2)
each_mode = pytest.mark.parametrize("mode", REVISIONS)
each_transport = pytest.mark.parametrize("transport", ["http", "stdio"])


@pytest.fixture(scope="module")
def esa():
    with esa_stand_in.EsaStandIn() as stand_in:
        stand_in.write(1)
        yield stand_in


@pytest.fixture(scope="module")
def product(make_module_product, esa):
    env = {"ESA_API_URL": esa.url, "ESA_API_TOKEN": esa_stand_in.TOKEN}
    return make_module_product(demo=True, env=env)


@pytest.fixture(scope="module", params=["wsgi", "asgi"])
def server(request, product):
    server = product.serve(asgi=request.param == "asgi")
    server.wait_until_healthy()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def token(server):
    return server.product.token("manager")


@pytest.fixture
def connect(server, token, transport, mode):
    @asynccontextmanager
    async def client(**options):
        program, *arguments = [*server.product.program, "mcp_stdio", "--demo", "--user=manager"]
        async with httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, timeout=60
        ) as http:
            target = (
                streamable_http_client(server.mcp_url, http_client=http)
                if transport == "http"
                else StdioServerParameters(command=program, args=arguments, env=server.product.env)
            )
            async with Client(target, mode=mode, read_timeout_seconds=90, **options) as connected:
                yield connected

    return client


async def data(client, tool, **arguments):
    """The SDK checks it against the tool's output schema."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def on_hand(client):
    return (await data(client, "get_item", sku="GLV-100"))["on_hand"]


async def apply(client, tool, **arguments):
    preview = await data(client, tool, **arguments)
    applied = await data(client, tool, **arguments, confirmation=preview["confirmation"])
    assert (preview["status"], applied["status"]) == ("preview", "applied")
    return applied["result"]


@each_mode
@each_transport
def test_the_sdk_lists_and_calls_every_tool(connect, mode):
    async def use():
        async with connect() as client:
            assert client.protocol_version == REVISIONS[mode]
            assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
            for tool, arguments, expected in READS:
                assert expected in str(await data(client, tool, **arguments))
            item = await client.read_resource("inventory://items/GLV-100")
            assert "軍手" in item.contents[0].text
            prompt = await client.get_prompt("reorder_review")
            assert "stock_report" in prompt.messages[0].content.text

            before = await on_hand(client)
            change = await apply(client, "update_inventory", **RECEIPT)
            assert await on_hand(client) == before + 2
            await apply(client, "undo_change", change_id=change["change_id"])
            assert await on_hand(client) == before

            sku = f"NEW-{next(numbers)}"
            await apply(client, "save_item", sku=sku, create=True, name=f"Sample {sku}")
            lines = [{"sku": sku, "quantity": 5}]
            await apply(client, "hold_stock", action="expect", lines=lines, reference=sku)
            assert (await data(client, "get_item", sku=sku))["on_order"] == 5
            await apply(client, "save_location", code=f"BIN-{sku}", parent="TOKYO", create=True)

    asyncio.run(use())


@pytest.mark.parametrize("mode", ["auto"])
@each_transport
def test_the_sdk_asks_the_person_before_a_write(connect):
    answers, questions = iter(["decline", "accept"]), []

    async def person(context, question):
        questions.append(question.message)
        return ElicitResult(action=next(answers), content={"confirm": True})

    async def use():
        async with connect(elicitation_callback=person) as client:
            before = await on_hand(client)
            await client.call_tool("update_inventory", RECEIPT)
            assert await on_hand(client) == before
            assert (await data(client, "update_inventory", **RECEIPT))["status"] == "applied"
            assert await on_hand(client) == before + 2

    asyncio.run(use())
    assert ["GLV-100" in question for question in questions] == [True, True]


@each_mode
@each_transport
def test_progress_arrives_while_the_call_is_still_waiting(connect, esa):
    esa.write(number := next(numbers), body_md="Worth the wait.")
    seen = []

    async def on_progress(progress, total, message):
        seen.append(progress)
        # esa answers only now, so a server that held notifications back would never succeed.
        if len(seen) == 2:
            esa.release()

    async def use():
        async with connect() as client:
            arguments = {"team_name": "acme", "post_number": number}
            return await client.call_tool("get_esa_post", arguments, progress_callback=on_progress)

    esa.hang()
    try:
        assert "Worth the wait." in asyncio.run(use()).content[0].text
    finally:
        esa.release()
    assert seen == sorted(set(seen))


@pytest.fixture(scope="module")
def old_python(tmp_path_factory):
    python = tmp_path_factory.mktemp("old-sdk") / "bin" / "python"
    subprocess.run(["uv", "venv", "--python", sys.executable, python.parents[1]], check=True)
    packages = ["mcp==1.9.4", "pydantic<2.12"]
    subprocess.run(["uv", "pip", "install", "--python", python, *packages], check=True)
    return python


def test_the_sdk_of_2025_03_26_lists_and_calls_the_tools(server, token, old_python):
    def run(*calls):
        done = subprocess.run(
            [old_python, "-I", Path(__file__).with_name("old_sdk_client.py")],
            input=json.dumps({"url": server.mcp_url, "token": token, "calls": calls}),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    seen = run(*(call[:2] for call in READS), ("update_inventory", RECEIPT))
    assert (seen["revision"], set(seen["tools"])) == ("2025-03-26", TOOLS)
    # This revision has no structured content, so the text must say it all.
    *texts, preview = (result["content"][0]["text"] for result in seen["results"])
    for text, (_, _, expected) in zip(texts, READS, strict=True):
        assert expected in text
    code = seen["results"][-1]["structuredContent"]["confirmation"]
    assert code in preview
    [applied] = run(("update_inventory", {**RECEIPT, "confirmation": code}))["results"]
    assert not applied["isError"]
    assert "applied" in applied["content"][0]["text"].lower()


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_the_inspector_lists_and_calls_the_tools(server, token, era):
    def run(*arguments):
        done = inspector(server, token, *arguments, era=era)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def call(tool, **arguments):
        pairs = [f"{name}={json.dumps(value)}" for name, value in arguments.items()]
        result = run("--method=tools/call", f"--tool-name={tool}", "--tool-arg", *pairs)
        return result["structuredContent"]

    assert {tool["name"] for tool in run("--method=tools/list")["tools"]} == TOOLS
    assert call("search_inventory", query="ぐんて", limit=1)["results"][0]["sku"] == "GLV-100"
    code = call("update_inventory", **RECEIPT)["confirmation"]
    [line] = call("update_inventory", **RECEIPT, confirmation=code)["result"]["lines"]
    assert line["difference"] == 2
    assert call("get_item", sku="GLV-100")["name"] == "軍手"
