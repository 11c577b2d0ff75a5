"""Taking a backup of the live database."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from django.conf import settings
from django.db import connection
from django.utils import timezone

from config.backups import archive, postgresql, sqlite
from config.backups.errors import BackupError

BACKENDS: dict[str, ModuleType] = {"sqlite": sqlite, "postgresql": postgresql}
FIRST_MIGRATION = ("inventory", "0001_initial")
_WORK_PREFIX = ".inventory-backup-"


def back_up(file: Path) -> None:
    """The file appears only once it is whole and checked, so a kill leaves an earlier one alone."""
    if file.exists() and not archive.is_backup(file):
        raise BackupError(f"{file} exists and is not a backup. Choose another name.")
    backend = BACKENDS[connection.vendor]
    if backend.is_empty():
        raise _no_database()
    try:
        with work_folder(file.parent) as folder:
            copy, draft = folder / "database", folder / "backup.zip"
            backup = archive.Backup(connection.vendor, copy, timezone.now(), settings.SECRET_KEY)
            backend.dump(copy)
            if FIRST_MIGRATION not in backend.check(copy):
                raise _no_database()
            archive.write(backup, draft)
            draft.replace(file)
    except OSError as error:
        raise BackupError(
            f"Cannot write {file} ({error.strerror}). Choose another folder, or make room."
        ) from None


def dated_file(folder: Path, kind: str) -> Path:
    """Names sort by time, so the time is in UTC."""
    return folder / f"{kind}-{timezone.now():%Y-%m-%dT%H%M%S.%f}Z.zip"


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """A private folder on the same disk as `parent`. Clears those that a kill left a day ago."""
    for left in parent.glob(f"{_WORK_PREFIX}*"):
        if left.stat().st_mtime < time.time() - 24 * 3600:
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_WORK_PREFIX, dir=parent) as name:
        yield Path(name)


def _no_database() -> BackupError:
    return BackupError(
        f"There is no inventory database at {connection.settings_dict['NAME']}. "
        "Use the server's INVENTORY_DATA_DIR and DATABASE_URL."
    )
