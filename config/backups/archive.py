"""A backup file: a zip of the database's own copy, the secret key and the time it was taken."""

import json
import os
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from config.backups.errors import BackupError

FORMAT = 1
MANIFEST = "inventory-backup.json"
DATABASE_FILES = {"sqlite": "inventory.sqlite3", "postgresql": "inventory.dump"}
# How a file made by `sqlite3` or `pg_dump` begins.
_SIGNATURES = {"sqlite": b"SQLite format 3\0", "postgresql": b"PGDMP"}
# `zipfile` raises RuntimeError for a password, or for a compression method that it lacks.
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(KeyError, ValueError, TypeError),
)


@dataclass(frozen=True)
class Backup:
    vendor: str
    database: Path
    taken_at: datetime
    #: None in a copy of the database that was made by hand.
    secret_key: str | None


def write(backup: Backup, file: Path) -> None:
    """Write the file for its owner alone, flush it to the disk, and read it back."""
    manifest = {
        "format": FORMAT,
        "vendor": backup.vendor,
        "taken_at": backup.taken_at.isoformat(),
        "secret_key": backup.secret_key,
    }
    file.touch(mode=0o600)
    with file.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest))
            archive.write(backup.database, DATABASE_FILES[backup.vendor])
        stream.flush()
        os.fsync(stream.fileno())
    with zipfile.ZipFile(file) as archive:
        if archive.testzip():
            raise BackupError("The backup reads back damaged. Check the disk, or choose another.")


def is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return MANIFEST in archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def read(file: Path, folder: Path) -> Backup:
    """Unpack a backup into `folder`. A plain SQLite file or `pg_dump` archive is taken as it is."""
    if not file.is_file():
        raise BackupError(f"There is no file {file.absolute()}. Name a backup file.")
    with file.open("rb") as stream:
        start = stream.read(16)
    for vendor, signature in _SIGNATURES.items():
        if start.startswith(signature):
            return Backup(vendor, file, datetime.fromtimestamp(file.stat().st_mtime, UTC), None)
    try:
        return _unpack(file, folder)
    except _UNREADABLE:
        what = "cut short, damaged or not an inventory backup" if start else "empty"
        raise BackupError(f"{file} is {what}. Choose another backup.") from None


def _unpack(file: Path, folder: Path) -> Backup:
    with zipfile.ZipFile(file) as archive:
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format"] > FORMAT:
            raise BackupError(f"{file} was made by a newer release. Upgrade, then restore it.")
        name = DATABASE_FILES[manifest["vendor"]]
        with archive.open(name) as packed, (folder / name).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    taken_at = datetime.fromisoformat(manifest["taken_at"])
    return Backup(manifest["vendor"], folder / name, taken_at, manifest["secret_key"])
