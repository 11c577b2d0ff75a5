import sqlite3
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from config.settings.environment import read, whole_number

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "config.postgresql"


def database(data_dir: Path, *, embedded: bool, for_command: bool) -> dict[str, Any]:
    """The `default` database. A command may run long, and needs no pool."""
    settings = {"ENGINE": SQLITE, "NAME": str(data_dir / "inventory.sqlite3")}
    if not embedded:
        expected = "like postgres://user:password@host:5432/name or sqlite:////path/to/file"
        settings = read("DATABASE_URL", "", _parse, expected) or settings
    if settings["ENGINE"] == SQLITE:
        return _sqlite(settings)
    return _postgresql(settings, for_command=for_command)


def _parse(url: str) -> dict[str, Any]:
    if not url:
        return {}
    if urlsplit(url).scheme not in ("postgres", "postgresql", "sqlite"):
        raise ValueError(url)
    settings = environ.Env.db_url_config(url)
    if settings.get("NAME") in (None, "", ":memory:"):
        raise ValueError(url)
    # Processes started in different folders would each get a file of their own.
    if settings["ENGINE"] == SQLITE and not Path(settings["NAME"]).is_absolute():
        raise ValueError(url)
    return settings


def _sqlite(settings: dict[str, Any]) -> dict[str, Any]:
    if sqlite3.sqlite_version_info < (3, 35):
        raise ImproperlyConfigured(
            f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
            "Use a newer Python build, or set DATABASE_URL to PostgreSQL."
        )
    options = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        # Without `fullfsync`, macOS leaves a commit in the drive's cache. Other systems ignore it.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
    }
    # Opening the file and reading its schema costs more than most requests do.
    return {"CONN_MAX_AGE": None, **settings, "OPTIONS": options | settings.get("OPTIONS", {})}


def _postgresql(settings: dict[str, Any], *, for_command: bool) -> dict[str, Any]:
    options = {"connect_timeout": 3, **settings.get("OPTIONS", {})}
    seconds = read("DATABASE_STATEMENT_TIMEOUT", "30", whole_number, "a number of seconds")
    size = read("DATABASE_POOL_SIZE", "20", whole_number, "a number of connections")
    if size and not for_command:
        # A short reconnect_timeout keeps the pool's back-off from outlasting an outage.
        options["pool"] = {"min_size": 1, "max_size": size, "timeout": 4, "reconnect_timeout": 2}
    return {
        # Behind PgBouncer, the next statement may reach a session that lacks the cursor.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        **settings,
        "ENGINE": POSTGRESQL,
        "OPTIONS": options,
        "STATEMENT_TIMEOUT": 0 if for_command else seconds,
    }
