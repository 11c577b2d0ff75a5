"""Real web servers and Celery workers, on the filesystem transport and on Redis."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests import task_wire
from tests.esa_site import Site, esa_env
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn, Reply, event, signature
from tests.servers import ROOT, free_port, wait_for


@pytest.fixture(scope="module", params=["filesystem", "redis"])
def running_site(request, make_module_product):
    with EsaStandIn() as esa:
        with make_module_product(services=request.param == "redis", env=esa_env(esa)) as product:
            site = Site(product, esa)
            with site.http:
                yield site


@pytest.fixture
def site(running_site):
    yield running_site
    running_site.esa.always = None
    running_site.esa.release()


def text(result):
    return result["content"][0]["text"]


def announce_change(site, number):
    body = event("post_update", number)
    headers = {"X-Esa-Signature": signature(body), "Content-Type": "application/json"}
    site.http.post(
        f"{site.web.url}/webhooks/esa/", content=body, headers=headers
    ).raise_for_status()


def serve_another_web(site, **env):
    env["PUBLIC_URL"] = site.web.url
    return site.product.serve("--no-migrate", only=["web"], port=free_port(), env=env)


def assert_stock_can_be_written_and_read(site, sku, **options):
    site.apply("save_item", {"sku": sku, "name": "Gloves", "create": True}, **options)
    found = site.call("search_inventory", {"query": sku}, **options)["structuredContent"]
    assert found["results"][0]["sku"] == sku


def test_fifty_callers_of_one_post_make_one_request(site):
    number = site.new_post()
    site.esa.hang()

    with ThreadPoolExecutor(50) as pool:
        calls = [pool.submit(site.get_post, number) for _ in range(50)]
        wait_for(lambda: site.requests_for(number), "the request")
        assert_stock_can_be_written_and_read(site, "WHILE-HANGING")
        site.esa.release()

    assert {call.result()["structuredContent"]["title"] for call in calls} == {"Packing guide"}
    assert site.requests_for(number) == 1


def test_each_failure_of_esa_is_named_and_the_token_is_nowhere(site):
    statuses = (400, 401, 402, 403, 404, 500)
    failures = [(Reply(status), f"({status})") for status in statuses] + [
        (Reply(405, b""), "405"),
        (Reply(429, headers={"Retry-After": 1}), "(429)"),
        (Reply(200, b"<html>"), "not JSON"),
        (Reply(fault="cut"), "was cut"),
    ]

    for reply, hint in failures:
        site.esa.always = reply
        result = site.get_post(site.new_post())
        assert result["isError"] and hint in text(result)

    stored = site.product.run("dumpdata", "mcp_endpoint", "esa").stdout
    assert "was cut" in stored
    assert TOKEN not in stored + site.web.log + site.worker.log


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
    assert last["result"]["structuredContent"]["title"] == "Packing guide"


def test_a_task_outlives_its_killed_worker_and_web_server(site):
    number = site.new_post()
    site.esa.hang()
    task = site.get_post(number, tasks=True)
    wait_for(lambda: site.requests_for(number), "the request")

    site.worker.kill()
    site.web.kill()
    site.web = serve_another_web(site)
    site.esa.release()
    site.start_worker()

    assert site.finished_task(task)["result"]["structuredContent"]["title"] == "Packing guide"
    assert site.requests_for(number) == 2


def test_a_dead_worker_is_named_and_a_lost_message_is_sent_again(site):
    stored, lost = site.new_post(), site.new_post()
    site.get_post(stored)
    site.worker.kill()

    assert "No background worker" in text(site.get_post(site.new_post()))
    assert site.get_post(stored)["structuredContent"]["stale"] is False
    assert_stock_can_be_written_and_read(site, "NO-WORKER")

    task = site.get_post(lost, tasks=True)
    assert int(site.product.python("from config.celery import app; print(app.control.purge())"))
    site.start_worker()

    assert site.requests_for(lost) == 0
    assert site.finished_task(task)["result"]["structuredContent"]["title"] == "Packing guide"


def test_a_dead_broker_is_named_and_stock_goes_on(site):
    stored = site.new_post()
    site.get_post(stored)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        web = serve_another_web(site, REDIS_URL=f"redis://127.0.0.1:{refusing.getsockname()[1]}/0")

        assert "queue cannot be reached" in text(site.get_post(site.new_post(), web=web))
        assert site.get_post(stored, web=web)["structuredContent"]["stale"] is False
        assert_stock_can_be_written_and_read(site, "NO-BROKER", web=web)
        web.stop()


def test_a_product_is_added_from_an_esa_link_and_then_kept_warm(site):
    number = site.new_post(name="新商品: 防寒軍手", body_md="品番: GL-200\n単位: 双")
    link = f"https://{TEAM}.esa.io/posts/{number}"

    post = site.call("get_esa_post", {"url": f"{link}#comment-3"})["structuredContent"]
    facts = dict(line.split(": ") for line in [post["title"], *post["body_md"].splitlines()])
    item = {
        "sku": facts["品番"],
        "name": facts["新商品"],
        "unit": facts["単位"],
        "esa_url": post["url"],
    }
    site.apply("save_item", item | {"create": True})

    saved = site.call("get_item", {"sku": "GL-200"})
    assert saved["structuredContent"]["name"] == "防寒軍手"
    assert link in text(saved)

    site.product.python("""
        from inventory.esa import models, tasks
        models.Post.objects.all().delete()
        tasks.warm.delay()
    """)
    wait_for(lambda: site.requests_for(number) == 2, "the warming")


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
