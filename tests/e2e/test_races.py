"""Many clients at once, on two server processes (one WSGI, one ASGI), on both databases."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, ExitStack

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.e2e.callers import insist, repeating, tally, together
from tests.e2e.warehouse import DATABASES, NO_RATE_LIMIT, Warehouse, line
from tests.servers import wait_for

pytestmark = pytest.mark.stress

CLIENTS = 16
ROUNDS = 5


@pytest.fixture(scope="module", params=DATABASES)
def two_servers(request, make_module_product):
    product = make_module_product(services=request.param == "postgresql", env=NO_RATE_LIMIT)
    warehouse = Warehouse(product)
    servers = [warehouse.serve(), warehouse.serve(asgi=True)]
    yield warehouse
    for server in servers:
        server.stop()


@pytest.fixture
def warehouse(two_servers):
    yield two_servers
    # A client that retries would not notice one.
    assert not any("deadlock detected" in server.log for server in two_servers.servers)


def route(number):
    return "rest" if number % 4 > 1 else "mcp"


def race(warehouse, prefix, lines_of):
    """Each client makes ROUNDS changes; returns {reference: answer}."""

    def work(number, caller):
        references = [f"{prefix}{number}-{turn}" for turn in range(ROUNDS)]
        return {each: caller.change(route(number), each, lines_of(number)) for each in references}

    batches = together(warehouse.callers(CLIENTS), work)
    answers = {reference: answer for batch in batches for reference, answer in batch.items()}
    applied = {key: each.data["change_id"] for key, each in answers.items() if each.kind == "ok"}
    warehouse.check_books(prefix, applied)
    assert warehouse.database_trouble() == []
    return answers


def test_clients_racing_for_the_last_of_one_item_take_exactly_what_is_there(warehouse):
    warehouse.stock(60, "LAST")
    answers = race(warehouse, "last-", lambda number: [line("issue", "LAST")]).values()

    assert Counter(answer.kind for answer in answers) == {"ok": 60, "refused": 20}
    left = [answer.data["lines"][0]["after"] for answer in answers if answer.kind == "ok"]
    assert sorted(left) == list(range(60))
    assert warehouse.item("LAST")["on_hand"] == 0


def test_the_same_lines_in_opposite_orders_never_deadlock(warehouse):
    skus = [f"ORDER-{letter}" for letter in "ABC"]
    warehouse.stock(1000, *skus)
    lines = [line("issue", sku) for sku in skus]
    lines += [line("transfer", sku, 2, to_location="SHOP") for sku in skus]
    answers = race(warehouse, "order-", lambda number: lines[::-1] if number % 2 else lines)

    assert {answer.kind for answer in answers.values()} == {"ok"}
    assert [warehouse.item(sku)["on_hand"] for sku in skus] == [1000 - CLIENTS * ROUNDS] * 3


@pytest.mark.parametrize("via", ["mcp", "rest"])
def test_one_write_sent_by_all_at_once_is_applied_once(warehouse, via):
    sku, callers, applied = f"ONCE-{via}", warehouse.callers(CLIENTS), {}
    warehouse.stock(100, sku)

    def send_from_all(reference):
        body = {"lines": [line("issue", sku)], "reference": reference}
        if via == "rest":
            return together(callers, lambda _, c: insist(c.rest, "changes/", body, key=reference))
        body["confirmation"] = callers[0].tool("update_inventory", **body).data["confirmation"]
        return together(callers, lambda _, c: insist(c.tool, "update_inventory", **body))

    for turn in range(ROUNDS):
        reference = f"once-{via}-{turn}"
        answers = send_from_all(reference)
        assert Counter(answer.replayed for answer in answers) == {False: 1, True: CLIENTS - 1}
        assert [answer.data for answer in answers] == [answers[0].data] * CLIENTS
        applied[reference] = answers[0].data["change_id"]

    warehouse.check_books(f"once-{via}-", applied)
    assert warehouse.item(sku)["on_hand"] == 100 - ROUNDS


def test_a_change_undone_by_all_at_once_is_undone_once(warehouse):
    warehouse.stock(100, "UNDO")
    change = warehouse.caller().change("mcp", "undo-1", [line("issue", "UNDO", 5)]).data
    path = f"changes/{change['change_id']}/undo/"
    answers = together(
        warehouse.callers(CLIENTS),
        lambda number, caller: insist(caller.rest, path, {"reason": "Typo"}, key=f"undo-{number}"),
    )

    assert Counter(answer.kind for answer in answers) == {"ok": 1, "refused": CLIENTS - 1}
    assert warehouse.item("UNDO")["on_hand"] == 100


def test_an_item_made_by_all_at_once_is_made_once(warehouse):
    answers = together(
        warehouse.callers(CLIENTS, "manager"),
        lambda number, caller: insist(
            caller.rest, "items/", {"sku": ("NEW", "new")[number % 2], "name": "Nut"}, f"{number}"
        ),
    )
    assert Counter(answer.kind for answer in answers) == {"ok": 1, "refused": CLIENTS - 1}


def confirm_at_once(warehouse, tool, *calls):
    """With the official client: preview each call on its own server, then confirm all together."""

    async def run():
        headers = {"Authorization": f"Bearer {warehouse.tokens['clerk']['mcp']}"}
        async with AsyncExitStack() as stack:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=60))
            confirmations = []
            for server, arguments in zip(warehouse.servers, calls, strict=True):
                transport = streamable_http_client(server.mcp_url, http_client=http)
                client = await stack.enter_async_context(Client(transport))
                preview = await client.call_tool(tool, arguments)
                code = preview.structured_content["confirmation"]
                confirmations.append(client.call_tool(tool, {**arguments, "confirmation": code}))
            return await asyncio.gather(*confirmations)

    return asyncio.run(run())


def test_issuing_5_and_3_of_100_at_the_same_moment_leaves_92(warehouse):
    for sku in (f"BOTH-{turn}" for turn in range(ROUNDS)):
        warehouse.stock(100, sku)
        calls = [{"lines": [line("issue", sku, quantity)]} for quantity in (5, 3)]
        results = confirm_at_once(warehouse, "update_inventory", *calls)

        assert [result.structured_content["status"] for result in results] == ["applied"] * 2
        assert warehouse.item(sku)["on_hand"] == 92


def test_of_two_reservations_of_the_last_5_exactly_one_succeeds(warehouse):
    for sku in (f"HOLD-{turn}" for turn in range(ROUNDS)):
        warehouse.stock(5, sku)
        reserve = {"action": "reserve", "lines": [{"sku": sku, "quantity": 5}]}
        calls = [{**reserve, "reference": f"{sku} {order}"} for order in "AB"]
        results = confirm_at_once(warehouse, "hold_stock", *calls)

        assert sorted(result.is_error for result in results) == [False, True]
        item = warehouse.item(sku)
        assert (item["on_hand"], item["available"], len(item["holds"])) == (5, 0, 1)


def test_reads_work_during_an_import_and_are_audited_after_it(warehouse):
    warehouse.stock(10, "READ")
    with warehouse.importing("IMPORTED"):
        answers = together(
            warehouse.callers(4),
            lambda _, caller: [caller.tool("get_item", sku="READ") for _ in range(10)],
        )
        assert warehouse.caller().rest("search/?query=IMPORTED").data["results"] == []

    assert [answer.data["on_hand"] for batch in answers for answer in batch] == [10] * 40
    assert warehouse.item("IMPORTED")["on_hand"] == 7
    wait_for(lambda: warehouse.audited("get_item", "READ") == {"ok": 40}, "the audit rows")


def test_writers_that_wait_for_an_import_keep_no_reader_out(warehouse):
    warehouse.stock(1000, "QUEUE")
    writers, reader, applied = warehouse.callers(3 * CLIENTS), warehouse.caller(), {}

    def write(number, caller, turn):
        reference = f"queue-{number}-{turn}"
        answer = caller.change(route(number), reference, [line("issue", "QUEUE")])
        applied[reference] = answer.data["change_id"]

    with ExitStack() as writing, warehouse.importing("BLOCKING"):
        writing.enter_context(repeating(writers, write))
        wait_for(lambda: tally(writers)["busy"] >= CLIENTS, "the writers to fill the servers")
        for _ in range(10):
            reader.tool("get_item", sku="QUEUE")
            reader.rest("items/QUEUE/")
        assert applied == {}

    assert reader.tally == {"ok": 20}
    assert len(applied) >= len(writers)
    warehouse.check_books("queue-", applied)


@pytest.mark.parametrize("asgi", [False, True], ids=["wsgi", "asgi"])
def test_audit_rows_that_still_wait_at_shutdown_are_not_lost(make_product, asgi):
    # Slow flushes, so that only the one at shutdown can have written the rows.
    product = make_product(settings="tests.e2e.slow_audit_settings")
    warehouse = Warehouse(product)

    def read_and_stop(server, query):
        caller = warehouse.caller(servers=[server])
        assert {caller.tool("search_inventory", query=query).kind for _ in range(20)} == {"ok"}
        caller.close()
        assert warehouse.audited("search_inventory", query) == {}
        assert server.stop() == 0

    read_and_stop(warehouse.serve(asgi=asgi), "stored")
    assert warehouse.audited("search_inventory", "stored") == {"ok": 20}

    server = warehouse.serve(asgi=asgi)
    with warehouse.importing("ENDLESS"):
        read_and_stop(server, "logged")
    assert sum("was not stored" in row and "logged" in row for row in server.log.splitlines()) == 20


@pytest.mark.parametrize("redis", [False, True], ids=["file", "redis"])
def test_the_rate_limit_is_one_count_for_all_processes(make_product, redis):
    warehouse = Warehouse(make_product(redis=redis, env={"MCP_RATE_LIMIT": "50/hour"}))
    warehouse.serve()
    warehouse.serve(asgi=True)
    batches = together(
        warehouse.callers(CLIENTS),
        lambda _, caller: [insist(caller.tool, "search_inventory", query="x") for _ in range(6)],
    )

    answers = [answer for batch in batches for answer in batch]
    assert Counter(answer.kind for answer in answers) == {"ok": 50, "limited": 46}
    assert all(0 < int(each.retry_after) <= 3600 for each in answers if each.kind == "limited")
    assert warehouse.caller("manager").tool("search_inventory", query="x").kind == "ok"
    expected = {"ok": 51, "limited": 46}
    wait_for(lambda: warehouse.audited("search_inventory") == expected, "the audit rows")
