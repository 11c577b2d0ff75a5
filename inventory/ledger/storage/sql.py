"""Reading and writing many rows, without building an ORM expression for each value."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

from django.db import connection, connections
from django.db.models import Model

from inventory.chunks import chunks


def select_in(sql: str, ids: Sequence[int], *params: Any) -> list[Any]:
    """The rows of a query in which `{ids}` stands for a list, after any other parameters.

    The parts of a union may each have it, and then take the same parameters.
    """
    values = [*params, *ids] * sql.count("{ids}")
    with connection.cursor() as cursor:
        cursor.execute(sql.format(ids=", ".join(["%s"] * len(ids))), values)
        return cursor.fetchall()


def insert_rows(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], conflict: str = ""
) -> None:
    """Insert values that are already in the database's form."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    marks = f"({', '.join(['%s'] * len(columns))})"
    size = (connection.features.max_query_params or 10_000) // len(columns)
    with connection.cursor() as cursor:
        for chunk in chunks(rows, size):
            values = ", ".join([marks] * len(chunk))
            sql = f"INSERT INTO {model._meta.db_table} ({names}) VALUES {values} {conflict}"
            cursor.execute(sql, list(chain.from_iterable(chunk)))


def update_rows(model: type[Model], objects: Collection[Model], names: Sequence[str]) -> None:
    if not objects:
        return
    database = connections["default"]
    fields = [field for field in model._meta.fields if field.name in names]
    assignments = ", ".join(
        f"{database.ops.quote_name(str(field.column))} = %s" for field in fields
    )
    rows = [
        [
            *(field.get_db_prep_save(getattr(row, field.attname), database) for field in fields),
            row.pk,
        ]
        for row in objects
    ]
    with database.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", rows)
