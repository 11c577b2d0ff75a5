import pytest
from django.db import connection
from psycopg import IsolationLevel

from mcp_endpoint.dispatch.database import run_as_read
from tests.mcp_endpoint.conftest import READ
from tests.mcp_endpoint.notes import Note, write_note


@pytest.mark.django_db(transaction=True)
def test_a_read_cannot_keep_its_writes_by_committing(endpoint, owner, host):
    def commit():
        write_note(owner, "Kept?")
        with connection.cursor() as cursor:
            cursor.execute(" commit")

    endpoint.tool("commit", commit, scope=READ)
    assert host.call("commit").is_error
    assert not Note.objects.exists()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("level", [None, IsolationLevel.SERIALIZABLE])
def test_the_time_limit_ends_with_its_transaction_and_keeps_the_isolation_level(level):
    def settings():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setting::int, current_setting('transaction_isolation')"
                " FROM pg_settings WHERE name = 'statement_timeout'"
            )
            return cursor.fetchone()

    usual = settings()
    connection.connection.isolation_level = level
    try:
        milliseconds, isolation = run_as_read(settings)
    finally:
        connection.connection.isolation_level = None
    assert 0 < milliseconds <= 10_001
    assert isolation == ("serializable" if level else "read committed")
    assert settings() == usual
