"""Putting a backup in the live database's place."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from config.backups import archive, sqlite
from config.backups.errors import BackupError, DamagedDatabase
from config.backups.taking import BACKENDS, FIRST_MIGRATION, back_up, dated_file, work_folder
from config.serving.lock import ServerIsRunning, without_server

_OUR_APPS = ("inventory", "esa", "spreadsheets", "mcp_endpoint", "mcp_oauth")


@dataclass(frozen=True)
class Restored:
    taken_at: datetime
    secret_key: str | None
    #: The copy of what was replaced, if there was anything.
    kept: Path | None


def restore(file: Path) -> Restored:
    backend = BACKENDS[connection.vendor]
    beside = sqlite.live_file().parent if backend is sqlite else settings.DATA_DIR
    try:
        with without_server(), work_folder(beside) as folder:
            backup = archive.read(file, folder)
            _check(file, backup)
            if backend.is_in_use():
                raise ServerIsRunning
            kept = _keep_current()
            backend.replace_with(backup.database, folder)
    except ServerIsRunning:
        raise BackupError(
            "The database is in use. Stop the server, its workers and any mcp_stdio, then restore."
        ) from None
    except OSError as error:
        raise BackupError(f"Cannot restore: {error}. Check space and permissions.") from None
    if backup.secret_key:
        _store_key(backup.secret_key)
    return Restored(backup.taken_at, backup.secret_key, kept)


def _check(file: Path, backup: archive.Backup) -> None:
    backend = BACKENDS[backup.vendor]
    if backup.vendor != connection.vendor:
        fix = (
            "Restore it with DATABASE_URL unset, then use copy_from_sqlite."
            if backend is sqlite
            else "Point DATABASE_URL at a PostgreSQL database."
        )
        raise BackupError(f"{file} is a backup of {backend.NAME}. {fix}")
    try:
        applied = backend.check(backup.database)
    except DamagedDatabase as error:
        raise BackupError(f"{file} cannot be restored. {error} Choose another backup.") from None
    if FIRST_MIGRATION not in applied:
        raise BackupError(f"{file} is not an inventory database. Choose another backup.")
    unknown = applied - MigrationLoader(None).disk_migrations.keys()
    if any(app in _OUR_APPS for app, _name in unknown):
        raise BackupError(f"{file} was made by a newer release. Upgrade, then restore it.")


def _keep_current() -> Path | None:
    backend = BACKENDS[connection.vendor]
    kept = dated_file(settings.BACKUP_DIR, "before-restore")
    settings.BACKUP_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        if backend.is_empty():
            return None
        back_up(kept)
    except DamagedDatabase:
        if backend is not sqlite:
            raise
        # Damage is the usual reason to restore. Keep the files as they are, for a repair.
        kept = kept.with_suffix(".damaged")
        kept.mkdir(mode=0o700)
        for file in sqlite.files_in_use():
            shutil.copy(file, kept)
    except BackupError as error:
        raise BackupError(f"Cannot keep a copy of what would be replaced. {error}") from None
    return kept


def _store_key(key: str) -> None:
    with work_folder(settings.DATA_DIR) as folder:
        draft = folder / "key"
        draft.touch(mode=0o600)
        draft.write_text(key)
        draft.replace(settings.SECRET_KEY_FILE)
