"""`dumpdata` and `loaddata` would cut times to milliseconds, and take a statement for each row."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.management.color import no_style
from django.db import Error, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.db.utils import ConnectionHandler

from config.settings.database import SQLITE
from inventory.models import Item

SOURCE = "sqlite_source"


class Command(BaseCommand):
    help = "Copy a SQLite database into the new, migrated PostgreSQL one, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="Such as data/inventory.sqlite3. Only read.")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise CommandError("Set DATABASE_URL to the PostgreSQL database to copy into.")
        models = apps.get_models(include_auto_created=True)
        stored = [model for model in models if model._meta.managed and not model._meta.proxy]
        with _reading(file), transaction.atomic():
            _check_target()
            tables = [model._meta.db_table for model in stored]
            # `migrate` made groups and permissions, under ids that may differ from the file's.
            _execute(connection.ops.sql_flush(no_style(), tables))
            rows = sum(_copy(model) for model in stored)
            _execute(connection.ops.sequence_reset_sql(no_style(), stored))
        _execute(["ANALYZE"])
        self.stdout.write(f"Copied {rows:,} rows from {file}.")


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    """One snapshot of the file, as the database SOURCE."""
    if not file.is_file():
        raise CommandError(f"There is no file {file}. Name the old server's inventory.sqlite3.")
    settings = {"ENGINE": SQLITE, "NAME": f"{file.resolve().as_uri()}?mode=ro"}
    connections[SOURCE] = ConnectionHandler({"default": {}, SOURCE: settings})[SOURCE]
    with closing(connections[SOURCE]) as source:
        try:
            if not MigrationRecorder(source).has_table():
                raise CommandError(f"{file} is not an inventory database.")
        except (Error, sqlite3.Error) as error:
            raise CommandError(f"Cannot read {file} as a SQLite database: {error}.") from None
        with transaction.atomic(using=SOURCE):
            yield


def _check_target() -> None:
    source, target = (MigrationRecorder(c) for c in (connections[SOURCE], connection))
    if source.applied_migrations().keys() != target.applied_migrations().keys():
        raise CommandError("The two databases differ in version. Run `migrate` on each first.")
    if User.objects.exists() or Item.objects.exists():
        raise CommandError("PostgreSQL already has users or items. Copy into a new database.")


def _copy(model: type[Model]) -> int:
    fields = [field for field in model._meta.concrete_fields if not field.generated]
    rows = model._base_manager.using(SOURCE).order_by("pk")
    values = rows.values_list(*(field.attname for field in fields))
    database, table = connections["default"], model._meta.db_table
    columns = ", ".join(database.ops.quote_name(str(field.column)) for field in fields)
    try:
        with database.cursor() as cursor:
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in values.iterator():
                    pairs = zip(fields, row, strict=True)
                    copy.write_row([field.get_db_prep_save(v, database) for field, v in pairs])
            return cursor.rowcount
    except psycopg.DataError as error:
        cause = " ".join(str(error).split())
        raise CommandError(
            f"Nothing was copied: PostgreSQL refuses a value in {table} ({cause}). "
            "Correct it in SQLite, and copy again."
        ) from None


def _execute(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
