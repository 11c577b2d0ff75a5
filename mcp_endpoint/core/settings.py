"""The `MCP_ENDPOINT` setting, with its defaults."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.utils.module_loading import import_string
from rest_framework.settings import api_settings

OAUTH_AUTHENTICATION = "mcp_endpoint.oauth.authentication.MCPTokenAuthentication"
_PERIODS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_PERIODS |= {"h": 3600, "hour": 3600, "d": 86400, "day": 86400}


@dataclass(frozen=True, eq=False)
class Options:
    NAME: str = "django"
    TITLE: str | None = None
    VERSION: str = "1"
    PUBLIC_URL: str | None = None
    ALLOWED_ORIGINS: Sequence[str] = ()
    AUTHENTICATION_CLASSES: Sequence[str] | None = None
    INNER_MIDDLEWARE: Sequence[str] | None = None
    SECRETS: Sequence[str] = ()
    SECRET_FIELDS: Sequence[str] = ()

    RATE_LIMIT: str | None = "600/min"
    RATE_LIMIT_STORE: str | Path | None = None
    MAX_IN_FLIGHT: int = 8
    MAX_WRITES_IN_FLIGHT: int = 4
    IN_FLIGHT_WAIT_SECONDS: float = 0.7
    BUSY_REASON: str | None = None
    TIME_LIMIT_SECONDS: float = 10
    MAX_BODY_BYTES: int = 1024 * 1024
    MAX_BATCH: int = 20
    MAX_DEPTH: int = 20
    MAX_STRING_LENGTH: int = 20_000
    MAX_FILE_BYTES: int = 700_000
    RESULT_BUDGET_BYTES: int = 24_000

    MAX_LISTENERS: int = 0
    MAX_WAITERS: int = 8
    MAX_WAIT_SECONDS: float = 20
    JOB_RUNNER: str | None = None
    JOB_LEASE_SECONDS: float = 9
    JOB_RESEND_SECONDS: float = 2

    CONFIRMATION_SECONDS: float = 600
    REPLAY_SECONDS: float = 24 * 3600
    APPROVAL_SECONDS: float = 72 * 3600
    MAY_APPROVE: str | None = None
    AUDIT_FLUSH_SECONDS: float = 0.5
    AUDIT_BUFFER_ROWS: int = 20_000
    AUDIT_RETENTION_DAYS: float | None = 365

    @cached_property
    def authenticators(self) -> list[Any]:
        paths = self.AUTHENTICATION_CLASSES
        if paths is None and apps.is_installed("mcp_endpoint.oauth"):
            paths = [OAUTH_AUTHENTICATION]
        classes: Any = api_settings.DEFAULT_AUTHENTICATION_CLASSES
        return list(classes) if paths is None else [import_string(path) for path in paths]

    @cached_property
    def rate(self) -> tuple[int, int] | None:
        """RATE_LIMIT as a number of calls and a period in seconds."""
        if not self.RATE_LIMIT:
            return None
        match = re.fullmatch(r"([1-9][0-9]*)/([a-z]+)", self.RATE_LIMIT.strip())
        if not match or match[2] not in _PERIODS:
            raise ImproperlyConfigured(
                f"The MCP rate limit is {self.RATE_LIMIT!r}. Write it like 600/min, with sec, "
                "min, hour or day, or leave it empty for no limit."
            )
        return int(match[1]), _PERIODS[match[2]]

    @cached_property
    def secrets(self) -> list[str]:
        # Longest first, so that a secret that contains another is removed whole.
        return sorted(filter(None, self.SECRETS), key=len, reverse=True)


@cache
def options() -> Options:
    given = getattr(settings, "MCP_ENDPOINT", {})
    known = [field.name for field in fields(Options)]
    if unknown := sorted(given.keys() - known):
        raise ImproperlyConfigured(
            f"MCP_ENDPOINT has no option {unknown[0]!r}. Its options are {', '.join(known)}."
        )
    for name in ("INNER_MIDDLEWARE", "SECRET_FIELDS"):
        if isinstance(given.get(name), str):
            raise ImproperlyConfigured(f"MCP_ENDPOINT[{name!r}] is a string. Make it a list.")
    return Options(**given)


@receiver(setting_changed)
def _reload(*, setting: str, **kwargs: Any) -> None:
    if setting in ("MCP_ENDPOINT", "REST_FRAMEWORK"):
        options.cache_clear()
