import secrets
from datetime import timedelta

import pytest
from django.db.models import F
from rest_framework.test import APIClient

from inventory.esa.models import Post, Search
from mcp_endpoint.models import Job
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn


@pytest.fixture
def esa(db, settings, endpoint_options):
    """A stand-in with post 1, and jobs that run inside the test."""
    with EsaStandIn() as stand_in:
        stand_in.write(1)
        settings.ESA_API_URL = stand_in.url
        settings.ESA_API_TOKEN = TOKEN
        endpoint_options(JOB_RUNNER="inline")
        # Not cache.clear(): on Redis that empties the whole database, other people's keys too.
        own = settings.CACHES["default"] | {"KEY_PREFIX": secrets.token_hex(8)}
        settings.CACHES = settings.CACHES | {"default": own}
        yield stand_in


@pytest.fixture
def api(viewer):
    client = APIClient(headers={"Accept": "application/json"})
    client.force_authenticate(viewer)
    return client


def _ask(api, path, arguments):
    response = api.get(path, arguments)
    return api.get(path, arguments) if response.status_code == 202 else response


@pytest.fixture
def get_post(api, esa):
    def get(number=1, **arguments):
        address = {} if "url" in arguments else {"team_name": TEAM, "post_number": number}
        return _ask(api, "/api/v1/esa/post/", address | arguments)

    return get


@pytest.fixture
def search(api, esa):
    def get(query, **arguments):
        return _ask(api, "/api/v1/esa/search/", {"team_name": TEAM, "query": query} | arguments)

    return get


@pytest.fixture
def let_pass(db):
    def move_into_the_past(**duration):
        for model in (Post, Search):
            model.objects.update(fetched_at=F("fetched_at") - timedelta(**duration))
        Job.objects.update(finished_at=F("finished_at") - timedelta(**duration))

    return move_into_the_past
