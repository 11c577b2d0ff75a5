"""Copying and replacing a SQLite database, through its online backup API."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.core.management import call_command
from django.db import DatabaseError, connection

from config.backups.errors import BackupError, DamagedDatabase

NAME = "SQLite"


def live_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def is_empty() -> bool:
    return not (live_file().exists() and live_file().stat().st_size and _tables(live_file()))


def is_in_use() -> bool:
    """In WAL mode, each open connection keeps others from locking the file for themselves."""
    connection.close()
    if not live_file().exists():
        return False
    with closing(sqlite3.connect(live_file(), timeout=2)) as database:
        try:
            database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


def dump(target: Path) -> None:
    _copy(live_file(), target)


def check(file: Path) -> set[tuple[str, str]]:
    """Read the whole file, and return the migrations that were applied to it."""
    with _reading(file) as database:
        if (finding := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(finding.split()))
        if "django_migrations" not in _tables(file):
            return set()
        return set(database.execute("SELECT app, name FROM django_migrations"))


def replace_with(file: Path, folder: Path) -> None:
    """Migrate a copy in `folder`, then put it in the live file's place with one rename."""
    live, staged = live_file(), folder / "staged.sqlite3"
    _copy(file, staged)
    with _connected_to(staged):
        _migrate_and_check_tables()
    staged.chmod(0o600)
    if live.exists():
        _take_over_owner(staged, live.stat())
    # A log left beside the file would be applied to the restored data.
    for log in _files(live)[1:]:
        log.unlink(missing_ok=True)
    staged.replace(live)


def _migrate_and_check_tables() -> None:
    try:
        call_command("migrate", interactive=False, verbosity=0)
    except DatabaseError as error:
        raise BackupError(f"The backup cannot be migrated: {error}. Choose another.") from None
    tables = connection.introspection
    if missing := sorted(set(tables.django_table_names()) - set(tables.table_names())):
        raise BackupError(f"The backup lacks the table {missing[0]}. Choose another.")


def files_in_use() -> list[Path]:
    return [file for file in _files(live_file()) if file.exists()]


def _files(database: Path) -> list[Path]:
    return [database.with_name(database.name + suffix) for suffix in ("", "-wal", "-shm")]


def _take_over_owner(file: Path, old: os.stat_result) -> None:
    """After a restore by root, the server's own user must still be able to open the file."""
    if os.geteuid() == 0:
        os.chown(file, old.st_uid, old.st_gid)


def _copy(source: Path, target: Path) -> None:
    """One step, so the copy is of one moment however much is written meanwhile."""
    with _reading(source) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")


def _tables(file: Path) -> set[str]:
    with _reading(file) as database:
        return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


@contextmanager
def _reading(file: Path) -> Iterator[sqlite3.Connection]:
    address = f"{file.resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=20)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise BackupError(
            f"SQLite cannot copy the database: {error}. Check the disk's space and permissions."
        ) from None
    except sqlite3.DatabaseError as error:
        raise DamagedDatabase(f"The database is cut short or damaged ({error}).") from None


@contextmanager
def _connected_to(file: Path) -> Iterator[None]:
    live = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = str(file)
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live
