import pytest
from django.db import connection
from psycopg import IsolationLevel

from mcp_endpoint.dispatch.database import run_as_read
from tests.mcp_endpoint.conftest import READ
from tests.mcp_endpoint.notes import Note, write_note


def run(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


def run_script():
    with connection.cursor() as cursor:
        getattr(cursor, "executescript", cursor.execute)("SELECT 1; COMMIT;")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "commit",
    [
        lambda: run(" commit"),
        lambda: run("/* app */ COMMIT"),
        run_script,
        lambda: connection.connection.commit(),
    ],
    ids=["plain", "after a comment", "in a script", "through the driver"],
)
@pytest.mark.parametrize("commits_first", [False, True])
def test_a_read_cannot_keep_its_writes_by_committing(endpoint, owner, host, commit, commits_first):
    def read():
        if commits_first:
            commit()
        write_note(owner, "Kept?")
        commit()

    endpoint.tool("read", read, scope=READ)
    result = host.call("read")
    assert result.is_error and "busy" not in result.text
    assert not Note.objects.exists()
    write_note(owner, "The connection still works")
    assert Note.objects.count() == 1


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
