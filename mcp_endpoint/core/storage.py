"""Telling a database that cannot grow from one that is busy, since trying again does not help."""

import logging

from django.core.cache import cache

logger = logging.getLogger("mcp_endpoint")

FULL_MESSAGE = (
    "Nothing was saved, because the server's storage is full. Ask its operator to make room."
)
REMEMBER_SECONDS = 300
_CACHE_KEY = "mcp-endpoint-storage-full"
# SQLite reports a full quota or a limit on file size as an error in writing. 53100 is PostgreSQL's.
_CODES = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100")


def storage_is_full(error: BaseException) -> bool:
    """Whether this database error says so. A yes is remembered for `was_full_recently`."""
    if error_code(error) not in _CODES:
        return False
    try:
        cache.set(_CACHE_KEY, True, REMEMBER_SECONDS)
    except Exception as failure:
        logger.warning("The cache cannot note that storage is full: %r", failure)
    return True


def was_full_recently() -> bool:
    try:
        return bool(cache.get(_CACHE_KEY))
    except Exception:
        return False


def error_code(error: BaseException) -> str | None:
    """SQLite's name or PostgreSQL's SQLSTATE for the error that Django wrapped."""
    cause = error.__cause__
    return getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
