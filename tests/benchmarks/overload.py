"""While one user floods a web process, how quick are refusals, and is a colleague still served?

    python -m tests.benchmarks.overload [--asgi] [--only sqlite]

Quiet and flooded rounds alternate. Set DATABASE_URL to measure PostgreSQL too.
"""

import statistics
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from uuid import uuid4

from tests.benchmarks.support import cli
from tests.e2e.callers import Caller, repeating
from tests.e2e.warehouse import NO_RATE_LIMIT, Warehouse, line
from tests.servers import Product

SKUS = [f"LOAD-{number}" for number in range(10)]
# The flood's clients take this long to start, and the colleague is timed only after it.
START_SECONDS = 1


def search(caller, sku):
    return caller.tool("search_inventory", query="bolt")


def read(caller, sku):
    return caller.rest(f"items/{sku}/")


def preview(caller, sku):
    return caller.tool("update_inventory", lines=[line("issue", sku)])


def write(caller, sku):
    return caller.rest("changes/", {"lines": [line("issue", sku)]}, key=str(uuid4()))


MIX = [search, preview, search, write, read]


def flood(tokens, port, clients, seconds):
    """Runs in a process of its own, so that the colleague does not wait for these threads."""
    callers = [Caller(tokens, [port]) for _ in range(clients)]
    waits = defaultdict(list)

    def step(number, caller, turn):
        began = time.perf_counter()
        answer = MIX[(number + turn) % len(MIX)](caller, SKUS[number % len(SKUS)])
        waits[answer.kind].append(time.perf_counter() - began)

    with repeating(callers, step):
        time.sleep(seconds)
    return waits


def work(colleague, seconds, waits):
    """Searches and writes in turn. Adds how long each took to `waits[call, kind of answer]`."""
    end = time.perf_counter() + seconds
    for turn in count():
        if (began := time.perf_counter()) > end:
            return
        call = (search, write)[turn % 2]
        kind = call(colleague, SKUS[turn % len(SKUS)]).kind
        waits[call, kind].append(time.perf_counter() - began)


def measure(warehouse, options):
    port = warehouse.serve(asgi=options.asgi).port
    warehouse.stock(1_000_000, *SKUS)
    colleague = warehouse.caller("manager")
    quiet, flooded, floods = (defaultdict(list) for _ in range(3))
    for call in MIX:
        call(colleague, SKUS[0])  # Each loads code on first use.
    with ProcessPoolExecutor(1) as pool:
        for _ in range(options.rounds):
            work(colleague, options.seconds / 4, quiet)
            seconds = options.seconds + START_SECONDS
            running = pool.submit(flood, warehouse.tokens["clerk"], port, options.clients, seconds)
            time.sleep(START_SECONDS)
            work(colleague, options.seconds, flooded)
            for kind, waits in running.result().items():
                floods[kind] += waits
    assert set(floods) == {"ok", "busy"}, f"The flood's answers were {set(floods)}."

    def slowdown(call):
        usual, slowed = (statistics.median(each[call, "ok"] or [0]) for each in (quiet, flooded))
        return f"{usual * 1000:.0f} → {slowed * 1000:.0f}" if slowed else "None answered"

    kinds = Counter(kind for (_, kind), waits in flooded.items() for _ in waits)
    refusals = floods["busy"]
    return [
        f"{len(floods['ok']):,}; {len(refusals):,}",
        f"{statistics.quantiles(refusals, n=100)[98]:.2f}; {max(refusals):.2f}",
        f"{kinds['ok']} of {kinds.total()}",
        slowdown(search),
        slowdown(write),
        f"{max(max(waits, default=0) for waits in flooded.values()):.2f}",
    ]


def main():
    parser = cli.parser(__doc__, rounds=3, keeps=False)
    parser.add_argument("--clients", type=cli.positive, default=200, help="of the flood")
    parser.add_argument("--seconds", type=cli.positive, default=8, help="of each flood")
    parser.add_argument("--asgi", action="store_true")
    cli.add_database_option(parser)
    options = parser.parse_args()

    rows = []
    for name, server in cli.databases(options.only).items():
        with (
            tempfile.TemporaryDirectory() as folder,
            Product(folder, postgres=bool(server), env=NO_RATE_LIMIT) as product,
        ):
            rows.append([name, *measure(Warehouse(product), options)])
    header = ["Database", "Flood: answered; refused", "Refusal, s: p99; slowest"]
    header += ["Colleague: answered", "Search, ms", "Write, ms", "Slowest, s"]
    cli.print_table(header, rows)
    cli.print_method(f"""
        `serve` with one {"ASGI" if options.asgi else "WSGI"} process and the rate limit out of
        reach. One user's {options.clients} clients search, read, preview and write over `/mcp` and
        REST, with no pause even after a refusal, in {options.rounds} rounds of {options.seconds} s.
        A colleague searches and writes in turn, without retrying; those times are medians, quiet →
        flooded. All times are as the clients see them, on the same machine.
    """)


if __name__ == "__main__":
    main()
