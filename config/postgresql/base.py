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
        """Set the session's options, unless a pooler is in between. Returns whether to commit.

        PgBouncer refuses them as start-up options, and would pass a `SET` on to its other
        clients. It gives itself away by announcing a process id that is not the session's.
        """
        super()._configure_connection(connection)  # type: ignore[misc]
        # Compiling a report with many subqueries takes seconds, far longer than running it.
        options = {"jit": "off"}
        if seconds := self.settings_dict.get("STATEMENT_TIMEOUT"):
            options["statement_timeout"] = f"{seconds}s"
        for name, value in options.items():
            connection.execute(
                "SELECT set_config(%s, %s, false) WHERE pg_backend_pid() = %s",
                [name, value, connection.info.backend_pid],
            )
        return True
