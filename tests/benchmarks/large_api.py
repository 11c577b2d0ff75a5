"""What `tools/list` and `search_api` cost at 200 and at 2,000 operations.

python -m tests.benchmarks.large_api
"""

import statistics
import tempfile
import time
from collections import defaultdict

from tests.benchmarks.support import cli
from tests.servers import Product

SIZES = (200, 2000)
CALLS = 20
# Every operation has the field `title`, so the last request matches the whole API.
REQUESTS = ("add a sales order", "show the draft invoices", "change the title of an order")


def measure(rounds):
    """Runs in the product's process."""
    from django.contrib.auth.models import User
    from django.test import override_settings

    from mcp_endpoint.registry.endpoint import endpoint, registry
    from mcp_endpoint.testing import MCPClient
    from tests.mcp_endpoint.registry.large_api import large_urlconf

    client = MCPClient(User.objects.create_user("reader"))

    def search(query):
        assert len(client.call("search_api", query=query).data["results"]) == 5

    calls = {"`tools/list`": client.tools}
    calls |= {f"`search_api`: {query}": lambda query=query: search(query) for query in REQUESTS}
    times = defaultdict(list)
    override_settings(ALLOWED_HOSTS=["testserver"]).enable()
    client.tools()
    for _ in range(rounds):
        for size in SIZES:
            registry.__init__()
            endpoint.api("/api/", read_scope="inventory:read", write_scope="inventory:write")
            with override_settings(ROOT_URLCONF=large_urlconf(size)):
                times["First call of each", size].append(sum(map(_milliseconds, calls.values())))
                for name, call in calls.items():
                    each = [_milliseconds(call) for _ in range(CALLS)]
                    times[name, size].append(statistics.median(each))
    rows = []
    for name in dict.fromkeys(name for name, _ in times):
        small, large = (times[name, size] for size in SIZES)
        ratio = statistics.median(large) / statistics.median(small)
        rows.append([name, cli.spread(small, 1), cli.spread(large, 1), f"{ratio:.1f}×"])
    cli.print_table(["Call", *(f"{size:,} operations, ms" for size in SIZES), "Ratio"], rows)


def _milliseconds(call):
    started = time.process_time()
    call()
    return (time.process_time() - started) * 1000


def main():
    rounds = cli.parser(__doc__, rounds=5).parse_args().rounds
    env = {"MCP_RATE_LIMIT": "off", "LOG_LEVEL": "error"}
    with tempfile.TemporaryDirectory() as folder, Product(folder, env=env) as product:
        product.run("migrate")
        print(product.python(f"from {__spec__.name} import measure; measure({rounds})"), "\n")
    cli.print_method(
        f"""Generated viewsets of five operations each, under `endpoint.api`. Calls go through
        `/mcp` with Django's test client and an OAuth token, on SQLite. Each round builds both
        sizes afresh, and takes the median CPU time of {CALLS} calls after the first. Median
        (lowest–highest) of {rounds} rounds."""
    )


if __name__ == "__main__":
    main()
