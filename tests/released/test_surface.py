"""What programs written against a release use is all still there."""

import json

import pytest
from django.contrib.auth.models import User

from mcp_endpoint.testing import MCPClient
from tests.released import surface
from tests.servers import ROOT

RELEASED = {"tool find": ["gives count", "requires query", "takes limit", "takes query"]}


def test_the_released_surface_is_all_there(release, db, settings):
    settings.ESA_API_TOKEN = "never-sent"
    released = json.loads((release / "surface.json").read_text(encoding="utf-8"))

    current = surface.describe(ROOT, MCPClient(User.objects.create_superuser("admin")))

    assert not "\n".join(surface.broken(released, current))


@pytest.mark.parametrize(
    ("added", "removed", "found"),
    [
        (["takes page", "gives total"], [], []),
        (["takes packs", "takes packs[].size", "requires packs[].size"], [], []),
        ([], ["requires query"], []),
        ([], ["takes limit"], ["tool find lost: takes limit"]),
        ([], ["gives count"], ["tool find lost: gives count"]),
        (["requires limit"], [], ["tool find gained: requires limit"]),
    ],
)
def test_additions_pass_and_removals_do_not(added, removed, found):
    facts = [fact for fact in RELEASED["tool find"] + added if fact not in removed]

    assert list(surface.broken(RELEASED, {"tool find": facts, "tool other": []})) == found
