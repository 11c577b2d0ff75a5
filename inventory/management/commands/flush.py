from typing import Any

from django.core.management.commands import flush
from django.db import connections


class Command(flush.Command):
    """Django's `flush`, which on SQLite deletes rows and so must lift the append-only triggers."""

    def handle(self, *args: Any, **options: Any) -> None:
        connection = connections[options["database"]]
        if connection.vendor != "sqlite":
            super().handle(*args, **options)
            return
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT name, sql FROM sqlite_master"
                " WHERE type = 'trigger' AND name GLOB 'inventory_*_no_delete'"
            )
            triggers = cursor.fetchall()
            for name, _sql in triggers:
                cursor.execute(f"DROP TRIGGER {connection.ops.quote_name(name)}")
            try:
                super().handle(*args, **options)
            finally:
                for _name, sql in triggers:
                    cursor.execute(sql)
