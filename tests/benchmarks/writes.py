"""An ordinary write through REST, in this clone against other versions of the project.

git worktree add ../released 048f817
python -m tests.benchmarks.writes ../released
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import django

from tests.benchmarks.support import cli

ROOT = Path(__file__).resolve().parents[2]
ITEMS = 20

_opened = SimpleNamespace()


def main():
    parser = cli.parser(__doc__, rounds=15)
    parser.add_argument("others", type=Path, nargs="+", metavar="CLONE")
    options = parser.parse_args()
    cases = {str(path): (path.resolve(), "standard") for path in options.others}
    cases |= {"This clone": (ROOT, "standard"), "This clone, fifo": (ROOT, "fifo")}

    times = {name: [] for name in cases}
    with ExitStack() as stack:
        processes = {}
        for name, case in cases.items():
            process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            processes[name] = stack.enter_context(process)
            process.submit(_open, *case, folder).result()
        for number in range(options.rounds + 1):
            for name, process in list(processes.items())[:: (-1) ** number]:
                times[name].append(process.submit(_write).result())

    first, rows = next(iter(times.values()))[1:], []
    for name, (_warming, *rounds) in times.items():
        ratio = statistics.median(own / other for own, other in zip(rounds, first, strict=True))
        rows.append([name, cli.spread(rounds, 2), f"{ratio:.2f}×"])
    cli.print_table(["SQLite", "CPU a write, ms", "Against the first"], rows)
    cli.print_method(f"""
        each version has a process and a new database. A round posts a one-line receipt and a
        one-line issue for each of {ITEMS} items, through Django's whole stack with no network.
        They take turns; figures are medians of {options.rounds} rounds after one to warm up.
    """)


def _open(clone, costing, folder):
    sys.path.insert(0, str(clone))
    os.environ.pop("DATABASE_URL", None)
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", INVENTORY_DATA_DIR=folder)
    os.environ.update(PUBLIC_URL="http://localhost", LOG_LEVEL="ERROR", COSTING=costing)
    django.setup()
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from django.test import Client

    from inventory import ledger
    from mcp_endpoint.oauth.tokens import issue_token

    assert Path(ledger.__file__).is_relative_to(clone)
    call_command("migrate", verbosity=0)
    user = User.objects.create_user("benchmark")
    user.groups.add(Group.objects.get(name="Clerk"))
    for number in range(ITEMS):
        ledger.save_item(f"S{number}", {"name": f"Item {number}", "unit_cost": 100}, create=True)
    bearer = f"Bearer {issue_token(user, audience='api', days=1)}"
    _opened.api = Client(headers={"host": "localhost", "authorization": bearer})


def _write():
    started = time.process_time()
    for number in range(ITEMS):
        for action, quantity in (("receive", 5), ("issue", 4)):
            lines = [{"action": action, "sku": f"S{number}", "quantity": quantity}]
            response = _opened.api.post("/api/v1/changes/", {"lines": lines}, "application/json")
            assert response.status_code == 201, response.content
    return (time.process_time() - started) * 1000 / (2 * ITEMS)


if __name__ == "__main__":
    main()
