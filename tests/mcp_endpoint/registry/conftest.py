from functools import partial

import pytest

from tests.mcp_endpoint.conftest import READ, WRITE


@pytest.fixture
def api(endpoint, settings):
    """`endpoint.api` on the routes of odd_api.py. Call it with any other keywords."""
    settings.ROOT_URLCONF = "tests.mcp_endpoint.registry.odd_api"
    return partial(endpoint.api, "/api/", read_scope=READ, write_scope=WRITE)
