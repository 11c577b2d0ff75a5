"""When a client last called, read from the audit log or the cache, to spare each call a write."""

import logging
import time
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.core.cache import cache
from django.db.models import Max
from django.utils import timezone

from mcp_endpoint.models import AuditEntry

logger = logging.getLogger("mcp_endpoint.oauth")

_RECORD_EVERY_SECONDS = 300
_KEEP_SECONDS = 366 * 24 * 3600


def last_mcp_call(user: Any, client_id: str) -> datetime | None:
    entries = AuditEntry.objects.filter(user=user, client_id=client_id)
    return entries.aggregate(at=Max("at"))["at"]


def record_api_call(client_id: str) -> None:
    """REST calls are not in the audit log, so their time is cached, every five minutes."""
    _record_once_per_period(client_id, int(time.time() // _RECORD_EVERY_SECONDS))


@lru_cache(maxsize=1024)
def _record_once_per_period(client_id: str, period: int) -> None:
    try:
        cache.set(f"mcp_oauth:used:{client_id}", timezone.now(), _KEEP_SECONDS)
    except Exception:  # Each cache backend has errors of its own.
        logger.warning("The cache is out of reach, so a token's last use was not recorded.")


def last_api_call(client_id: str) -> datetime | None:
    try:
        return cache.get(f"mcp_oauth:used:{client_id}")
    except Exception:  # People must be able to revoke a token while the cache is down.
        return None
