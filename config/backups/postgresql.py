"""Copying and replacing a PostgreSQL database, through `pg_dump`, `pg_restore` and `psql`."""

import os
import shutil
import subprocess
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from psycopg.conninfo import make_conninfo

from config.backups.errors import BackupError, DamagedDatabase

NAME = "PostgreSQL"

_OTHER_SESSIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL
"""
# A newer release may have tables and functions that the backup lacks, so `--clean` is not enough.
_DROP_STATEMENTS = """
    SELECT format('DROP TABLE IF EXISTS %I CASCADE', tablename)
    FROM pg_tables WHERE schemaname = current_schema()
    UNION ALL
    SELECT format('DROP FUNCTION IF EXISTS %s CASCADE', oid::regprocedure)
    FROM pg_proc WHERE pronamespace = current_schema()::regnamespace AND prokind = 'f'
    AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
"""


def is_empty() -> bool:
    return not connection.introspection.table_names()


def is_in_use() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_OTHER_SESSIONS)
        return cursor.fetchone()[0] > 0


def dump(target: Path) -> None:
    _run("pg_dump", "--format=custom", f"--file={target}", _database_option())


def check(file: Path) -> set[tuple[str, str]]:
    """Read the whole file, and return the migrations that were applied to it."""
    _run("pg_restore", f"--file={os.devnull}", file.absolute(), error=DamagedDatabase)
    options = ["--data-only", "--table=django_migrations", "--file=-"]
    rows = (line.split("\t") for line in _run("pg_restore", *options, file.absolute()).splitlines())
    return {(row[1], row[2]) for row in rows if len(row) == 4}


def replace_with(file: Path, folder: Path) -> None:
    """Drop what is there and load the file in one transaction, then migrate."""
    # A file, not a pipe: if `pg_restore` died half way, `psql` would commit the first half.
    script = folder / "restore.sql"
    _run("pg_restore", "--no-owner", "--no-privileges", f"--file={script}", file.absolute())
    with connection.cursor() as cursor:
        cursor.execute(_DROP_STATEMENTS)
        drops = [f"--command={statement}" for (statement,) in cursor]
    connection.close()
    options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
    _run("psql", *options, _database_option(), *drops, f"--file={script}", "--command=ANALYZE")
    call_command("migrate", interactive=False, verbosity=0)


def _database_option() -> str:
    """The password is left out, since other users can read a command line."""
    settings = connection.settings_dict
    options = {k: v for k, v in settings["OPTIONS"].items() if k.startswith(("ssl", "service"))}
    place = {key.lower(): settings[key] for key in ("HOST", "PORT", "USER") if settings[key]}
    return f"--dbname={make_conninfo(dbname=settings['NAME'], **place, **options)}"


def _run(program: str, *arguments: str | Path, error: type[BackupError] = BackupError) -> str:
    if not shutil.which(program):
        raise BackupError(f"{program} is not on PATH. Install PostgreSQL's client programs.")
    password = connection.settings_dict["PASSWORD"]
    done = subprocess.run(
        [program, *arguments],
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        complaints = [line for line in done.stderr.splitlines() if "error:" in line.lower()]
        raise error(f"{program} failed ({' '.join(complaints or done.stderr.split())}).")
    return done.stdout
