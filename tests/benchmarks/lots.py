"""The time to issue 100 lines of an item with 100 lots, and 1,000 lines of one with 1,000.

    python -m tests.benchmarks.lots

Measures SQLite, and PostgreSQL too if DATABASE_URL names a server on which it may make databases.
"""

import multiprocessing
import os
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta

import django

from tests.benchmarks.support import cli, kept

CASES = {
    "No lot or location named": lambda number: {},
    "From a site": lambda number: {"location": "SITE-1"},
    "Each line names its lot": lambda number: {"lot": f"L{number}"},
}


def main():
    parser = cli.parser(__doc__, rounds=7)
    parser.add_argument("--sizes", type=cli.positive, nargs=2, default=[100, 1000], metavar="N")
    cli.add_database_option(parser)
    options = parser.parse_args()

    with kept.folder(options.keep) as keep:
        for database, server in cli.databases(options.only).items():
            product = kept.catalogue(keep, 100, server)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                times = process.submit(measure, product.env, options.sizes, options.rounds).result()
            rows = []
            for case in CASES:
                small, large = (statistics.median(times[case, size]) for size in options.sizes)
                rows.append([case, f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}×"])
            header = [
                database,
                *(f"{size:,} lines and lots, ms" for size in options.sizes),
                "Ratio",
            ]
            cli.print_table(header, rows)
    cli.print_method(f"""
        one call of `ledger.apply`, in a transaction that is rolled back, where each line takes one
        whole lot. The sizes take turns; a figure is the median of {options.rounds} rounds after one
        to warm up.
    """)


def measure(environment, sizes, rounds):
    """Milliseconds for each round, by case and size."""
    os.environ.clear()
    os.environ.update(environment, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    times = defaultdict(list)
    for number in range(rounds + 1):
        for case in CASES:
            for size in sizes:
                elapsed = _issue(case, size)
                if number:
                    times[case, size].append(elapsed)
    return times


def _issue(case, size):
    from django.db import transaction

    from inventory.ledger import Actor, Line, apply, save_item

    with transaction.atomic():
        save_item("LOTS", {"name": "Many lots"}, create=True)
        receipts = [
            Line(
                "receive", "LOTS", 5, "A-1", lot=f"L{n}", expires_on=date.today() + timedelta(n + 9)
            )
            for n in range(size)
        ]
        apply(receipts, Actor(None))
        issues = [Line("issue", "LOTS", 5, **CASES[case](n)) for n in range(size)]
        started = time.perf_counter()
        applied = apply(issues, Actor(None))
        elapsed = (time.perf_counter() - started) * 1000
        assert len(applied.movements) == size and not applied.movements[0].item.on_hand
        transaction.set_rollback(True)
    return elapsed


if __name__ == "__main__":
    main()
