"""Catalogues and environments that take minutes to make, kept in a folder for the next run."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.benchmarks.support.cli import postgres
from tests.servers import ROOT, Product

USER = "benchmark"


@contextmanager
def folder(chosen):
    """The chosen folder, or a temporary one that takes its PostgreSQL databases with it."""
    if chosen:
        chosen.mkdir(parents=True, exist_ok=True)
        yield chosen.resolve()
        return
    with tempfile.TemporaryDirectory() as scratch:
        keep = Path(scratch)
        try:
            yield keep
        finally:
            for home in keep.glob("postgresql-*"):
                name = _database_name(keep, home.name.removeprefix("postgresql-"))
                with _owner(postgres()) as owner:
                    owner.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def catalogue(keep, size, server=None, generator="catalogue"):
    """An installation of a generator's `size`, on the PostgreSQL `server` or else on SQLite.

    It is built again if the stock tables or the generator changed, or a build was cut short.
    """
    label = f"{generator}_{size}"
    home = keep / f"{'postgresql' if server else 'sqlite'}-{label}"
    stamp, recipe = home / "built", _recipe(generator)
    current = stamp.exists() and stamp.read_text() == recipe
    env = {}
    if server:
        name = _database_name(keep, label)
        env["DATABASE_URL"] = urlsplit(server)._replace(path=f"/{name}").geturl()
        with _owner(server) as owner:
            found = owner.execute("SELECT FROM pg_database WHERE datname = %s", [name])
            current = current and found.rowcount
            if not current:
                owner.execute(f"DROP DATABASE IF EXISTS {name}")
                owner.execute(f"CREATE DATABASE {name}")
    if not current:
        shutil.rmtree(home, ignore_errors=True)
    product = Product(home, env=env)
    product.run("migrate")
    if not current:
        code = f"from tests.benchmarks.support.{generator} import build; build({size})"
        command = [*product.program, "shell", "--no-imports", "-c", code]
        subprocess.run(command, env=product.env, check=True)
        product.user(USER, "Manager")
        stamp.write_text(recipe)
    return product


def environment(keep, name, requirements):
    """The Python of a virtual environment that has `requirements` installed."""
    home = keep / name
    stamp, recipe = home / "built", "\n".join([sys.version, *requirements])
    python = home / "bin/python"
    if not (stamp.exists() and stamp.read_text() == recipe):
        print(f"Installing {name}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*install, *requirements], stdout=sys.stderr, check=True)
        stamp.write_text(recipe)
    return python


def _owner(server):
    return psycopg.connect(server, dbname="postgres", autocommit=True)


def _database_name(keep, label):
    return f"benchmark_{label}_{hashlib.sha256(bytes(keep)).hexdigest()[:8]}"


def _recipe(generator):
    migrations = sorted(ROOT.glob("inventory/migrations/0*.py"))
    sources = [ROOT / f"tests/benchmarks/support/{generator}.py", *migrations]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
