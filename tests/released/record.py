"""Record a release: `python -m tests.released.record CHECKOUT`.

CHECKOUT is a git checkout of the release, such as one from `git worktree add`. DATABASE_URL names
a PostgreSQL server on which a scratch database may be made, and `pg_dump` is on the PATH.
"""

import gzip
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.esa_stand_in import EsaStandIn
from tests.released import SNAPSHOTS
from tests.released.installation import ENVIRONMENT
from tests.servers import Product

HERE = Path(__file__).parent


def record(checkout):
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short=7", "HEAD"])
    target = SNAPSHOTS / commit.decode().strip()
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, EsaStandIn() as esa:
        esa.write(1, "梱包の手順", "Fold the box.")
        release = {
            "program": [sys.executable, str(checkout / "manage.py")],
            "cwd": checkout,
            "env": ENVIRONMENT
            | {
                "ESA_API_URL": esa.url,
                "PYTHONPATH": os.pathsep.join([str(checkout), str(HERE)]),
                "PYTHONDONTWRITEBYTECODE": "1",
            },
        }
        with Product(folder, **release) as product:
            product.run("migrate")
            product.python(f"import installation; installation.record({str(target)!r})")
        database = Path(folder, "compact.sqlite3")
        with closing(sqlite3.connect(Path(folder, "data", "inventory.sqlite3"))) as source:
            source.execute("VACUUM INTO ?", [str(database)])
        _store(target / "sqlite3.gz", database.read_bytes())

        with Product(folder, postgres=True, **release) as product:
            product.run("migrate")
            product.run("copy_from_sqlite", database)
            options = ["--inserts", "--no-owner", "--no-privileges", "--no-comments"]
            dump = subprocess.check_output(["pg_dump", *options, product.env["DATABASE_URL"]])
        # Lines that start with a backslash are commands for psql, which the tests do not use.
        lines = [line for line in dump.splitlines(keepends=True) if not line.startswith(b"\\")]
        _store(target / "postgresql.sql.gz", b"".join(lines))
    print(f"Recorded {target}")


def _store(path, content):
    path.write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    record(Path(sys.argv[1]).resolve())
