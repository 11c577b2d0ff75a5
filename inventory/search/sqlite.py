"""The index on SQLite: FTS5 over the grams of each item, with prefix indexes for short words."""

import string
from typing import Any

from django.db.backends.signals import connection_created
from django.dispatch import receiver

from inventory.search.grams import GRAM, grams, query_grams

# To FTS5, ASCII punctuation is a separator or syntax. Its full-width forms are neither, and
# `normalize` leaves none of them in the text.
_AS_LETTERS = {ord(mark): ord(mark) + 0xFEE0 for mark in string.punctuation}

_ADD = (
    "INSERT INTO inventory_search (rowid, grams)"
    " VALUES (new.id, inventory_search_grams(new.search_text));"
)
_REMOVE = (
    "INSERT INTO inventory_search (inventory_search, rowid, grams)"
    " VALUES ('delete', old.id, inventory_search_grams(old.search_text));"
)

SCHEMA = [
    *(f"DROP TRIGGER IF EXISTS inventory_search_{on}" for on in ("insert", "update", "delete")),
    "DROP TABLE IF EXISTS inventory_search",
    """CREATE VIRTUAL TABLE inventory_search USING fts5(
        grams, content='', detail=none, columnsize=0, tokenize=ascii, prefix='1 2 3')""",
    """INSERT INTO inventory_search (rowid, grams)
        SELECT id, inventory_search_grams(search_text) FROM inventory_item ORDER BY id""",
    f"CREATE TRIGGER inventory_search_insert AFTER INSERT ON inventory_item BEGIN {_ADD} END",
    f"""CREATE TRIGGER inventory_search_update AFTER UPDATE OF search_text ON inventory_item
        WHEN new.search_text <> old.search_text BEGIN {_REMOVE} {_ADD} END""",
    f"CREATE TRIGGER inventory_search_delete AFTER DELETE ON inventory_item BEGIN {_REMOVE} END",
]


def _document(text: str) -> str:
    return " ".join(grams(text.translate(_AS_LETTERS)))


def matches(words: list[str], after: int = 0, limit: str = "-1") -> tuple[str, list[Any]]:
    terms = (gram.translate(_AS_LETTERS) for gram in query_grams(words))
    expression = " ".join(f'"{term}"' if len(term) == GRAM else f'"{term}"*' for term in terms)
    sql = f"""
        SELECT item.id FROM inventory_search(%s) AS found
        CROSS JOIN inventory_item AS item ON item.id = found.rowid
        WHERE found.rowid > %s {" AND instr(item.search_text, %s)" * len(words)}
        ORDER BY found.rowid LIMIT {limit}"""
    return sql, [expression, after, *words]


@receiver(connection_created)
def _add_grams_function(connection: Any, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function(
            "inventory_search_grams", 1, _document, deterministic=True
        )
