"""A migrated, empty database for tests to copy, since migrating takes several seconds.

It is made once, and again when a migration or Django changes. Run `migrate` on the copy: that
installs the triggers and groups as they are today.
"""

import fcntl
import hashlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".databases_cache"


def copy_sqlite(target):
    file = CACHE / f"{_digest()}.sqlite3"
    with _one_process_at_a_time():
        if not file.exists():
            draft = file.with_suffix(".draft")
            draft.unlink(missing_ok=True)
            _migrate(f"sqlite:///{draft}")
            draft.rename(file)
        with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(target)) as copy:
            source.backup(copy)


def postgresql_template():
    """The name of a template database, beside the one that DATABASE_URL names."""
    url = urlsplit(os.environ["DATABASE_URL"])
    name = f"migrated_{url.path.strip('/')}"
    noted = "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = %s"
    with _one_process_at_a_time(), administrator() as database:
        if database.execute(noted, [name]).fetchone() != (_digest(),):
            database.execute(f'DROP DATABASE IF EXISTS "{name}"')
            database.execute(f'CREATE DATABASE "{name}"')
            _migrate(url._replace(path=f"/{name}").geturl())
            database.execute(f"COMMENT ON DATABASE \"{name}\" IS '{_digest()}'")
    return name


def administrator():
    return psycopg.connect(os.environ["DATABASE_URL"], dbname="postgres", autocommit=True)


def _digest():
    packages = ("django", "django-axes", "django-oauth-toolkit")
    digest = hashlib.sha256(" ".join(map(version, packages)).encode())
    # `migrate` leaves existing groups alone, so a change to them needs a new database too.
    patterns = ("inventory/**/migrations/*.py", "mcp_endpoint/**/migrations/*.py", "*/groups.py")
    for pattern in patterns:
        for file in sorted(ROOT.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


@contextmanager
def _one_process_at_a_time():
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _migrate(url):
    with tempfile.TemporaryDirectory() as folder:
        env = {"PATH": os.environ["PATH"], "INVENTORY_DATA_DIR": folder, "DATABASE_URL": url}
        command = [sys.executable, ROOT / "manage.py", "migrate", "--verbosity=0", "--skip-checks"]
        subprocess.run(command, env=env, check=True)
