"""The backups that `serve` takes by itself on SQLite: each day, and before it migrates."""

import logging
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from config.backups import sqlite
from config.backups.errors import BackupError
from config.backups.taking import back_up, dated_file
from config.storage import LOW_BYTES

logger = logging.getLogger(__name__)

DAILY, BEFORE_MIGRATE = "daily", "before-migrate"
INTERVAL = timedelta(days=1)
OVERDUE = timedelta(days=2)


def is_on() -> bool:
    return connection.vendor == "sqlite" and settings.BACKUP_KEEP > 0


def take_if_due() -> None:
    last = last_taken_at()
    # A time in the future means that the clock was wrong, and must not stop backups.
    if not is_on() or (last and timedelta() <= timezone.now() - last < INTERVAL):
        return
    try:
        take(DAILY)
    except BackupError as error:
        logger.error("The daily backup failed. %s", error)
        _failure_file().write_text(str(error))
    else:
        _failure_file().unlink(missing_ok=True)


def take(kind: str) -> Path:
    file = dated_file(settings.BACKUP_DIR, kind)
    try:
        settings.BACKUP_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_room(kind)
        back_up(file)
        for old in _files(kind)[: -settings.BACKUP_KEEP]:
            if old != file:
                old.unlink()
    except OSError as error:
        raise BackupError(
            f"Cannot write to {settings.BACKUP_DIR} ({error.strerror}). "
            "Set BACKUP_DIR to a folder that the server can write to."
        ) from None
    return file


def last_taken_at() -> datetime | None:
    files = _files(DAILY)
    return datetime.fromtimestamp(files[-1].stat().st_mtime, UTC) if files else None


def last_failure() -> str:
    return _failure_file().read_text() if _failure_file().exists() else ""


def _make_room(kind: str) -> None:
    """Delete the oldest backups if that leaves enough free. The newest always stays."""
    # While it is taken, a backup needs a copy of the database and its zip.
    needed = 2 * sum(file.stat().st_size for file in sqlite.files_in_use()) + LOW_BYTES
    missing = needed - shutil.disk_usage(settings.BACKUP_DIR).free
    spare = _files(kind)[:-1]
    if missing > sum(file.stat().st_size for file in spare):
        raise BackupError(
            f"A backup needs {needed // 2**20} MB free in {settings.BACKUP_DIR}. "
            "Make room, or set BACKUP_DIR to another disk."
        )
    while missing > 0:
        oldest = spare.pop(0)
        missing -= oldest.stat().st_size
        oldest.unlink()


def _files(kind: str) -> list[Path]:
    """Oldest first."""
    return sorted(settings.BACKUP_DIR.glob(f"{kind}-*Z.zip"))


def _failure_file() -> Path:
    # Not in BACKUP_DIR, which may be what failed.
    return settings.DATA_DIR / "backup_failure"
