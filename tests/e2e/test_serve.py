import json
import os
import signal
import socket

import httpx2
import pytest

from tests.servers import running_processes, wait_for


def all_gone(pids):
    return not set(pids) & set(running_processes())


@pytest.fixture(scope="module")
def server(make_module_product):
    server = make_module_product(empty=True).serve()
    server.wait_until_healthy()
    return server


def test_a_first_start_says_where_things_are_and_how_to_make_a_user(server):
    assert f"{server.url}/admin/" in server.output
    assert server.mcp_url in server.output
    assert "createsuperuser" in server.output


def test_static_files_are_served_with_debug_off(server):
    assert httpx2.get(f"{server.url}/static/admin/css/base.css").status_code == 200
    missing = httpx2.get(f"{server.url}/no-such-page/")
    assert missing.status_code == 404
    assert "DEBUG" not in missing.text


def test_the_log_is_json_and_names_the_request(server):
    request_id = httpx2.get(f"{server.url}/admin/login/?code=secret").headers["X-Request-ID"]
    lines = [json.loads(line) for line in server.log.splitlines()]
    [line] = [line for line in lines if line.get("request_id") == request_id]
    assert (line["path"], line["status"]) == ("/admin/login/", 200)
    assert "secret" not in server.log
    assert [line for line in lines if line["level"] != "INFO"] == []


def test_other_commands_know_the_served_address(server):
    code = "from django.conf import settings; print(settings.PUBLIC_URL)"
    assert server.product.python(code) == server.url


def test_a_second_server_on_the_port_is_refused_in_one_line(server):
    done = server.product.run("serve", f"--port={server.port}", check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert f"Port {server.port} is in use" in line


@pytest.mark.parametrize("part", ["--queues=default", "--queues=outside", " beat", "granian"])
def test_a_killed_process_is_replaced_and_its_children_go_with_it(server, part):
    before = server.pids(part)
    os.kill(before[0], signal.SIGKILL)
    wait_for(lambda: all_gone(before) and server.pids(part), "a new process")
    server.product.python("from django.core.cache import cache; cache.clear()")
    server.wait_until_healthy()


def test_a_killed_web_worker_is_replaced(server):
    _, worker = server.pids("granian")
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: all_gone([worker]), "the worker to end")
    server.wait_until_healthy()


def test_a_web_worker_that_keeps_dying_does_not_stop_the_other(make_product):
    server = make_product().serve(only=["web"], workers=2)

    def workers():
        family = running_processes()
        return [
            pid for pid in server.pids("granian") if family.get(pid, [0])[0] != server.process.pid
        ]

    wait_for(lambda: len(workers()) == 2, "both workers")
    healthy, killed = workers()[0], set()
    for _ in range(3):
        [victim] = wait_for(lambda: set(workers()) - killed - {healthy}, "a new worker")
        os.kill(victim, signal.SIGKILL)
        killed.add(victim)
    wait_for(lambda: set(workers()) - killed - {healthy}, "a new worker")
    assert healthy in workers()
    assert server.health()["database"] == "ok"


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)]
)
def test_no_process_outlives_serve(make_product, number, status):
    server = make_product().serve(workers=2)
    family = server.pids()
    assert len(server.pids("granian")) == 4
    server.process.send_signal(number)
    assert server.process.wait(30) == status
    wait_for(lambda: all_gone(family), "the children to end", timeout=5)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


def test_asgi_on_postgresql_and_redis_is_healthy(make_product):
    server = make_product(services=True).serve(asgi=True)
    server.wait_until_healthy()
    assert httpx2.get(f"{server.url}/admin/login/").status_code == 200
    assert server.stop() == 0


def test_no_migrate_refuses_a_database_that_is_behind(make_product):
    product = make_product(empty=True)
    done = product.run("serve", "--no-migrate", f"--port={product.port}", check=False)
    assert done.returncode == 1
    assert "Run `migrate` first" in done.stderr
