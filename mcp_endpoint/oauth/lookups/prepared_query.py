from collections.abc import Callable
from typing import Any

from django.db import connections, router
from django.db.models import Expression, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.fields import Field


class PreparedQuery:
    """A `values_list` query with one key, compiled once and run afresh on every call.

    Building and compiling a join costs the ORM many times what running it costs the database.
    `build` is given a placeholder to compare with, and may use no other parameter.
    """

    def __init__(self, build: Callable[[Expression], QuerySet[Any, Any]], key: Field) -> None:
        self._queryset = build(RawSQL("%s", [""], output_field=key))
        self._key = key
        self._compiled: dict[str, tuple[str, int, dict[int, Any]]] = {}

    def rows(self, key: Any) -> list[list[Any]]:
        connection = connections[self.database]
        if connection.alias not in self._compiled:
            compiler = self._queryset.query.clone().get_compiler(connection.alias)
            sql, parameters = compiler.as_sql()
            converters = compiler.get_converters([column[0] for column in compiler.select])
            self._compiled[connection.alias] = (sql, len(parameters), converters)
        sql, uses, converters = self._compiled[connection.alias]
        with connection.cursor() as cursor:
            cursor.execute(sql, [self._key.get_db_prep_value(key, connection)] * uses)
            rows = [list(row) for row in cursor.fetchall()]
        for position, (functions, column) in converters.items():
            for row in rows:
                for convert in functions:
                    row[position] = convert(row[position], column, connection)
        return rows

    @property
    def database(self) -> str:
        # Read from the primary database. A replica that lags would still accept a revoked token.
        return router.db_for_write(self._queryset.model)
