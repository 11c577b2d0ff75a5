"""A local HTTP server that answers as esa's API is documented to, or fails as told."""

import hmac
import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-token-5f1c9a7e"
WEBHOOK_SECRET = "stand-in-secret-0b83d2"
TEAM = "acme"


def event(kind, number=1, team=TEAM):
    post = {"number": number, "name": "From the event", "body_md": "From the event"}
    return json.dumps({"kind": kind, "team": {"name": team}, "post": post}).encode()


def signature(body, secret=WEBHOOK_SECRET):
    return f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"


@dataclass
class Reply:
    status: int = 200
    body: bytes = b'{"error": "some_error", "message": "Words from esa"}'
    headers: dict = field(default_factory=dict)
    # "cut" stops in the middle of the body, "drop" before the headers, "trickle" never ends.
    fault: str = ""


class EsaStandIn:
    """`script` is replies to give first; `always` one for every request; `hang()` holds them."""

    def __init__(self):
        self.posts = {}
        self.requests = []
        self.script = deque()
        self.always = None
        self.limit = 300
        self.resets_at = int(time.time()) + 900
        self._open = threading.Event()
        self._open.set()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def write(self, number, name="Packing guide", body_md="Fold the box.", team=TEAM, **fields):
        self.posts[team, number] = {
            "number": number,
            "name": name,
            "full_name": f"Warehouse/{name}",
            "category": "Warehouse",
            "body_md": body_md,
            "body_html": "<p>…</p>",
            "url": f"https://{team}.esa.io/posts/{number}",
            "updated_at": "2026-04-01T09:30:00+09:00",
            "wip": False,
            **fields,
        }

    def hang(self):
        self._open.clear()

    def release(self):
        self._open.set()

    def answer(self, target, authorization):
        self.requests.append(target)
        self._open.wait()
        if self.script:
            return self.script.popleft()
        if self.always:
            return self.always
        if authorization != f"Bearer {TOKEN}":
            return Reply(401)
        url = urlsplit(target)
        route = re.fullmatch(r"/v1/teams/([a-z0-9-]+)/posts(?:/(\d+))?", url.path)
        if route and route[2]:
            payload = self.posts.get((route[1], int(route[2])))
        else:
            payload = route and self._search(route[1], dict(parse_qsl(url.query)))
        headers = {
            "X-RateLimit-Limit": self.limit,
            "X-RateLimit-Remaining": max(0, self.limit - len(self.requests)),
            "X-RateLimit-Reset": self.resets_at,
        }
        if not payload:
            return Reply(404, headers=headers)
        return Reply(200, json.dumps(payload).encode(), headers)

    def _search(self, team, query):
        found = [
            post
            for (its_team, _), post in self.posts.items()
            if its_team == team and query["q"] in post["name"] + post["body_md"]
        ]
        page, size = int(query.get("page", 1)), min(100, int(query.get("per_page", 20)))
        return {
            "posts": found[(page - 1) * size : page * size],
            "next_page": page + 1 if page * size < len(found) else None,
            "total_count": len(found),
        }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.stand_in.answer(self.path, self.headers["Authorization"])
        if reply.fault == "drop":
            return
        with suppress(ConnectionError):
            self.send_response(reply.status)
            promised = len(reply.body) + (10_000 if reply.fault else 0)
            for name, value in {"Content-Length": promised, **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)
            while reply.fault == "trickle":
                self.wfile.write(b" ")
                time.sleep(0.05)

    def log_message(self, *arguments):
        pass
