"""A token that floods the server is turned away before Django, and nobody else is."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue
from threading import Event

import pytest
from django.http import HttpResponse

from config.web import floods


class Site:
    """`…/hold` stays inside until it is let go, and `…/busy` is refused by the cap."""

    def __init__(self, interface):
        self.get = getattr(self, f"_{interface}")
        self.held, self.let_go = Queue(), Event()

    @contextmanager
    def holding(self, count):
        self.let_go.clear()
        with ThreadPoolExecutor(count) as pool:
            try:
                for _ in range(count):
                    pool.submit(self.get, "/api/hold", "flood")
                    self.held.get(timeout=30)
                yield
            finally:
                self.let_go.set()

    def _status(self, path):
        if path.endswith("hold"):
            self.held.put(True)
            self.let_go.wait(30)
        return 503 if path.endswith("busy") else 200

    def _wsgi(self, path, token):
        statuses = []

        def application(environ, start_response):
            statuses.append(self._status(path))
            return HttpResponse(b"inside", status=statuses[0])

        environ = {"PATH_INFO": path, "HTTP_AUTHORIZATION": token}
        shedding = floods.shed_wsgi_floods(application)
        body = b"".join(shedding(environ, lambda status, _: statuses.append(int(status[:3]))))
        return statuses[0], body

    def _asgi(self, path, token):
        sent = []

        async def application(scope, receive, send):
            await send({"status": self._status(path)})
            await send({"body": b"inside"})

        async def send(message):
            sent.append(message)

        scope = {"path": path, "headers": [(b"authorization", token.encode())]}
        asyncio.run(floods.shed_asgi_floods(application)(scope, None, send))
        return sent[0]["status"], sent[1]["body"]


@pytest.fixture(params=["wsgi", "asgi"])
def site(request, monkeypatch):
    monkeypatch.setattr(floods, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(floods, "_CALM_SECONDS", 60)
    monkeypatch.setattr(floods, "_SETTLED_SECONDS", 60)
    monkeypatch.setattr(floods, "MOST_INSIDE", 4)
    monkeypatch.setattr(floods, "MOST_INSIDE_IN_A_FLOOD", 2)
    return Site(request.param)


def test_a_burst_is_let_in_until_the_cap_refuses_part_of_it(site, caplog):
    with site.holding(3):
        assert site.get("/mcp", "flood") == (200, b"inside")
        assert site.get("/api/busy", "flood") == (503, b"inside")
        (status, mcp), (_, rest) = site.get("/mcp", "flood"), site.get("/api/items", "flood")
        assert site.get("/mcp", "colleague") == site.get("/healthz", "flood") == (200, b"inside")
    assert status == 503
    assert json.loads(mcp)["error"]["message"] == json.loads(rest)["detail"]
    assert caplog.text.count("flooding") == 1
    assert site.get("/mcp", "flood") == (200, b"inside")


def test_calls_that_wait_for_a_job_do_not_keep_a_flood_going(site, monkeypatch):
    with site.holding(3):
        site.get("/api/busy", "flood")
        assert site.get("/mcp", "flood")[0] == 503
        monkeypatch.setattr(floods, "_SETTLED_SECONDS", 0)
        assert site.get("/mcp", "flood") == (200, b"inside")


def test_no_token_ever_has_more_than_the_most_inside(site):
    with site.holding(4):
        assert site.get("/mcp", "flood")[0] == 503


def test_a_503_to_a_token_with_few_requests_starts_no_flood(site):
    with site.holding(1):
        site.get("/api/busy", "flood")
        assert not floods._senders.get("flood", floods._senders.get(b"flood")).flooding_until
