"""Two web processes and two workers on PostgreSQL and Redis, and each of them failing."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import pytest

from tests.e2e.callers import insist, repeating, tally, together
from tests.e2e.own_services import PostgreSQL, Redis
from tests.e2e.warehouse import NO_RATE_LIMIT, Warehouse, line
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn
from tests.servers import Product, wait_for

pytestmark = pytest.mark.stress


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as service:
        yield service


@pytest.fixture(scope="module")
def redis():
    with Redis() as service:
        yield service


@pytest.fixture(scope="module")
def esa():
    with EsaStandIn() as stand_in:
        for number in range(1, 100):
            stand_in.write(number, name=f"Post {number}")
        yield stand_in


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgresql, redis, esa):
    env = {"DATABASE_URL": postgresql.url, "REDIS_URL": redis.url, **NO_RATE_LIMIT}
    env |= {"ESA_API_URL": esa.url, "ESA_API_TOKEN": TOKEN, "SECRET_KEY": "shared-" + "k" * 50}
    env["MCP_JOB_LEASE_SECONDS"] = "3"
    with Product(tmp_path_factory.mktemp("cluster"), env=env) as product:
        warehouse = Warehouse(product)

        def machine(name, *parts, **options):
            """A data folder each, so that they share nothing but the two services."""
            folder = {"INVENTORY_DATA_DIR": str(product.folder / name)}
            return warehouse.serve(*parts, env=folder, **options)

        workers = [machine("worker-1", "worker", "beat"), machine("worker-2", "worker")]
        machine("web-1")
        machine("web-2", asgi=True)
        yield warehouse, workers


@pytest.fixture
def warehouse(cluster):
    warehouse, _ = cluster
    for server in warehouse.servers:
        server.wait_until_healthy()
    return warehouse


def post(caller, number):
    return caller.tool("get_esa_post", team_name=TEAM, post_number=number)


def test_a_preview_from_one_machine_is_confirmed_on_the_other(warehouse):
    warehouse.stock(10, "SPLIT")
    one, other = (warehouse.caller(servers=[server]) for server in warehouse.servers)
    body = {"lines": [line("issue", "SPLIT", 4)], "reference": "split-1"}
    body["confirmation"] = one.tool("update_inventory", **body).data["confirmation"]
    applied, repeated = (caller.tool("update_inventory", **body) for caller in (other, one))

    assert (applied.replayed, repeated.replayed, repeated.data) == (False, True, applied.data)
    assert [caller.tool("get_item", sku="SPLIT").data["on_hand"] for caller in (one, other)] == [
        6,
        6,
    ]
    warehouse.check_books("split-", {"split-1": applied.data["change_id"]})


def test_callers_on_both_machines_share_one_fetch_by_one_worker(warehouse, esa):
    answers = together(warehouse.callers(8), lambda _, caller: insist(post, caller, 1))
    assert ["Post 1" in answer.text for answer in answers] == [True] * 8
    assert esa.requests.count(f"/v1/teams/{TEAM}/posts/1") == 1


def test_writes_survive_a_crash_of_postgresql(warehouse, postgresql):
    warehouse.stock(100_000, "CRASH")
    callers, applied = warehouse.callers(8), {}

    def write(number, caller, turn):
        reference = f"crash-{number}-{turn}"
        via = "rest" if number % 2 else "mcp"
        applied[reference] = caller.change(via, reference, [line("issue", "CRASH")]).data[
            "change_id"
        ]

    def wait_for_more_writes():
        enough = len(applied) + 20
        wait_for(lambda: len(applied) >= enough, "more writes")

    with repeating(callers, write):
        for _ in range(3):
            wait_for_more_writes()
            postgresql.stop()
            postgresql.start()
        wait_for_more_writes()

    warehouse.check_books("crash-", applied)
    assert warehouse.item("CRASH")["on_hand"] == 100_000 - len(applied)
    print(f"\n{len(applied)} writes; {dict(tally(callers))}")


def test_without_postgresql_every_route_says_so_and_then_all_recovers(warehouse, postgresql):
    warehouse.stock(10, "DOWN")

    def ask(number, caller):
        return caller.tool("get_item", sku="DOWN") if number > 1 else caller.rest("items/DOWN/")

    with postgresql.stopped():
        for answer in together(warehouse.callers(4), ask):
            assert (answer.kind, bool(answer.retry_after)) == ("busy", True)
            assert "database is busy or out of reach" in answer.text
        for server in warehouse.servers:
            assert server.health()["database"] == "down"
            page = httpx2.get(f"{server.url}/admin/", cookies={"sessionid": "s" * 32}, timeout=60)
            assert (page.status_code, "out of reach" in page.text) == (503, True)

    assert [answer.kind for answer in together(warehouse.callers(4), ask)] == ["ok"] * 4
    assert "Post 2" in insist(post, warehouse.caller(), 2).text


def test_the_first_call_after_a_restart_of_postgresql_is_answered(warehouse, postgresql):
    warehouse.stock(10, "IDLE")
    # Fills the pools, with connections that will all be dead.
    together(
        warehouse.callers(32),
        lambda _, caller: [insist(caller.tool, "get_item", sku="IDLE") for _ in range(4)],
    )
    wait_for(lambda: warehouse.audited("get_item", "IDLE") == {"ok": 128}, "the audit rows")
    postgresql.stop()
    postgresql.start()

    caller = warehouse.caller()
    assert [caller.tool("get_item", sku="IDLE").kind for _ in range(2)] == ["ok", "ok"]


@pytest.mark.parametrize(("fault", "number"), [("stopped", 3), ("frozen", 4)])
def test_stock_works_without_redis_and_the_rest_recovers(warehouse, redis, fault, number):
    sku, caller = fault.upper(), warehouse.caller()

    def search():
        """Calls are counted in advance, so only some of them go to Redis."""
        return caller.tool("search_inventory", query=sku).kind == "ok"

    def has_warned(server):
        return search() and "rate counter is out of reach" in server.log

    with getattr(redis, fault)():
        warehouse.stock(10, sku)
        for via in ("mcp", "rest"):
            assert caller.change(via, f"{fault}-{via}", [line("issue", sku)]).kind == "ok"
        assert caller.tool("search_inventory", query=sku).data["results"][0]["on_hand"] == 8
        assert caller.rest("summary/").kind == "ok"
        assert "queue cannot be reached" in post(caller, number).text
        for server in warehouse.servers:
            assert (server.health()["status"], server.health()["cache"]) == ("degraded", "down")
            wait_for(partial(has_warned, server), "the warning")

    with redis.client() as client:
        client.flushall()
        for server in warehouse.servers:
            server.wait_until_healthy()
        assert f"Post {number}" in insist(post, caller, number).text
        wait_for(lambda: search() and client.keys("*mcp-rate:*"), "a count in Redis")


def test_a_fetch_whose_worker_is_killed_is_done_again(warehouse, cluster, esa):
    _, workers = cluster
    path = f"/v1/teams/{TEAM}/posts/5"
    esa.hang()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(post, warehouse.caller(), 5)
        wait_for(lambda: path in esa.requests, "the fetch to start")
        for worker in workers:
            [pid] = worker.pids("--queues=outside")
            os.kill(pid, signal.SIGKILL)
        esa.release()
        assert warehouse.caller().tool("search_inventory", query="bolt").kind == "ok"
        assert waiting.result().kind != "broken"

    wait_for(lambda: "Post 5" in post(warehouse.caller(), 5).text, "the post")
    assert esa.requests.count(path) == 2
