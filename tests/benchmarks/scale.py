"""Response times at 10,000 and at 1,000,000 items and movements.

    python -m tests.benchmarks.scale [--keep FOLDER]

Measures SQLite, and PostgreSQL too if DATABASE_URL names a server on which it may make databases.
The large catalogue takes some minutes to build, and over a gigabyte on each database.
"""

import multiprocessing
import statistics
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

from tqdm import trange

from tests.benchmarks.support import cli, kept
from tests.benchmarks.support import scale_probe as probe


def main():
    parser = cli.parser(__doc__, rounds=7)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 1_000_000], metavar="N")
    cli.add_database_option(parser)
    options = parser.parse_args()
    if not 100 <= options.sizes[0] < options.sizes[1] <= 10**7:
        parser.error("Give the smaller size first, and both between 100 and 10,000,000.")

    with kept.folder(options.keep) as keep, ExitStack() as stack:
        processes = {}
        for database, server in cli.databases(options.only).items():
            for size in options.sizes:
                product = kept.catalogue(keep, size, server)
                process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
                processes[database, size] = stack.enter_context(process)
                process.submit(probe.open_catalogue, product.env, size).result()
        figures = measure(processes, options.rounds)

    for database, by_label in figures.items():
        header = [database, *(f"{size:,} items, ms" for size in options.sizes), "Ratio"]
        rows = []
        for label, by_size in by_label.items():
            small, large = (statistics.median(by_size[size]) for size in options.sizes)
            rows.append([label, f"{small:.2f}", f"{large:.2f}", f"{large / small:.2f}×"])
        cli.print_table(header, rows)
    cli.print_method(f"""
        generated catalogues in English and Japanese, with as many movements as items, and
        10,000 locations three levels deep. Each has a
        process of its own, which calls the REST views that the tools dispatch to, and the admin,
        through Django's whole stack with the token and permission checks and no network. They take
        turns; a figure is the median of {options.rounds} rounds after one to warm up. A round has
        {probe.SEARCHES_OF_EACH_KIND} searches of each kind, and the median of {probe.CALLS} of each
        other call, but only one of a site user's summary and reorder report.
    """)


def measure(processes, rounds):
    """Milliseconds for each round, by database, measure and size. Round 0 only warms up."""
    figures = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for number in trange(rounds + 1, desc="Rounds", disable=None):
        for name in probe.MEASURES:
            for (database, size), process in list(processes.items())[:: (-1) ** number]:
                for label, figure in process.submit(probe.measure, name, number).result().items():
                    if number:
                        figures[database][label][size].append(figure)
    return figures


if __name__ == "__main__":
    main()
