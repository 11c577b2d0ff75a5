"""How often `search_api` has the right operation among its first five.

    DJANGO_SETTINGS_MODULE=… python tests/benchmarks/search_requests.py USER FILE

Run it in any project that uses `endpoint.api`. Each line of FILE is a request, a tab, and the
right operation, by name or as a REST call. Put a further tab before each that is as right:

    add a tag called python<TAB>POST /api/tags/

A request without a label is not scored. Its first five operations are printed.
"""

import re
import sys
from pathlib import Path

import django


def comparable(label):
    return re.sub(r"\{\w*\}|<[\w:]*>", "{}", label.strip()).rstrip("/")


def score(username, lines):
    from django.contrib.auth import get_user_model

    from mcp_endpoint.management.doctor import changing_nothing
    from mcp_endpoint.registry.catalog import catalog
    from mcp_endpoint.testing import MCPClient

    names = {name: name for name in catalog().tools}
    calls = {name: found.rest_call for name, found in catalog().discovered.items()}
    names |= {comparable(call): name for name, call in calls.items()}
    places = []
    with changing_nothing():
        client = MCPClient(get_user_model()._default_manager.get_by_natural_key(username))
        for request, *labels in (line.split("\t") for line in lines if line.strip()):
            right = {names[each] for each in map(comparable, labels) if each in names}
            results = client.call("search_api", query=request, limit=5).data["results"]
            found = [row["operation"] for row in results]
            if not labels:
                print(request, *(f"  {name}  {calls.get(name, '')}" for name in found), sep="\n")
                continue
            places.append(next((n for n, name in enumerate(found, 1) if name in right), 0))
            if not places[-1]:
                print(f"Missed {request!r}: wanted {right or f'unknown {labels}'}, got {found}")
    print(f"{sum(map(bool, places))} of {len(places)} in the first five, {places.count(1)} first.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    # This folder has modules whose names a project may use too.
    sys.path[0] = ""
    django.setup()
    score(sys.argv[1], Path(sys.argv[2]).read_text(encoding="utf-8").splitlines())
