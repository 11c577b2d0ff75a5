"""Keeping fresh the statistics by which SQLite chooses an index. PostgreSQL does so itself."""

from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, transaction

# Figures from a small table would tell SQLite to read all of it, also once it has grown.
_FEWEST_ROWS = 1000
# ANALYZE reads only this many rows of each index, so that writers never wait long for it.
_ROWS_READ = 100_000
# ANALYZE counts nulls as one value. A unique column that is mostly null, such as a change's
# `undoes`, then seems to have a useless index, and a join on it reads the whole table for each row.
_ONE_ROW_FOR_EACH_VALUE = """
    UPDATE sqlite_stat1 SET stat = CAST(stat AS integer) || ' 1'
    WHERE idx IN (SELECT name FROM pragma_index_list(tbl) WHERE "unique")
    AND (SELECT count(*) FROM pragma_index_info(idx)) = 1"""
# Having read only a part, ANALYZE guesses each index's size, and can be out by half. SQLite then
# takes a join for smaller than its own table, and sorts all of history to show one page.
_EXACT_SIZE = """
    UPDATE sqlite_stat1 SET stat = %s || substr(stat, instr(stat, ' '))
    WHERE tbl = %s AND idx IN (SELECT name FROM pragma_index_list(tbl) WHERE NOT partial)"""


def refresh_statistics(using: str = DEFAULT_DB_ALIAS, **kwargs: Any) -> None:
    """Analyse each table that has doubled or halved since last time. Receives `post_migrate`."""
    connection = connections[using]
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        existing = set(connection.introspection.table_names(cursor))
        known, outdated = _known_sizes(cursor), {}
        for table in {model._meta.db_table for model in apps.get_models()} & existing:
            name = connection.ops.quote_name(table)
            (rows,) = cursor.execute(f"SELECT count(*) FROM {name}").fetchone()
            if rows >= _FEWEST_ROWS and not rows / 2 < known.get(table, 0) < rows * 2:
                outdated[table] = rows
        cursor.execute(f"PRAGMA analysis_limit = {_ROWS_READ}")
        for table, rows in outdated.items():
            with transaction.atomic(using):
                cursor.execute(f"ANALYZE {connection.ops.quote_name(table)}")
                cursor.execute(_EXACT_SIZE, [rows, table])
                cursor.execute(_ONE_ROW_FOR_EACH_VALUE)
                # Other connections read the statistics again only when the schema changes.
                cursor.execute("CREATE VIEW inventory_analysed AS SELECT 1")
                cursor.execute("DROP VIEW inventory_analysed")


def _known_sizes(cursor: Any) -> dict[str, int]:
    if not cursor.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'").fetchone():
        return {}
    sql = "SELECT tbl, max(CAST(stat AS integer)) FROM sqlite_stat1 GROUP BY tbl"
    return dict(cursor.execute(sql).fetchall())
