"""What the benchmark commands share: their options, and how they print a result."""

import argparse
import os
import platform
import sqlite3
import statistics
import textwrap
from importlib.metadata import version
from pathlib import Path

import psycopg


def parser(description, *, rounds, keeps=True):
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument("--rounds", type=positive, default=rounds)
    if not keeps:
        return arguments
    arguments.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep generated data and environments here, and use them again; catalogues on"
        " PostgreSQL stay too, in databases named benchmark_*",
    )
    return arguments


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def postgres():
    """The server of DATABASE_URL, on which the benchmarks make databases of their own."""
    url = os.environ.get("DATABASE_URL", "")
    return url if url.startswith("postgres") else None


def add_database_option(arguments):
    choices = ["sqlite", "postgresql"] if postgres() else ["sqlite"]
    arguments.add_argument("--only", choices=choices, help="postgresql needs DATABASE_URL")


def databases(only):
    """The databases to measure, each with its server."""
    found = {"SQLite": None} | ({"PostgreSQL": postgres()} if postgres() else {})
    return {name: server for name, server in found.items() if only in (None, name.lower())}


def spread(figures, digits):
    """The median, and in brackets the lowest and the highest."""
    low, middle, high = (f"{of(figures):,.{digits}f}" for of in (min, statistics.median, max))
    return f"{middle} ({low}–{high})"


def print_table(header, rows):
    rule = ["---", *["--:"] * (len(header) - 1)]
    print(*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), sep="\n", end="\n\n")


def print_method(method):
    for paragraph in (f"Method: {method}", f"Hardware: {_hardware()}. {_software()}."):
        print(textwrap.fill(" ".join(paragraph.split()), 100, break_on_hyphens=False), end="\n\n")


def _hardware():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    cores = len(os.sched_getaffinity(0))
    return (
        f"{cores} cores of {models[0] if models else platform.machine()}, {memory:.0f} GB,"
        f" {platform.system()}; load average {os.getloadavg()[0]:.1f} at the end"
    )


def _software():
    parts = [f"Python {platform.python_version()}", f"Django {version('django')}"]
    parts.append(f"SQLite {sqlite3.sqlite_version}")
    if postgres():
        with psycopg.connect(postgres(), dbname="postgres") as server:
            parts.append(f"PostgreSQL {server.info.parameter_status('server_version').split()[0]}")
    return ", ".join(parts)
