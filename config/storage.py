"""Whether the database can still grow."""

import shutil
from pathlib import Path
from typing import Literal

from django.db import connection

from mcp_endpoint.core.storage import was_full_recently

LOW_BYTES = 500 * 2**20
# Less than SQLite's log takes between two checkpoints.
FULL_BYTES = 4 * 2**20


def storage_state() -> Literal["ok", "low", "full"]:
    """PostgreSQL's disk cannot be seen from here, so there only a failed write tells."""
    if was_full_recently():
        return "full"
    if connection.vendor != "sqlite":
        return "ok"
    free = shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free
    return "full" if free < FULL_BYTES else "low" if free < LOW_BYTES else "ok"
