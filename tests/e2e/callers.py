"""Clients that are cheap enough to run by the hundred, and that retry as a careful program does."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from threading import Barrier, Event
from typing import Any

PATIENCE_SECONDS = 120
# How a tool result says that the same call may succeed later.
_TRY_AGAIN = ("busy", "out of reach")


@dataclass(frozen=True)
class Answer:
    """`kind` is ok, refused (by a stock rule), busy, limited or broken (anything else).

    With no answer it is cut (the request was sent) or down (nothing was listening).
    """

    kind: str
    text: str
    data: Any = None
    replayed: bool = False
    retry_after: str | None = None


class Caller:
    """One client. It moves on to the next server with each request, as behind a balancer."""

    def __init__(self, tokens, ports, first=0):
        self.tokens = tokens
        self.tally = Counter()
        self.longest_wait = Counter()
        self._connections = [
            HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS) for port in ports
        ]
        self._turn = first

    def close(self):
        for connection in self._connections:
            connection.close()

    def tool(self, name, /, **arguments):
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self._send("mcp", "/mcp", message, {"MCP-Protocol-Version": "2025-11-25"})

    def rest(self, path, body=None, key=None):
        return self._send("api", f"/api/v1/{path}", body, {"Idempotency-Key": key} if key else {})

    def change(self, via, reference, lines):
        """One stock change, sent until it is answered. `data` is the change, by either route."""
        body = {"lines": lines, "reference": reference}
        if via == "rest":
            return insist(self.rest, "changes/", body, key=reference)
        preview = insist(self.tool, "update_inventory", **body)
        if preview.kind != "ok":
            return preview
        code = preview.data["confirmation"]
        return insist(self.tool, "update_inventory", **body, confirmation=code)

    def _send(self, audience, path, body, headers):
        connection = self._connections[self._turn % len(self._connections)]
        self._turn += 1
        headers |= {
            "Authorization": f"Bearer {self.tokens[audience]}",
            "Accept": "application/json",
            "Content-Type": "application/json",
        }
        began = time.monotonic()
        try:
            payload = body and json.dumps(body).encode()
            connection.request("POST" if body else "GET", path, payload, headers)
            response = connection.getresponse()
            answer = _answer(audience, response, response.read().decode())
        except (ConnectionError, HTTPException) as error:
            connection.close()
            answer = Answer("down" if isinstance(error, ConnectionRefusedError) else "cut", "")
        self.tally[answer.kind] += 1
        self.longest_wait |= {answer.kind: time.monotonic() - began}
        return answer


def _answer(audience, response, text):
    if audience == "api" and response.status < 300:
        return Answer("ok", text, json.loads(text), "Idempotent-Replayed" in response.headers)
    if response.status != 200:
        kinds = {429: "limited", 503: "busy"} | ({400: "refused"} if audience == "api" else {})
        retry_after = response.headers["Retry-After"]
        return Answer(kinds.get(response.status, "broken"), text, retry_after=retry_after)
    if not (result := json.loads(text).get("result")):
        return Answer("broken", text)
    text, data = result["content"][0]["text"], result.get("structuredContent")
    if result.get("isError"):
        if any(words in text for words in _TRY_AGAIN):
            return Answer("busy", text)
        return Answer("broken" if "failed unexpectedly" in text else "refused", text)
    if data.get("status") == "applied":
        return Answer("ok", text, data["result"], data.get("replayed", False))
    return Answer("ok", text, data)


def insist(send, /, *arguments, **options):
    """Repeat a request for as long as it is cut off or the server is busy."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (answer := send(*arguments, **options)).kind in ("cut", "down", "busy"):
        assert time.monotonic() < deadline, f"Never answered: {answer}"
        time.sleep(0.2)
    assert answer.kind != "broken", answer
    return answer


def together(callers, work):
    """Start `work(number, caller)` for all at the same moment, and return what each returned."""
    start = Barrier(len(callers))

    def run(number, caller):
        start.wait()
        return work(number, caller)

    with ThreadPoolExecutor(len(callers)) as pool:
        return list(pool.map(run, range(len(callers)), callers))


@contextmanager
def repeating(callers, step):
    """Have each caller do `step(number, caller, turn)` over and over while the block runs."""
    stop = Event()

    def run(number, caller):
        turn = 0
        while not stop.is_set():
            step(number, caller, turn)
            turn += 1

    with ThreadPoolExecutor(len(callers)) as pool:
        running = [pool.submit(run, *numbered) for numbered in enumerate(callers)]
        try:
            yield
        finally:
            stop.set()
            for each in running:
                each.result()


def tally(callers):
    return sum((caller.tally for caller in callers), Counter())
