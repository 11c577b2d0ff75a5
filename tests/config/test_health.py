import pytest
from django.core.cache import cache
from django.db import OperationalError, connection

from config.tasks import HEARTBEAT_KEY, heartbeat

pytestmark = pytest.mark.django_db


def health(client):
    response = client.get("/healthz")
    return response.status_code, response.json()


def test_the_server_is_degraded_until_a_worker_has_been_heard_from(client):
    cache.delete(HEARTBEAT_KEY)
    working = {"database": "ok", "cache": "ok", "storage": "ok"}
    assert health(client) == (200, {"status": "degraded", **working, "worker": "down"})
    heartbeat()
    assert health(client) == (200, {"status": "ok", **working, "worker": "ok"})


def test_a_dead_cache_leaves_the_server_in_service(client, settings):
    backend = "django.core.cache.backends.redis.RedisCache"
    settings.CACHES = {"default": {"BACKEND": backend, "LOCATION": "redis://127.0.0.1:1"}}
    expected = {"status": "degraded", "database": "ok", "cache": "down", "worker": "unknown"}
    assert health(client) == (200, expected | {"storage": "ok"})


def test_a_failing_database_takes_the_server_out_of_service(client):
    def refuse(*arguments):
        raise OperationalError("gone")

    with connection.execute_wrapper(refuse):
        status, body = health(client)
    assert (status, body["status"], body["database"]) == (503, "down", "down")
