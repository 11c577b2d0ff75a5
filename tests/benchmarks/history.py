"""Reports, pages and a back-dated receipt, after 100,000 and after 1,000,000 movements.

    python -m tests.benchmarks.history [--costing fifo] [--keep FOLDER]

Measures SQLite, and PostgreSQL too if DATABASE_URL names a server on which it may make databases.
"""

import multiprocessing
import os
import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

import django
from tqdm import trange

from inventory.costing import METHODS
from tests.benchmarks.support import cli, kept

_calls = {}


def main():
    parser = cli.parser(__doc__, rounds=5)
    parser.add_argument(
        "--sizes", type=cli.positive, nargs=2, default=[100_000, 1_000_000], metavar="N"
    )
    parser.add_argument("--costing", choices=METHODS, default="standard")
    parser.add_argument("--match", default="", metavar="TEXT", help="only calls with this name")
    cli.add_database_option(parser)
    options = parser.parse_args()

    with kept.folder(options.keep) as keep:
        for database, server in cli.databases(options.only).items():
            products = [kept.catalogue(keep, n, server, "history") for n in options.sizes]
            rows = [
                [name, f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}×"]
                for name, (small, large) in measure(products, options).items()
            ]
            header = [database, *(f"{size:,} movements, ms" for size in options.sizes), "Ratio"]
            cli.print_table(header, rows)
    cli.print_method(f"""
        5,000 items with 275 movements a day and no closed month, valued by {options.costing}. Each
        size has a process that calls REST and the admin through Django's whole stack, with no
        network. They take turns; a figure is the median of {options.rounds} rounds after one to
        warm up: CPU time on SQLite, elapsed time on PostgreSQL.
    """)


def measure(products, options):
    """The median milliseconds of each call, for each product."""
    times = defaultdict(lambda: [[] for _ in products])
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in products]
        for process, product in zip(processes, products, strict=True):
            names = process.submit(_open, product.env | {"COSTING": options.costing}).result()
        for number in trange(options.rounds + 1, desc="Rounds", disable=None):
            for name in (name for name in names if options.match in name):
                for index, process in list(enumerate(processes))[:: (-1) ** number]:
                    times[name][index].append(process.submit(_time, name).result())
    return {name: [statistics.median(each[1:]) for each in both] for name, both in times.items()}


def _open(environment):
    os.environ.clear()
    os.environ.update(environment, DJANGO_SETTINGS_MODULE="config.settings")
    os.environ.update(PUBLIC_URL="http://localhost", LOG_LEVEL="ERROR")
    django.setup()
    from django.contrib.auth.models import User
    from django.test import Client
    from django.utils import timezone

    from inventory.tasks import keep_up_with_history
    from mcp_endpoint.oauth.tokens import issue_token

    keep_up_with_history()
    user = User.objects.get(username=kept.USER)
    bearer = f"Bearer {issue_token(user, audience='api', days=1)}"
    api = Client(headers={"host": "localhost", "authorization": bearer})
    browser = Client(headers={"host": "localhost"})
    browser.force_login(user)

    until = timezone.localdate().replace(day=1) - timedelta(1)
    month, middle = f"since={until.replace(day=1)}&until={until}", until.replace(day=15)
    days = f"occurred_on__gte={until.replace(day=1)}&occurred_on__lt={until + timedelta(1)}"
    reports = {
        "flow, a month": f"flow/?{month}",
        "flow by party": f"flow/?{month}&group_by=party",
        "flow by location": f"flow/?{month}&group_by=location",
        "valuation, past": f"valuation/?as_of={middle}",
        "valuation, today": "valuation/",
        "location, past": f"location/?location=A-1&as_of={middle}",
        "top_movers, a month": f"top_movers/?{month}",
        "top_movers, a year": "top_movers/?within_days=360",
        "idle": "idle/?within_days=30",
        "reorder": "reorder/",
        "changes, a month": f"changes/?{month}",
    }
    pages = {
        "home": "",
        "top movers, a month": f"inventory/item/reports/top_movers/?{month}",
        "flow, a month": f"inventory/item/reports/flow/?{month}",
        "month end": "inventory/item/month-end/",
        "an item": "inventory/item/7/change/",
        "movements": "inventory/movement/",
        "movements, search for a SKU": "inventory/movement/?q=SKU-0007",
        "movements, search for a common word": "inventory/movement/?q=washer",
        "movements, a month": f"inventory/movement/?{days}",
        "movements of an action": "inventory/movement/?action__exact=issue",
        "movements of a location": "inventory/movement/?location=A-1",
        "movements of a party": "inventory/movement/?party=Customer+7",
        "movements of a user, none": f"inventory/movement/?user={kept.USER}",
        "movements of a lot, none": "inventory/movement/?lot=L1",
        "movements of a reference, none": "inventory/movement/?reference=SO-1",
        "changes": "inventory/change/",
    }
    _calls.update(
        {name: partial(_get, api, f"/api/v1/reports/{to}") for name, to in reports.items()}
    )
    _calls["movements, a month"] = partial(_get, api, f"/api/v1/movements/?{month}")
    _calls["back-dated receipt"] = partial(_receive, middle)
    _calls.update(
        {f"admin: {name}": partial(_get, browser, f"/admin/{to}") for name, to in pages.items()}
    )
    return list(_calls)


def _get(client, path):
    response = client.get(path)
    assert response.status_code == 200, (path, response.status_code, response.content[:300])


def _receive(day):
    from django.db import transaction

    from inventory.ledger import Actor, Line, apply

    with transaction.atomic():
        apply([Line("receive", "SKU-0007", 5, unit_cost=99)], Actor(None), occurred_on=day)
        transaction.set_rollback(True)


def _time(name):
    # SQLite works in this process, so its CPU time is the whole cost, and steadier than the clock.
    clock = time.perf_counter if "DATABASE_URL" in os.environ else time.process_time
    started = clock()
    _calls[name]()
    return (clock() - started) * 1000


if __name__ == "__main__":
    main()
