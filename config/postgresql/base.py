"""Django's PostgreSQL backend, with a limit on statements and quick recovery from a restart."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Drop all pooled connections when one is dead.

        The pool's own check drops them one at a time, with a growing pause after each, so the
        first requests after a restart would time out although the server is back.
        """
        connection = super().get_new_connection(conn_params)
        if not self.pool:
            return connection
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            self.pool.drain()
            self.pool.putconn(connection)
            return super().get_new_connection(conn_params)
        return connection

    def _configure_connection(self, connection: Any) -> bool:
        """Set the time limit, unless a pooler is in between. Returns whether to commit.

        PgBouncer refuses the limit as a start-up option, and would pass a `SET` on to its other
        clients. It gives itself away by announcing a process id that is not the session's.
        """
        changed = super()._configure_connection(connection)  # type: ignore[misc]
        if not (seconds := self.settings_dict.get("STATEMENT_TIMEOUT")):
            return changed
        connection.execute(
            "SELECT set_config('statement_timeout', %s, false) WHERE pg_backend_pid() = %s",
            [f"{seconds}s", connection.info.backend_pid],
        )
        return True
