"""Audit rows as plain data. Through the ORM, a row would cost a tenth of the call that it logs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from django.db import connections, router, transaction

from mcp_endpoint.models import AuditEntry


@dataclass
class Row:
    """The columns of an `AuditEntry`."""

    at: datetime
    user_id: Any
    duration_ms: int
    username: str = ""
    client_id: str = ""
    client_name: str = ""
    token_id: str = ""
    host_name: str = ""
    transport: str = ""
    method: str = ""
    name: str = ""
    arguments: str = ""
    outcome: str = ""
    message: str = ""
    reference: str = ""
    calls: int = 1
    change: str = ""

    def save(self) -> None:
        AuditEntry.objects.create(**vars(self))


def insert(rows: Sequence[Row]) -> None:
    """All of the rows, or none."""
    connection = connections[router.db_for_write(AuditEntry)]
    meta: Any = AuditEntry._meta
    table = connection.ops.quote_name(meta.db_table)
    columns = ", ".join(connection.ops.quote_name(each.name) for each in fields(Row))
    into = f"INSERT INTO {table} ({columns})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # As one parameter, because the driver quotes each parameter in Python.
            as_json = json.dumps([vars(row) for row in rows], default=str)
            source = f"json_populate_recordset(NULL::{table}, %s)"
            cursor.execute(f"{into} SELECT {columns} FROM {source}", [as_json])
            return
        at, user = (meta.get_field(name).get_db_prep_save for name in ("at", "user"))
        values = []
        for row in rows:
            adapted = {"at": at(row.at, connection), "user_id": user(row.user_id, connection)}
            values.append(list((vars(row) | adapted).values()))
        with transaction.atomic(connection.alias):
            cursor.executemany(f"{into} VALUES ({', '.join(['%s'] * len(fields(Row)))})", values)
