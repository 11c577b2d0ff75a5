"""esa's rate limit, kept in the database so that all workers honour it together."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.http import parse_http_date_safe

from inventory.esa.models import Quota
from mcp_endpoint.jobs import JobFailed, RetryJob

WINDOW = timedelta(minutes=15)
# A cap, so that a wrong header cannot stop requests to esa for days.
LONGEST_PAUSE = timedelta(hours=1)
PAUSE_WITHOUT_HEADERS = timedelta(minutes=1)
LONGEST_RETRY_SECONDS = 10
LARGEST_COUNT = 2**31 - 1


def spend(*, keep_half: bool = False) -> None:
    """Count a request before it is sent, or refuse it. `keep_half` leaves half for people."""
    with _locked_quota() as quota:
        now = timezone.now()
        if quota.resets_at <= now:
            quota.remaining, quota.resets_at = quota.limit, now + WINDOW
        if quota.paused_until > now:
            raise _rate_limit_error(quota.paused_until)
        if quota.remaining - 1 < (quota.limit / 2 if keep_half else 0):
            raise _rate_limit_error(quota.resets_at)
        quota.remaining -= 1


def refund() -> None:
    """Take back the count of a request that never reached esa, so an outage uses no quota."""
    with _locked_quota() as quota:
        quota.remaining = min(quota.remaining + 1, quota.limit)


def record(status: int, headers: Mapping[str, str]) -> None:
    """Store the response's rate limit headers, and raise if it was a 429."""
    limit, remaining, reset = (
        _number(headers.get(f"x-ratelimit-{name}")) for name in ("limit", "remaining", "reset")
    )
    with _locked_quota() as quota:
        now = timezone.now()
        if limit:
            quota.limit = min(limit, LARGEST_COUNT)
        if remaining is not None:
            # Keep the lower count within a window, since later requests may have been sent.
            same_window = reset is not None and abs(reset - quota.resets_at.timestamp()) < 0.001
            quota.remaining = min(remaining, quota.remaining if same_window else LARGEST_COUNT)
        if reset is not None:
            quota.resets_at = now + _bounded(reset - now.timestamp())
        if status == 429:
            pause = _retry_after(headers.get("retry-after", ""), now)
            if pause is None:
                pause = quota.resets_at - now if reset is not None else PAUSE_WITHOUT_HEADERS
            else:
                # Start a new window when Retry-After has passed, whatever the count says.
                quota.resets_at = now + pause
            quota.paused_until = max(quota.paused_until, now + pause)
    if status == 429:
        raise _rate_limit_error(quota.paused_until)


@contextmanager
def _locked_quota() -> Iterator[Quota]:
    with transaction.atomic():
        quota, _ = Quota.objects.select_for_update().get_or_create(pk=1)
        yield quota
        quota.save()


def _rate_limit_error(moment: datetime) -> JobFailed:
    seconds = max(1, math.ceil((moment - timezone.now()).total_seconds()))
    message = f"esa's rate limit is used up (429). Try again in {seconds} s."
    failure = RetryJob if seconds <= LONGEST_RETRY_SECONDS else JobFailed
    return failure(message, status=503, after=seconds)


def _retry_after(value: str, now: datetime) -> timedelta | None:
    if (seconds := _number(value)) is not None:
        return _bounded(seconds)
    if (moment := parse_http_date_safe(value)) is not None:
        return _bounded(moment - now.timestamp())
    return None


def _bounded(seconds: float) -> timedelta:
    return min(timedelta(seconds=max(seconds, 0)), LONGEST_PAUSE)


def _number(value: str | None) -> int | None:
    return int(value) if value and value.isdecimal() and len(value) <= 10 else None
