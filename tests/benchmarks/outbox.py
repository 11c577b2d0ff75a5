"""What writing events adds to a one-line write and to an import.

    python -m tests.benchmarks.outbox

Measures SQLite, and PostgreSQL too if DATABASE_URL names a server on which it may make databases.
"""

import gc
import json
import statistics
import tempfile
import time
from contextlib import contextmanager, nullcontext

from tests.benchmarks.imports import HEADER, rows
from tests.benchmarks.support import cli
from tests.servers import Product


def main():
    parser = cli.parser(__doc__, rounds=7)
    parser.add_argument("--writes", type=cli.positive, default=500)
    parser.add_argument("--rows", type=cli.positive, default=5000)
    cli.add_database_option(parser)
    options = parser.parse_args()

    table = []
    for database, server in cli.databases(options.only).items():
        with tempfile.TemporaryDirectory() as home, Product(home, postgres=bool(server)) as product:
            call = f"measure({options.rounds}, {options.writes}, {options.rows})"
            times = json.loads(product.python(f"from {__spec__.name} import measure; {call}"))
        for case, pairs in times.items():
            without, with_events = (statistics.median(each) for each in zip(*pairs, strict=True))
            ratio = statistics.median(on / off for off, on in pairs)
            figures = f"{without:,.2f}", f"{with_events:,.2f}", f"{ratio - 1:+.1%}"
            table.append([f"{database}, {case}", *figures])
    cli.print_table(["", "Without, ms", "With events, ms", "Added"], table)
    cli.print_method(f"""
        "without" disconnects the outbox's receivers, so it also leaves out the notice to MCP
        subscriptions. The two take turns, and "added" is the median of their ratios:
        {options.writes} pairs of committed writes, and {options.rounds} pairs of imports
        of new items that are rolled back. Times are wall-clock.
    """)


@contextmanager
def _without_events():
    from inventory.events import receivers
    from inventory.ledger import signals

    pairs = [
        (signals.edits_recorded, receivers.record_edits),
        (signals.stock_written, receivers.record_stock),
        (signals.totals_restated, receivers.record_totals),
    ]
    assert all(signal.disconnect(receiver) for signal, receiver in pairs)
    yield
    for signal, receiver in pairs:
        signal.connect(receiver)


def _pairs(work, count):
    """Milliseconds without and with events. Which comes first alternates."""
    found = []
    for number in range(count + 1):
        pair = {}
        for events in (False, True) if number % 2 else (True, False):
            with nullcontext() if events else _without_events():
                pair[events] = work() * 1000
        found.append([pair[False], pair[True]])
    return found[1:]


def measure(rounds, writes, count):
    """Runs in the product's process."""
    from django.contrib.auth.models import User
    from django.db import transaction
    from django.test import Client

    from inventory import ledger
    from inventory.models import Location
    from inventory.spreadsheets.apply import apply_import
    from inventory.spreadsheets.options import Options
    from mcp_endpoint.oauth.tokens import issue_token

    Location.objects.create(code="BIN", parent=Location.objects.create(code="SITE"))
    ledger.save_item("BOLT", {"name": "Bolt"}, create=True)
    user = User.objects.create_superuser("benchmark")
    actor, line = ledger.Actor(user), {"action": "receive", "sku": "BOLT", "quantity": 1}
    headers = {"Authorization": f"Bearer {issue_token(user, audience='api')}", "Host": "127.0.0.1"}
    client = Client(headers=headers)
    file = "\n".join(",".join(map(str, row)).replace(", ", " ") for row in [HEADER, *rows(count)])

    def in_ledger():
        started = time.perf_counter()
        ledger.apply([ledger.Line(**line, location="BIN")], actor)
        return time.perf_counter() - started

    def through_rest():
        body, started = {"lines": [line | {"location": "BIN"}]}, time.perf_counter()
        assert client.post("/api/v1/changes/", body, "application/json").status_code == 201
        return time.perf_counter() - started

    def an_import():
        gc.collect()
        with transaction.atomic():
            started = time.perf_counter()
            assert apply_import(file.encode(), Options(), actor).change_id
            seconds = time.perf_counter() - started
            transaction.set_rollback(True)
        return seconds

    times = {
        "one line, `ledger.apply`": _pairs(in_ledger, writes),
        "one line, REST": _pairs(through_rest, writes),
        f"import of {count:,} rows": _pairs(an_import, rounds),
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
