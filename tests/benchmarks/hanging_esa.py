"""How much slower is search while 50 callers wait on an esa that never answers?

    python -m tests.benchmarks.hanging_esa [--distinct] [--asgi] [--services]

Quiet and hanging rounds alternate, so that other load on the machine touches both alike.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from tests.esa_site import Site, esa_env
from tests.esa_stand_in import EsaStandIn
from tests.servers import Product

CALLERS = 50
ROUNDS = 3
ROUND_SECONDS = 5
ITEMS = 2000


def import_items(product):
    rows = [f"S{n:05},{('軍手', 'Cable', 'Box')[n % 3]} {n},A-{n % 20},{n}" for n in range(ITEMS)]
    path = product.folder / "items.csv"
    path.write_text("\n".join(["sku,name,location,quantity", *rows]), encoding="utf-8")
    product.run("import_inventory", path)


def time_searches(site):
    times, end = [], time.perf_counter() + ROUND_SECONDS
    while (began := time.perf_counter()) < end:
        found = site.call("search_inventory", {"query": "軍手"})
        times.append(time.perf_counter() - began)
        assert len(found["structuredContent"]["results"]) == 10
    return times


def time_searches_while_hanging(site, distinct):
    numbers = [site.new_post() for _ in range(CALLERS)] if distinct else [site.new_post()] * CALLERS
    site.esa.hang()
    with ThreadPoolExecutor(CALLERS) as pool:
        calls = [pool.submit(site.get_post, number) for number in numbers]
        try:
            time.sleep(2)
            times = time_searches(site)
            waiting = sum(not call.done() for call in calls)
        finally:
            site.esa.release()
    assert waiting == CALLERS, f"Only {waiting} callers were waiting to the end."
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--distinct", action="store_true", help="each caller asks for its own post")
    parser.add_argument("--asgi", action="store_true")
    parser.add_argument("--services", action="store_true", help="use DATABASE_URL and REDIS_URL")
    options = parser.parse_args()

    quiet, hanging = [], []
    with tempfile.TemporaryDirectory() as folder, EsaStandIn() as esa:
        esa.limit = 10_000
        with Product(folder, services=options.services, env=esa_env(esa)) as product:
            site = Site(product, esa, asgi=options.asgi)
            import_items(product)
            time_searches(site)
            for _ in range(ROUNDS):
                quiet += time_searches(site)
                hanging += time_searches_while_hanging(site, options.distinct)

    print(f"{'search':8}{'quiet ms':>10}{'hanging ms':>12}{'ratio':>8}")
    for name, percentile in (("median", 50), ("p95", 95)):
        usual, slowed = (statistics.quantiles(t, n=100)[percentile - 1] for t in (quiet, hanging))
        print(f"{name:8}{usual * 1000:10.1f}{slowed * 1000:12.1f}{slowed / usual:8.2f}")


if __name__ == "__main__":
    main()
