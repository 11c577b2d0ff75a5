import logging
from collections.abc import Callable

from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from config.storage import storage_state
from config.tasks import HEARTBEAT_KEY

logger = logging.getLogger(__name__)


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """503 only without the database: stock works without the rest, so traffic should stay."""
    checks = {"database": _state(_database), "cache": _state(_cache)}
    # The heartbeat is kept in the cache.
    checks["worker"] = _state(_worker) if checks["cache"] == "ok" else "unknown"
    checks["storage"] = storage_state()
    if checks["database"] != "ok":
        return JsonResponse({"status": "down", **checks}, status=503)
    status = "ok" if set(checks.values()) == {"ok"} else "degraded"
    return JsonResponse({"status": status, **checks})


def _state(probe: Callable[[], bool]) -> str:
    try:
        return "ok" if probe() else "down"
    except Exception as error:
        logger.warning("Health check %s failed: %s", probe.__name__.lstrip("_"), error)
        return "down"


def _database() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
        return cursor.fetchone() == (1,)


def _cache() -> bool:
    cache.set("healthz", True, timeout=10)
    return cache.get("healthz", False)


def _worker() -> bool:
    return cache.get(HEARTBEAT_KEY, False)
