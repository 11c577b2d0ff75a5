"""Who is locked out after wrong passwords, and lifting the lock."""

from collections.abc import Iterable
from typing import Any

from axes.helpers import get_cool_off
from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.utils import timezone

from mcp_endpoint.oauth.provider.lockout import normalize_username

__all__ = ["locked_users", "unlock"]


def locked_users(users: Iterable[Any]) -> list[Any]:
    """Those of `users` who cannot sign in from at least one address."""
    names = {user: normalize_username(user.get_username()) for user in users}
    attempts = AccessAttempt.objects.filter(username__in=names.values())
    if cool_off := get_cool_off():
        attempts = attempts.filter(attempt_time__gte=timezone.now() - cool_off)
    by_address = attempts.values("username", "ip_address").annotate(
        failures=Sum("failures_since_start")
    )
    limit = settings.AXES_FAILURE_LIMIT  # type: ignore[misc]  # Set by `configure`.
    locked = {row["username"] for row in by_address.filter(failures__gte=limit)}
    return [user for user, name in names.items() if name in locked]


def unlock(user: Any) -> None:
    reset(username=normalize_username(user.get_username()))
