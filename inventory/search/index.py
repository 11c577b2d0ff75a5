"""Installing the index, and asking it in the SQL of whichever database is in use."""

from typing import Any

from django.db import connection, connections

from inventory.derived import install
from inventory.search import postgresql, sqlite

_BACKENDS: dict[str, Any] = {"sqlite": sqlite, "postgresql": postgresql}


def matches(words: list[str], **page: Any) -> tuple[str, list[Any]]:
    """SQL and parameters for the ids of the items that contain every word, lowest first.

    `after` is an id to start past, and `limit` is SQL for how many are wanted.
    """
    return _BACKENDS[connection.vendor].matches(words, **page)


def install_index(using: str, **kwargs: Any) -> None:
    """Receives `post_migrate`."""
    install(connections[using], "search", _BACKENDS[connections[using].vendor].SCHEMA)
