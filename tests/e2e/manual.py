"""Follow the manual: its own code blocks are what is run."""

import os
import re
import secrets
import shlex
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.servers import ROOT, services_available


def blocks(heading, language, page="deploy"):
    text = (ROOT / f"docs/{page}.md").read_text()
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#+ |\Z)", text, re.M | re.S)[1]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)


def follow(product, commands):
    script = f'inventory-mcp() {{ {shlex.join(product.program)} "$@"; }}\n{commands}'
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=product.env,
        cwd=product.folder,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout


def administer(*statements):
    url = os.environ["DATABASE_URL"]
    with psycopg.connect(url, dbname="postgres", autocommit=True) as administrator:
        for statement in statements:
            administrator.execute(statement)


def as_role(url, role):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{role}:choose-one@{parts.netloc.rpartition('@')[2]}").geturl()


@contextmanager
def owned_database():
    """The URL of an empty database, whose owner is no superuser."""
    if not services_available():
        pytest.skip("needs DATABASE_URL (PostgreSQL) and REDIS_URL")
    name = f"e2e_{secrets.token_hex(6)}"
    [script] = blocks("Move from SQLite to PostgreSQL", "sql")
    administer(*script.replace("inventory", name).splitlines())
    try:
        yield as_role(urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl(), name)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)", f"DROP ROLE {name}")
