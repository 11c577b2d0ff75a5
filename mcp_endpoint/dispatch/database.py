"""What a view may do to the database: for how long, and whether its writes are kept."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction
from django.db.transaction import TransactionManagementError

from mcp_endpoint.core.errors import CallError, busy_reason, logger
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch import commits
from mcp_endpoint.models import Outcome

T = TypeVar("T")

# SQLite calls back into Python to check the deadline, which takes the GIL. Checking every 10,000
# steps made queries 15 times slower under threads, so it checks rarely.
_SQLITE_STEPS_BETWEEN_CHECKS = 1_000_000
_LIBPQ_IDLE, _LIBPQ_COMMAND_OK = 0, 1


def _timed_out(writes: bool) -> CallError:
    advice = (
        "Narrow the call with filters or fewer lines, or try again when the server is less busy."
    )
    if writes and (reason := busy_reason()):
        advice = f"{reason} Try again in a moment."
    return CallError(
        f"Stopped after {options().TIME_LIMIT_SECONDS:g} s, and nothing was changed. {advice}",
        Outcome.TIMED_OUT,
        status=503,
    )


def run_as_read(work: Callable[[], T], *, keep_writes: bool = False) -> T:
    """Run `work` in a time-limited transaction. It may write, but that is rolled back.

    SQLite refuses a reader's write at once if another connection is writing, or has written since
    the reader began. `work` then runs again, after waiting for the write lock.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    refused = False

    # The view may catch the error and answer wrongly, so it is noted here.
    def note_refusal(execute: Callable[..., Any], *query: Any) -> Any:
        nonlocal refused
        try:
            return execute(*query)
        except OperationalError as error:
            refused |= getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            raise

    try:
        with _transaction(keep_writes, "DEFERRED"), connection.execute_wrapper(note_refusal):
            result = work()
            if not refused:
                return result
            transaction.set_rollback(True)
    except Exception:
        if not refused:
            raise
    with _transaction(keep_writes, "IMMEDIATE"):
        return work()


@contextmanager
def write_transaction() -> Iterator[None]:
    """`atomic()` for work that reads a row and then writes.

    On SQLite it waits for the write lock first. With Django's default settings, the write would
    fail at once if another connection, such as the audit log's, had begun to write meanwhile.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    connection.ensure_connection()
    with ExitStack() as stack:
        _begin_as(stack, connection, "IMMEDIATE")
        with transaction.atomic():
            yield


def _begin_as(stack: ExitStack, connection: Any, sqlite_mode: str) -> None:
    if connection.vendor == "sqlite":
        stack.callback(setattr, connection, "transaction_mode", connection.transaction_mode)
        connection.transaction_mode = sqlite_mode


def time_limited_transaction(*, read_only: bool) -> Any:
    """A transaction (or savepoint) with a time limit. A read-only one is always rolled back."""
    # On SQLite, an IMMEDIATE transaction would make reads wait for writers.
    return _transaction(not read_only, "DEFERRED" if read_only else "IMMEDIATE")


@contextmanager
def _transaction(keep_writes: bool, sqlite_mode: str) -> Iterator[None]:
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.ensure_connection()
    deadline = time.monotonic() + options().TIME_LIMIT_SECONDS
    writes = sqlite_mode != "DEFERRED"

    def check_query(execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
        start = str(sql).lstrip()[:8].upper()
        if start.startswith(("COMMIT", "END")):
            raise TransactionManagementError(commits.NO_COMMIT)
        if time.monotonic() > deadline and not start.startswith(("ROLLBACK", "RELEASE")):
            raise _timed_out(writes)
        return execute(sql, *rest)

    try:
        with ExitStack() as stack:
            _begin_as(stack, connection, sqlite_mode)
            block: Any = transaction.atomic()
            # As in Django's TestCase, `atomic(durable=True)` is allowed directly inside this block.
            block._from_testcase = True
            stack.enter_context(block)
            _guard(stack, connection, deadline, keep_writes)
            with connection.execute_wrapper(check_query):
                yield
            if not keep_writes:
                transaction.set_rollback(True)
    except OperationalError as error:
        if time.monotonic() >= deadline:
            raise _timed_out(writes) from error
        raise


def _guard(stack: ExitStack, connection: Any, deadline: float, keep_writes: bool) -> None:
    """Have the database itself enforce the time limit, and refuse a read's commit."""
    driver = connection.connection
    if connection.vendor == "sqlite":
        driver.set_progress_handler(
            lambda: time.monotonic() > deadline, _SQLITE_STEPS_BETWEEN_CHECKS
        )
        stack.callback(driver.set_progress_handler, None, 0)
        if not keep_writes:
            commits.guard_sqlite(stack, connection)
    elif connection.vendor == "postgresql":
        milliseconds = int((deadline - time.monotonic()) * 1000) + 1
        sql = f"SET LOCAL statement_timeout = {max(milliseconds, 1)}"
        if not keep_writes:
            sql += f"; {commits.postgresql_statement()}"
        with connection.wrap_database_errors:
            if not _begin_with(driver, sql):
                with driver.cursor() as cursor:
                    cursor.execute(sql)


def _begin_with(driver: Any, statement: str) -> bool:
    """Send BEGIN and a statement in one round trip, where psycopg would take two.

    False if that fails, or if the transaction has begun or needs more than a plain BEGIN.
    """
    libpq = getattr(driver, "pgconn", None)  # psycopg2 has none.
    if libpq is None or libpq.transaction_status != _LIBPQ_IDLE:
        return False
    if (driver.isolation_level, driver.read_only, driver.deferrable) != (None, None, None):
        return False
    return libpq.exec_(f"BEGIN; {statement}".encode()).status == _LIBPQ_COMMAND_OK


@contextmanager
def guarding_commit_hooks(run_inside: Callable[[Callable[[], None]], None]) -> Iterator[None]:
    """Take over the `on_commit` hooks that are registered in this block.

    They run through `run_inside`, and an error in one is only logged. By then the write has been
    committed, and a model that was told of a failure would make it again.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    earlier = len(connection.run_on_commit)
    yield
    hooks = [hook for _, hook, *_ in connection.run_on_commit[earlier:]]
    if not hooks:
        return
    del connection.run_on_commit[earlier:]

    def run_hooks() -> None:
        while hooks:
            try:
                hooks.pop(0)()
            except Exception:
                logger.exception("An on_commit hook failed. Its write was applied.")

    def after_commit() -> None:
        try:
            run_inside(run_hooks)
        finally:
            run_hooks()  # In case middleware turned the request away.

    transaction.on_commit(after_commit, robust=True)
