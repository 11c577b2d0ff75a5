"""How much slower is search while 50 hosts listen for changes, and nothing changes?

    python -m tests.benchmarks.listeners [--asgi] [--services]

Two web servers share a database, and the hosts listen to one of them. Searches go to each in turn.
Since the servers also share the cores, the listeners' own CPU time is measured too.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

from tests import task_wire
from tests.benchmarks.hanging_esa import import_items
from tests.e2e.warehouse import NO_RATE_LIMIT, Warehouse
from tests.servers import Product

LISTENERS = 50
ROUNDS = 30
SEARCHES = 100
IDLE_SECONDS = 10


def listen(stack, server, token, uri):
    params = {"notifications": {"resourceSubscriptions": ["inventory://summary", uri]}}
    headers, body = task_wire.request(token, "subscriptions/listen", params, progress=True)
    host = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, timeout=60)))
    host.request("POST", "/mcp", json.dumps(body), headers | {"Content-Type": "application/json"})
    first = next(each for each in stack.enter_context(host.getresponse()) if b"jsonrpc" in each)
    assert uri.encode() in first, first


def time_searches(caller):
    began = time.perf_counter()
    for _ in range(SEARCHES):
        assert len(caller.tool("search_inventory", query="軍手").data["results"]) == 10
    return (time.perf_counter() - began) / SEARCHES


def cpu_seconds(server):
    stats = [Path(f"/proc/{pid}/stat").read_text() for pid in server.pids("granian")]
    ticks = [stat.rpartition(")")[2].split()[11:13] for stat in stats]
    return sum(int(user) + int(system) for user, system in ticks) / os.sysconf("SC_CLK_TCK")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--asgi", action="store_true")
    parser.add_argument("--services", action="store_true", help="use DATABASE_URL and REDIS_URL")
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        product = stack.enter_context(Product(folder, services=options.services, env=NO_RATE_LIMIT))
        warehouse = Warehouse(product)
        import_items(product)
        servers = [warehouse.serve(asgi=options.asgi) for _ in range(2)]
        callers = [warehouse.caller(servers=[server]) for server in servers]
        for number in range(LISTENERS):
            uri = f"inventory://items/S{number:05}"
            listen(stack, servers[1], warehouse.tokens["manager"]["mcp"], uri)

        rounds = [[time_searches(caller) for caller in callers] for _ in range(ROUNDS + 1)][1:]
        before = cpu_seconds(servers[1])
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(servers[1]) - before) / IDLE_SECONDS

    alone, listened = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    ratio = statistics.median(slowed / usual for usual, slowed in rounds)
    print(f"A search: {alone:.2f} ms alone, {listened:.2f} ms beside the listeners: {ratio:.2f}x")
    print(f"The listeners use {share:.1%} of a core.")


if __name__ == "__main__":
    main()
