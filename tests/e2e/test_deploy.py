"""Each step of docs/deploy.md, taken on real servers."""

import asyncio
import json
import re
import shutil
import sqlite3
import ssl
import subprocess
from contextlib import closing, contextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests import task_wire
from tests.e2e.manual import blocks, follow, owned_database
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn
from tests.servers import free_port, wait_for

MOVE = "Move from SQLite to PostgreSQL"
SHOP = """
    from django.conf import settings
    from config.demo import open_shop
    from inventory.spreadsheets.models import Upload
    open_shop(settings.DATA_DIR)
    Upload.objects.create(
        user_id=1, in_background=False, status="imported", data=bytes(range(256)),
        options={"map": ["品番\\\\=sku"]},
    )
"""
EVERY_ROW = """
    from pprint import pformat
    from django.apps import apps
    for model in apps.get_models(include_auto_created=True):
        for row in model._base_manager.order_by("pk").values():
            # It sorts the keys of JSON, whose order PostgreSQL does not keep.
            print(model._meta.label, pformat(row, width=10**9))
"""


@contextmanager
def nginx(product, port):
    """The manual's configuration, with a certificate and ports of our own. Yields TLS settings."""
    folder = product.folder
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "stock.key", "-out", "stock.pem"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject], cwd=folder, check=True)
    [site] = blocks("Proxy", "nginx")
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {scratch} {site.replace(':8000', f':{product.port}')} }}"
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for((folder / "nginx.pid").exists, "nginx", timeout=30)
            yield ssl.create_default_context(cafile=folder / "stock.pem")
        finally:
            process.terminate()


class Proxied:
    def __init__(self, product, esa, tls):
        self.url, self.esa, self.tls = product.env["PUBLIC_URL"], esa, tls
        self.server = product.serve()
        self.token = product.token(product.user("manager", "Manager"))

    def browser(self):
        headers = {"Origin": self.url}
        options = {"verify": self.tls, "trust_env": False, "timeout": 60, "follow_redirects": True}
        return httpx2.Client(base_url=self.url, headers=headers, **options)


@pytest.fixture(scope="module")
def proxied(make_module_product):
    port = free_port()
    with EsaStandIn() as esa:
        env = {"ESA_API_URL": esa.url, "ESA_API_TOKEN": TOKEN}
        product = make_module_product(env=env | {"PUBLIC_URL": f"https://127.0.0.1:{port}"})
        with product, nginx(product, port) as tls:
            yield Proxied(product, esa, tls)


def submit(browser, path, fields, **options):
    csrf = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', browser.get(path).text)[1]
    return browser.post(path, data=fields | {"csrfmiddlewaretoken": csrf}, **options)


def test_staff_sign_in_and_upload_a_large_file_through_the_proxy(proxied):
    with proxied.browser() as browser:
        credentials = {"username": "manager", "password": "manager-password"}
        home = submit(browser, "/admin/login/?next=/admin/", credentials)
        assert home.url == f"{proxied.url}/admin/"
        assert "max-age=31536000" in home.headers["Strict-Transport-Security"]
        assert all(cookie.secure for cookie in browser.cookies.jar)
        rows = "".join(f"S{number},Item,{'x' * 3000}\n" for number in range(1000))
        upload = {"file": ("items.csv", f"sku,name,notes\n{rows}".encode())}
        taken = submit(browser, "/admin/inventory/item/import/", {}, files=upload)
        assert (taken.status_code, len(taken.history)) == (200, 1)


def test_a_host_finds_the_public_addresses_and_calls_a_tool_through_the_proxy(proxied):
    with proxied.browser() as browser:
        challenge = browser.post("/mcp", json={}).headers["WWW-Authenticate"]
        resource = browser.get(re.search(r'resource_metadata="(.+?)"', challenge)[1]).json()
        assert resource["resource"] == f"{proxied.url}/mcp"
        issuer = browser.get("/.well-known/oauth-authorization-server").json()
        assert issuer["token_endpoint"] == f"{proxied.url}/oauth/token"

    async def search():
        headers = {"Authorization": f"Bearer {proxied.token}"}
        async with (
            httpx2.AsyncClient(verify=proxied.tls, headers=headers, trust_env=False) as http,
            Client(streamable_http_client(resource["resource"], http_client=http)) as client,
        ):
            return await client.call_tool("search_inventory", {"query": "gloves"})

    assert asyncio.run(search()).structured_content["results"] == []


def test_progress_comes_through_the_proxy_before_the_result_exists(proxied):
    proxied.server.wait_until_healthy()
    proxied.esa.write(1)
    proxied.esa.hang()
    call = {"name": "get_esa_post", "arguments": {"team_name": TEAM, "post_number": 1}}
    headers, body = task_wire.request(proxied.token, "tools/call", call, progress=True)
    with proxied.browser() as host, host.stream("POST", "/mcp", headers=headers, json=body) as got:
        events = (json.loads(line[5:]) for line in got.iter_lines() if line.startswith("data:"))
        assert next(events)["method"] == "notifications/progress"
        proxied.esa.release()
        assert list(events)[-1]["result"]["structuredContent"]["title"] == "Packing guide"


def test_the_log_has_the_proxys_request_id_and_the_clients_own_address(proxied):
    with proxied.browser() as browser:
        response = browser.get("/admin/login/", headers={"X-Forwarded-For": "192.0.2.1"})
    request_id = response.headers["X-Request-ID"]
    [line] = [json.loads(line) for line in proxied.server.log.splitlines() if request_id in line]
    assert (len(request_id), line["client"]) == (32, "127.0.0.1")
    [example] = [json.loads(text) for text in blocks("Health and logs", "json")[1:]]
    assert line.keys() == example.keys()


def open_shop(product):
    """Returns a manager's token."""
    product.run("migrate")
    product.python(SHOP)
    return product.token("manager")


def receive_gloves(server, token):
    """Returns how many the search then finds."""
    arguments = {"lines": [{"action": "receive", "sku": "軍手", "quantity": 1, "location": "A-1"}]}
    code = server.call(token, "update_inventory", **arguments)["structuredContent"]["confirmation"]
    assert not server.call(token, "update_inventory", **arguments, confirmation=code)["isError"]
    found = server.call(token, "search_inventory", query="ぐんて")
    return found["structuredContent"]["results"][0]["on_hand"]


def figures(server, token):
    text = server.request(token, "resources/read", {"uri": "inventory://summary"})
    return re.sub(r"\d{4}-\d\d-\d\d.\d\d:\S+", "", text["contents"][0]["text"])


def test_a_move_to_postgresql_keeps_every_row_or_copies_none(make_product):
    product = make_product()
    token = open_shop(product)
    server = product.serve(only=["web"])
    assert receive_gloves(server, token) == 46
    summary = figures(server, token)
    server.stop()
    rows = product.python(EVERY_ROW).splitlines()
    file = product.folder / "data/inventory.sqlite3"

    def refusal(path):
        done = product.run("copy_from_sqlite", path, check=False)
        assert done.returncode == 1
        [line] = done.stderr.splitlines()
        return line

    def altered(statement):
        copy = product.folder / "altered.sqlite3"
        with closing(sqlite3.connect(file)) as old, closing(sqlite3.connect(copy)) as new:
            old.backup(new)
            new.executescript(statement)
        return copy

    assert "Set DATABASE_URL" in refusal(file)
    with owned_database() as product.env["DATABASE_URL"]:
        assert "Run `migrate`" in refusal(file)
        product.run("migrate")
        assert "no file" in refusal("missing.sqlite3")
        assert "as a SQLite database" in refusal(__file__)
        too_long = altered("UPDATE inventory_hold SET reference = hex(zeroblob(100))")
        assert "inventory_hold" in refusal(too_long)

        follow(product, *blocks(MOVE, "sh"))

        assert sorted(product.python(EVERY_ROW).splitlines()) == sorted(rows)
        assert "already has users" in refusal(file)
        server = product.serve(only=["web"])
        assert figures(server, token) == summary
        assert receive_gloves(server, token) == 47
        server.stop()
