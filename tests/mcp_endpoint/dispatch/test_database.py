import pytest
from django.db import connection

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
