"""Tables that triggers derive from the models' rows: the search index and the running totals.

They are installed after `migrate`, not by a migration, because Django rebuilds a SQLite table to
alter it and so drops its triggers. They are not models, so `flush`, `dumpdata` and `loaddata`
leave them to the triggers.
"""

import hashlib
import re
from collections.abc import Sequence

from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper

_SOURCES = {"inventory_item", "inventory_balance"}
_TRIGGERS = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)",
}


def install(connection: BaseDatabaseWrapper, name: str, statements: Sequence[str]) -> None:
    """Run `statements`, which build `name` afresh, if they changed or a trigger is gone."""
    if not _SOURCES.issubset(connection.introspection.table_names()):
        return
    script = "\n".join(statements)
    digest = hashlib.sha256(script.encode()).hexdigest()
    with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS inventory_derived (name text, digest text)")
        cursor.execute(_TRIGGERS[connection.vendor])
        missing = set(re.findall(r"CREATE TRIGGER (\w+)", script)) - {row[0] for row in cursor}
        cursor.execute("SELECT digest FROM inventory_derived WHERE name = %s", [name])
        if cursor.fetchall() == [(digest,)] and not missing:
            return
        for statement in statements:
            cursor.execute(statement)
        cursor.execute("DELETE FROM inventory_derived WHERE name = %s", [name])
        cursor.execute("INSERT INTO inventory_derived VALUES (%s, %s)", [name, digest])
