"""Making the database itself refuse to commit what a read wrote, however a view asks for it."""

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from typing import Any

from django.db.transaction import TransactionManagementError

NO_COMMIT = "A view cannot commit in the middle of an MCP call."
_numbers = count()


def postgresql_statement() -> str:
    """A commit must first read a held cursor to its end, and this one raises an error."""
    return (
        f"DECLARE mcp_{next(_numbers)} CURSOR WITH HOLD FOR SELECT current_setting('{NO_COMMIT}')"
    )


def guard_sqlite(stack: ExitStack, connection: Any) -> None:
    """An authorizer slows every statement, so it is set only once the read has written."""
    driver = connection.connection
    changes_before, is_set = driver.total_changes, False

    def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        nonlocal is_set
        if not driver.in_transaction and not sql.startswith(("ROLLBACK", "RELEASE")):
            raise TransactionManagementError(NO_COMMIT)
        result = execute(sql, *rest)
        # A write that returns rows is counted only once they are fetched.
        wrote = driver.total_changes != changes_before or "RETURNING" in sql
        if wrote and not is_set:
            is_set = True
            driver.set_authorizer(_deny_ending)
            stack.callback(driver.set_authorizer, None)
        return result

    stack.enter_context(connection.execute_wrapper(watch))


def _deny_ending(action: int, *details: Any) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_TRANSACTION else sqlite3.SQLITE_OK
