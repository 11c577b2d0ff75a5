"""How an import's time and memory grow with its rows, and how it compares with bulk_create.

    python -m tests.benchmarks.imports [--keep FOLDER]

Measures SQLite, and PostgreSQL too if DATABASE_URL names a server on which it may make databases.
"""

import csv
import json
import resource
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from decimal import Decimal

from openpyxl import Workbook

from tests.benchmarks.support import cli, kept
from tests.servers import Product

HEADER = ["sku", "name", "location", "quantity", "barcode", "category", "unit_cost"]
NOUNS = ["hex bolt", "washer", "USBケーブル", "軍手", "packing tape", "ボールペン", "drill bit"]


def rows(count):
    for n in range(count):
        name = f"{NOUNS[n % len(NOUNS)]} {n % 997} mm, type {n}"
        cost = Decimal(n % 9973) / 100
        yield [f"SKU-{n:07}", name, f"A-{n % 200}", n % 500 + 1, f"049{n:010}", f"C{n % 30}", cost]


def write_file(path, count):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([HEADER, *rows(count)])
        return
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [HEADER, *rows(count)]:
        sheet.append(row)
    book.save(path)


def measure(kind, count, path):
    """Runs in the product's process."""
    from django.core.management import call_command

    from inventory.models import Balance, Item

    if kind == "import":
        start = time.perf_counter()
        call_command("import_inventory", path, verbosity=0)
        seconds = time.perf_counter() - start
    else:
        seconds = bulk_create(count, all_tables=kind == "all tables")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert Item.objects.count() == count
    assert Balance.objects.count() == (0 if kind == "items" else count)
    print(json.dumps([seconds, peak / 1024]))


def bulk_create(count, *, all_tables):
    from django.db import transaction

    from inventory.models import Balance, Barcode, Change, Item, Location, Movement

    data = list(rows(count))
    start = time.perf_counter()
    with transaction.atomic():
        items = Item.objects.bulk_create(
            (
                Item(sku=sku, name=name, category=category, unit_cost=cost).derive([barcode])
                for sku, name, _place, _quantity, barcode, category, cost in data
            ),
            batch_size=2000,
        )
        if all_tables:
            places = {code: Location.objects.create(code=code) for code in {r[2] for r in data}}
            change = Change.objects.create(via="import")
            made = defaultdict(list)
            for item, (_sku, _name, code, quantity, barcode, *_) in zip(items, data, strict=True):
                where = {"item_id": item.pk, "location_id": places[code].pk, "quantity": quantity}
                made[Barcode].append(Barcode(item_id=item.pk, text=barcode, key=barcode))
                made[Balance].append(Balance(**where))
                made[Movement].append(
                    Movement(change=change, at=change.at, action="count", after=quantity, **where)
                )
            for model, objects in made.items():
                model.objects.bulk_create(objects, batch_size=2000)
    return time.perf_counter() - start


def run_once(database, kind, count, path):
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(folder, postgres=database == "PostgreSQL") as product,
    ):
        product.run("migrate")
        call = f"measure({kind!r}, {count}, {str(path)!r})"
        return json.loads(product.python(f"from tests.benchmarks.imports import measure; {call}"))


def kept_file(keep, count, format):
    path = keep / f"import-{count}.{format}"
    if not path.exists():
        draft = path.with_stem("draft")
        write_file(draft, count)
        draft.rename(path)
    return path


def main():
    parser = cli.parser(__doc__, rounds=3)
    parser.add_argument(
        "--rows", type=cli.positive, default=100_000, help="compared with a tenth of it"
    )
    parser.add_argument("--format", choices=["csv", "xlsx"], default="csv")
    cli.add_database_option(parser)
    options = parser.parse_args()
    large, small = options.rows, max(options.rows // 10, 1)
    cases = [("import", small), ("import", large), ("items", large), ("all tables", large)]

    results = defaultdict(list)
    with kept.folder(options.keep) as keep:
        for _round in range(options.rounds):
            for database in cli.databases(options.only):
                for kind, count in cases:
                    path = kept_file(keep, count, options.format)
                    seconds, peak = run_once(database, kind, count, path)
                    results[database, kind, count].append((seconds, peak))
                    print(f"{database}, {kind}, {count:,}: {seconds:.2f} s", file=sys.stderr)

    table = []
    for database in cli.databases(options.only):
        few, many, items, all_tables = (
            statistics.median(seconds for seconds, _ in results[database, *case]) for case in cases
        )
        peak = max(peak for _, peak in results[database, "import", large])
        growth = [f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.1f}×", f"{peak:.0f} MB"]
        table.append([database, *growth, f"{many / items:.2f}×", f"{many / all_tables:.2f}×"])
    header = [f"Import of {options.format}", f"{small:,} rows", f"{large:,} rows", "Ratio"]
    header += ["Peak memory", "Against `bulk_create` of items", "Against `bulk_create` of all"]
    cli.print_table(header, table)
    cli.print_method(f"""
        `import_inventory` in a new process on an empty database, medians of {options.rounds}
        interleaved rounds, without Django's start-up. Every row is a new item with a barcode and a
        counted balance. Memory is the whole process's highest. The baselines write the same values
        with no reading or checking, but with the same search keys, indexes and triggers: the items
        alone, and all that an import writes (barcodes, balances and movements too).
    """)


if __name__ == "__main__":
    main()
