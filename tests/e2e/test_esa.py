"""Real web servers and Celery workers: embedded under WSGI, and on Redis under ASGI."""

import json
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests import task_wire
from tests.esa_site import Site, esa_env
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn, Reply, event, signature
from tests.servers import ROOT, wait_for

FAILURES = {
    "400": (Reply(400), "(400)", 1),
    "401": (Reply(401), "(401)", 1),
    "402": (Reply(402), "(402)", 1),
    "403": (Reply(403), "(403)", 1),
    "404": (Reply(404), "(404)", 1),
    "405": (Reply(405, b""), "405", 1),
    "429": (Reply(429, headers={"Retry-After": 0}), "(429)", 3),
    "500": (Reply(500), "(500)", 3),
    "not JSON": (Reply(200, b"<html>"), "not JSON", 3),
    "cut": (Reply(fault="cut"), "was cut", 3),
}


@pytest.fixture(scope="module", params=["embedded", "redis"])
def running_site(request, make_module_product):
    services = request.param == "redis"
    with EsaStandIn() as esa, make_module_product(services=services, env=esa_env(esa)) as product:
        esa.limit = 10_000
        site = Site(product, esa, asgi=services)
        with closing(site.http):
            yield site


@pytest.fixture
def site(running_site):
    if running_site.worker.process.poll() is not None:
        running_site.start_worker()
    yield running_site
    running_site.esa.always = None
    running_site.esa.release()


def text(result):
    return result["content"][0]["text"]


def title(result):
    assert not result["isError"], text(result)
    return result["structuredContent"]["title"]


def announce_change(site, number):
    body = event("post_update", number)
    headers = {"X-Esa-Signature": signature(body), "Content-Type": "application/json"}
    site.http.post(
        f"{site.web.url}/webhooks/esa/", content=body, headers=headers
    ).raise_for_status()


def take_messages(site):
    """Empty the queue that jobs use, and return its messages with their headers."""
    printed = site.product.python("""
        from config.celery import app
        with app.connection_for_read() as connection:
            while message := connection.default_channel.basic_get("outside", no_ack=True):
                print(message.headers, message.properties, message.body)
    """)
    return printed.splitlines()


@contextmanager
def beat(site):
    hasty = {"DJANGO_SETTINGS_MODULE": "tests.e2e.hasty_beat"}
    running = site.product.serve("--no-migrate", only=["beat"], env=hasty)
    try:
        yield
    finally:
        running.stop()


def assert_stock_can_be_written_and_read(site, sku, **options):
    site.apply("save_item", {"sku": sku, "name": "Gloves", "create": True}, **options)
    line = {"action": "receive", "sku": sku, "quantity": 3}
    site.apply("update_inventory", {"lines": [line]}, **options)
    found = site.call("search_inventory", {"query": sku}, **options)["structuredContent"]
    assert (found["results"][0]["sku"], found["results"][0]["on_hand"]) == (sku, 3)


@pytest.mark.parametrize(("reply", "hint", "requests"), FAILURES.values(), ids=FAILURES)
def test_each_failure_of_esa_is_named_after_bounded_retries(site, reply, hint, requests):
    number = site.new_post()
    site.esa.always = reply

    result = site.get_post(number)

    assert result["isError"] and hint in text(result)
    assert site.requests_for(number) == requests


def test_the_token_is_in_no_result_log_or_row(site):
    quoting = site.get_post(site.new_post(body_md=f"The token is {TOKEN}."))
    site.esa.always = Reply(401, TOKEN.encode(), {"X-Echo": TOKEN})
    refused = site.get_post(site.new_post())

    def audited_rows():
        rows = site.product.run("dumpdata", "mcp_endpoint", "esa", "--format=jsonl").stdout
        return any("auditentry" in row and "(401)" in row for row in rows.splitlines()) and rows

    stored = wait_for(audited_rows, "the audit row")
    assert "The token is [redacted]." in text(quoting) and "(401)" in site.worker.log
    assert TOKEN not in f"{quoting}{refused}{stored}{site.web.log}{site.worker.log}"


def test_rest_answers_202_until_the_worker_has_searched(site):
    number = site.new_post(body_md="Stack the pallets.")
    token = site.product.token("manager", "esa:read", audience="api")

    def search():
        return site.http.get(
            f"{site.web.url}/api/v1/esa/search/",
            params={"team_name": TEAM, "query": "pallets"},
            headers={"Authorization": f"Bearer {token}"},
        )

    assert search().status_code == 202
    wait_for(lambda: search().status_code != 202, "the search")
    assert [row["post_number"] for row in search().json()["results"]] == [number]


def test_fifty_callers_of_one_post_make_one_request(site):
    number = site.new_post()
    site.esa.hang()

    with ThreadPoolExecutor(50) as pool:
        calls = [pool.submit(site.get_post, number) for _ in range(50)]
        wait_for(lambda: site.requests_for(number), "the request")
        site.get_post(number, tasks=True)
        site.esa.release()

    assert {title(call.result()) for call in calls} == {"Packing guide"}
    assert site.requests_for(number) == 1


def test_more_callers_than_threads_leave_stock_working_and_are_told_to_call_again(site):
    number = site.new_post()
    site.esa.hang()

    with ThreadPoolExecutor(110) as pool:
        calls = [pool.submit(site.get_post, number) for _ in range(110)]
        wait_for(lambda: sum(not call.done() for call in calls) <= 64, "the cap")
        assert_stock_can_be_written_and_read(site, "WHILE-HANGING")
        assert not all(call.done() for call in calls)
    site.esa.release()

    for call in calls:
        assert call.result()["isError"]
        assert "goes on in the background: call again" in text(call.result())
    assert title(site.get_post(number)) == "Packing guide"
    assert site.requests_for(number) == 1


def test_the_webhook_refetches_and_a_hanging_esa_gives_the_stale_copy(site):
    number = site.new_post()
    site.get_post(number)
    site.esa.write(number, body_md="Tape the box.")
    site.esa.hang()

    announce_change(site, number)
    wait_for(lambda: site.requests_for(number) == 2, "the refetch")
    stale = site.get_post(number)["structuredContent"]
    site.esa.release()

    assert (stale["stale"], stale["body_md"]) == (True, "Fold the box.")
    assert "age_seconds" in stale
    wait_for(lambda: "Tape the box." in text(site.get_post(number)), "the new text")
    assert site.requests_for(number) == 2


def test_progress_arrives_while_esa_is_still_silent(site):
    arguments = {"team_name": TEAM, "post_number": site.new_post()}
    params = {"name": "get_esa_post", "arguments": arguments}
    headers, body = task_wire.request(site.token, "tools/call", params, progress=True)
    site.esa.hang()

    with site.http.stream("POST", site.web.mcp_url, headers=headers, json=body) as response:
        messages = (json.loads(line[5:]) for line in response.iter_lines() if line[:5] == "data:")
        first = next(messages)
        site.esa.release()
        *_, last = messages

    assert first["method"] == "notifications/progress"
    assert title(last["result"]) == "Packing guide"


def test_a_product_is_added_from_an_esa_link_and_beat_keeps_the_post_warm(site):
    number = site.new_post(name="新商品: 防寒軍手", body_md="品番: GL-200\n単位: 双")
    link = f"https://{TEAM}.esa.io/posts/{number}"

    post = site.call("get_esa_post", {"url": f"{link}#comment-3"})["structuredContent"]
    facts = dict(line.split(": ") for line in [post["title"], *post["body_md"].splitlines()])
    item = {"sku": facts["品番"], "name": facts["新商品"], "unit": facts["単位"]}
    site.apply("save_item", item | {"esa_url": post["url"], "create": True})

    saved = site.call("get_item", {"sku": "GL-200"})
    assert (item | {"esa_url": link}).items() <= saved["structuredContent"].items()
    assert link in text(saved)

    site.product.python("from inventory.esa.models import Post; Post.objects.all().delete()")
    with beat(site):
        wait_for(lambda: site.requests_for(number) == 2, "the warming")


def test_a_wait_that_esa_asks_of_one_worker_is_kept_by_another(site):
    stored = site.new_post()
    site.get_post(stored)
    site.esa.script.append(Reply(429, headers={"Retry-After": 855}))
    assert "(429)" in text(site.get_post(site.new_post()))
    asked = len(site.esa.requests)

    site.worker.kill()
    site.worker = site.another_worker()
    try:
        wait_for(lambda: "(429)" in text(site.get_post(site.new_post())), "the other worker")
        announce_change(site, stored)
        assert site.get_post(stored)["structuredContent"]["stale"] is True
        assert len(site.esa.requests) == asked
    finally:
        site.product.python("from inventory.esa.models import Quota; Quota.objects.all().delete()")


def test_a_hang_times_out_and_other_processes_answer_for_its_tasks(site):
    site.worker.kill()
    site.start_worker(ESA_TIMEOUT="1")
    other = site.another_web()
    number = site.new_post()
    site.esa.hang()
    kept, cancelled = (site.get_post(number, tasks=True) for _ in range(2))

    for method in ("tasks/update", "tasks/cancel"):
        params = {"taskId": cancelled["taskId"], "inputResponses": {}}
        site.ask(method, params, tasks=True, web=other)
    result = site.finished_task(kept, web=other)["result"]
    other.stop()
    site.worker.kill()

    assert result["isError"] and "did not answer in time" in text(result)
    assert site.finished_task(cancelled)["status"] == "cancelled"
    assert site.requests_for(number) == 3


def test_a_task_outlives_its_killed_worker_and_web_server(site):
    number = site.new_post()
    site.esa.hang()
    task = site.get_post(number, tasks=True)
    wait_for(lambda: site.requests_for(number), "the request")

    site.worker.kill()
    site.web.kill()
    site.web = site.another_web()
    site.esa.release()
    site.start_worker()

    assert title(site.finished_task(task)["result"]) == "Packing guide"
    assert site.requests_for(number) == 2


def test_a_dead_worker_is_named_and_stock_and_its_summary_go_on(site):
    def summary():
        read = site.ask("resources/read", {"uri": "inventory://summary"})
        return re.sub(r"\d{4}-\d\d-\d\d.*", "", read["contents"][0]["text"])

    stored = site.new_post()
    site.get_post(stored)
    site.worker.kill()
    before = summary()

    assert "No background worker" in text(site.get_post(site.new_post()))
    assert site.get_post(stored)["structuredContent"]["stale"] is False
    assert summary() == before
    assert_stock_can_be_written_and_read(site, "NO-WORKER")
    assert summary() != before


def test_beat_sends_a_lost_message_again_and_no_message_holds_the_token(site):
    lost = site.new_post()
    site.worker.kill()
    task = site.get_post(lost, tasks=True)

    messages = take_messages(site)
    # Not `start_worker`: its trial fetch would wake the lost job before beat could.
    site.worker = site.another_worker()

    assert "mcp_endpoint.jobs.run" in messages[-1] and TOKEN not in str(messages)
    assert site.requests_for(lost) == 0
    with beat(site):
        wait_for(lambda: site.requests_for(lost), "the job to be revived")
    assert title(site.finished_task(task)["result"]) == "Packing guide"


@contextmanager
def web_without_a_broker(site):
    if "REDIS_URL" in site.product.env:
        # It takes connections and never answers, which is worse than refusing them.
        with socket.create_server(("127.0.0.1", 0)) as silent:
            web = site.another_web(REDIS_URL=f"redis://127.0.0.1:{silent.getsockname()[1]}/0")
            yield web
            web.stop()
    else:
        site.worker.kill()
        queue = site.product.folder / "data" / "queue"
        moved = queue.rename(queue.with_name("moved"))
        try:
            yield site.web
        finally:
            moved.rename(queue)


def test_a_dead_broker_is_named_and_stock_goes_on(site):
    stored = site.new_post()
    site.get_post(stored)

    with web_without_a_broker(site) as web:
        assert "queue cannot be reached" in text(site.get_post(site.new_post(), web=web))
        assert site.get_post(stored, web=web)["structuredContent"]["stale"] is False
        assert_stock_can_be_written_and_read(site, "NO-BROKER", web=web)


def test_stdio_fetches_a_post_with_no_server_running(make_product):
    async def read(product):
        arguments = [str(ROOT / "manage.py"), "mcp_stdio", "--user", "viewer"]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=product.env)
        async with Client(server) as client:
            return await client.call_tool("get_esa_post", {"url": "https://acme.esa.io/posts/1"})

    with EsaStandIn() as esa:
        esa.write(1)
        esa.script.append(Reply(500))
        product = make_product(env={"ESA_API_URL": esa.url, "ESA_API_TOKEN": TOKEN})
        product.run("migrate")
        product.user("viewer", "Viewer")

        result = anyio.run(read, product)

    assert result.structured_content["title"] == "Packing guide"
    assert not list((product.folder / "data" / "queue").glob("*.msg"))
