"""Statistics must not talk SQLite out of an index that history depends on."""

import pytest
from django.db import connection

from inventory.ledger.storage.statistics import refresh_statistics
from inventory.models import Change


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL counts nulls apart.")
def test_finding_a_changes_undo_reads_an_index_though_nothing_was_undone(db):
    Change.log.bulk_create(Change(via="rest") for _ in range(1500))
    refresh_statistics()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_schema")  # Reads the statistics again.
        plan = Change.log.select_related("undone_by").order_by("-at", "-id")[:10].explain()
        cursor.execute("DELETE FROM sqlite_stat1")
        cursor.execute("ANALYZE sqlite_schema")
    assert "(undoes_id=?)" in plan
