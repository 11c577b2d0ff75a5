"""What a view may do to the database: for how long, and whether it may write."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Outcome

# SQLite calls back into Python to check the deadline, which takes the GIL. Checking every 10,000
# steps made queries 15 times slower under threads, so it checks rarely.
_SQLITE_STEPS_BETWEEN_CHECKS = 1_000_000


def _timed_out() -> CallError:
    return CallError(
        f"Stopped after {options().TIME_LIMIT_SECONDS:g} s, and nothing was changed. "
        "Narrow the call with filters or fewer lines, or try again when the server is less busy.",
        Outcome.TIMED_OUT,
        status=503,
    )


@contextmanager
def time_limited_transaction(*, read_only: bool) -> Iterator[None]:
    """A transaction (or savepoint) with a time limit. A read-only one is always rolled back."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.ensure_connection()
    deadline = time.monotonic() + options().TIME_LIMIT_SECONDS
    guard = {"sqlite": _guard_sqlite, "postgresql": _guard_postgresql}.get(
        connection.vendor, _guard_other
    )

    def before_deadline(execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
        if time.monotonic() > deadline and not str(sql).startswith(("ROLLBACK", "RELEASE")):
            raise _timed_out()
        return execute(sql, *rest)

    try:
        with ExitStack() as stack:
            guard(stack, connection, deadline, read_only)
            with connection.execute_wrapper(before_deadline):
                yield
            if read_only:
                transaction.set_rollback(True)
    except OperationalError as error:
        if time.monotonic() >= deadline:
            raise _timed_out() from error
        raise


def _guard_sqlite(stack: ExitStack, connection: Any, deadline: float, read_only: bool) -> None:
    sqlite = connection.connection
    if read_only:
        # Start a DEFERRED transaction. An IMMEDIATE one would make reads wait for writers.
        stack.callback(setattr, connection, "transaction_mode", connection.transaction_mode)
        connection.transaction_mode = None
    stack.enter_context(transaction.atomic())
    if read_only:
        sqlite.execute("PRAGMA query_only = ON")
        stack.callback(sqlite.execute, "PRAGMA query_only = OFF")
    sqlite.set_progress_handler(lambda: time.monotonic() > deadline, _SQLITE_STEPS_BETWEEN_CHECKS)
    stack.callback(sqlite.set_progress_handler, None, 0)


def _guard_postgresql(stack: ExitStack, connection: Any, deadline: float, read_only: bool) -> None:
    stack.enter_context(transaction.atomic())
    milliseconds = int((deadline - time.monotonic()) * 1000) + 1
    mode = "SET TRANSACTION READ ONLY; " if read_only else ""
    with connection.wrap_database_errors, connection.connection.cursor() as cursor:
        cursor.execute(f"{mode}SET LOCAL statement_timeout = {max(milliseconds, 1)}")


def _guard_other(stack: ExitStack, connection: Any, deadline: float, read_only: bool) -> None:
    stack.enter_context(transaction.atomic())
