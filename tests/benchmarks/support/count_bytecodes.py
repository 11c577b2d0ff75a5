"""Run by `hot_path` in the product's environment. Prints the bytecodes of a search, as JSON."""

import io
import json
import random
import sys
from collections import Counter
from urllib.parse import urlencode

from config.wsgi import application

# isort: split
from django.contrib.auth.models import User

from mcp_endpoint.audit.buffer import buffer
from mcp_endpoint.oauth.tokens import issue_token
from tests.benchmarks.support.catalogue import queries
from tests.benchmarks.support.kept import USER
from tests.benchmarks.support.load import PROTOCOL


def search(audience, token, query):
    params = {"name": "search_inventory", "arguments": {"query": query}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    body = json.dumps(message).encode() if audience == "mcp" else b""
    environ = {
        "REQUEST_METHOD": "POST" if body else "GET",
        "PATH_INFO": "/mcp" if body else "/api/v1/search/",
        "QUERY_STRING": "" if body else urlencode({"query": query}),
        "CONTENT_TYPE": "application/json",
        "CONTENT_LENGTH": str(len(body)),
        "HTTP_HOST": "127.0.0.1",
        "HTTP_AUTHORIZATION": f"Bearer {token}",
        "HTTP_MCP_PROTOCOL_VERSION": PROTOCOL,
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(body),
    }
    response = application(environ, lambda status, headers: None)
    assert b'"results"' in response.content, response.content
    response.close()


def count(work, parts):
    """Each bytecode goes to the innermost of the `parts` that is running."""
    counts, running = Counter(), [""]

    def on_call(frame, event, argument):
        name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
        running.append(parts.get(name, running[-1]))
        frame.f_trace_opcodes, frame.f_trace_lines = True, False
        return on_event

    def on_event(frame, event, argument):
        if event == "opcode":
            counts[running[-1]] += 1
        elif event == "return":
            running.pop()
        return on_event

    sys.settrace(on_call)
    try:
        work()
    finally:
        sys.settrace(None)
    return counts


def measure(audience, mix, parts):
    token = issue_token(User.objects.get(username=USER), audience=audience, days=1)

    def work():
        for query in mix:
            search(audience, token, query)
        buffer._flush()

    work()
    return {part: total / len(mix) for part, total in count(work, parts).items()}


if __name__ == "__main__":
    buffer._writing = True  # Only this thread is traced, so it writes the audit rows too.
    items, parts, rng = int(sys.argv[1]), json.loads(sys.argv[2]), random.Random(0)
    mix = [query for _ in range(5) for query in queries(items, rng).values()]
    print(json.dumps([measure(audience, mix, parts) for audience in ("mcp", "api")]))
