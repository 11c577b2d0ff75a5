"""The side of `scale` that runs in each catalogue's own process."""

import os
import random
import statistics
import time
from collections import defaultdict
from types import SimpleNamespace
from urllib.parse import quote

import django

from tests.benchmarks.support.kept import USER

SEARCH = "Search"
MEASURES = (
    SEARCH,
    "get_item",
    "One-line write",
    "Summary",
    "Movements, first page",
    "Reorder report, first page",
    "Admin item list, first page",
    "Admin items with none available",
    "A receipt into a site and an issue from it",
    "A site's movements, first page",
    "One site's user: search",
    "One site's user: get_item",
    "One site's user: summary",
    "One site's user: reorder report",
)
SEARCHES_OF_EACH_KIND = 40
CALLS = 20
# These add up a site's stock, which takes seconds in the large catalogue. A round has one call.
_NOT_FLAT = ("One site's user: summary", "One site's user: reorder report")

_opened = SimpleNamespace()


def open_catalogue(environment, size):
    os.environ.clear()
    os.environ.update(
        environment,
        DJANGO_SETTINGS_MODULE="config.settings",
        PUBLIC_URL="http://localhost",
        LOG_LEVEL="WARNING",
    )
    django.setup()
    from django.contrib.auth.models import User
    from django.test import Client

    from inventory.models import Location
    from inventory.tasks import warm_summary
    from mcp_endpoint.oauth.tokens import issue_token
    from tests.benchmarks.support import catalogue

    def api_client(user):
        bearer = f"Bearer {issue_token(user, audience='api', days=1)}"
        return Client(headers={"host": "localhost", "authorization": bearer})

    warm_summary()  # As the worker does, for the lots that expired while a catalogue was kept.
    user = User.objects.get(username=USER)
    local, _ = User.objects.get_or_create(username="one-site", is_superuser=True)
    local.inventory_sites.get_or_create(location=Location.objects.get(code="SITE-1"))
    _opened.api, _opened.local_api = api_client(user), api_client(local)
    _opened.browser = Client(headers={"host": "localhost"})
    _opened.browser.force_login(user)
    _opened.catalogue, _opened.size = catalogue, size


def measure(name, seed):
    """One round of a measure: milliseconds by label."""
    rng = random.Random(seed)
    if name != SEARCH:
        calls = 1 if name in _NOT_FLAT else CALLS
        return {name: statistics.median(_call(name, rng) for _ in range(calls))}
    times = defaultdict(list)
    for _ in range(SEARCHES_OF_EACH_KIND):
        for kind, query in _opened.catalogue.queries(_opened.size, rng).items():
            elapsed, response = _timed(_opened.api.get, "/api/v1/search/", {"query": query})
            assert bool(response.json()["results"]) == (kind != "no match"), query
            times[kind].append(elapsed)
    mix = [elapsed for kind in times.values() for elapsed in kind]
    for _ in range(SEARCHES_OF_EACH_KIND // 4):
        # The index's worst case, and no part of the mix.
        query = " ".join(rng.sample(_opened.catalogue.NOUNS, 2))
        elapsed, _ = _timed(_opened.api.get, "/api/v1/search/", {"query": query})
        times["two common words that never meet (not in the mix)"].append(elapsed)
    by_kind = {f"… {kind}, median": statistics.median(times[kind]) for kind in times}
    return {"Search p95 over the mix": statistics.quantiles(mix, n=20)[-1], **by_kind}


def _call(name, rng):
    api, local = _opened.api, _opened.local_api
    sku = _opened.catalogue.sku(rng.randint(1, _opened.size))
    line = {"action": "receive", "sku": sku, "quantity": 1, "location": "A-1"}
    in_and_out = [line | {"action": each, "location": "SITE-2"} for each in ("receive", "issue")]
    requests = (
        (api.get, f"/api/v1/items/{quote(sku)}/"),
        (api.post, "/api/v1/changes/", {"lines": [line]}, "application/json"),
        (api.get, "/api/v1/summary/"),
        (api.get, "/api/v1/movements/"),
        (api.get, "/api/v1/reports/reorder/"),
        (_opened.browser.get, "/admin/inventory/item/"),
        (_opened.browser.get, "/admin/inventory/item/", {"stock": "out"}),
        (api.post, "/api/v1/changes/", {"lines": in_and_out}, "application/json"),
        (api.get, "/api/v1/movements/", {"location": "SITE-1"}),
        (local.get, "/api/v1/search/", {"query": sku}),
        (local.get, f"/api/v1/items/{quote(sku)}/"),
        (local.get, "/api/v1/summary/"),
        (local.get, "/api/v1/reports/reorder/"),
    )
    return _timed(*dict(zip(MEASURES[1:], requests, strict=True))[name])[0]


def _timed(send, *request):
    started = time.perf_counter()
    response = send(*request)
    elapsed = (time.perf_counter() - started) * 1000
    assert response.status_code in (200, 201), (request, response.status_code, response.content)
    return elapsed, response
