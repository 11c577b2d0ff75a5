import pytest
from django.contrib.auth.models import Permission, User

from tests.mcp_endpoint.conftest import WRITE
from tests.mcp_endpoint.notes import NoteViewSet


@pytest.fixture
def boss(db):
    user = User.objects.create_user("boss")
    user.user_permissions.set(
        Permission.objects.filter(codename__in=["approve_request", "pause_writes"])
    )
    return user


@pytest.fixture
def measured(endpoint, notes):
    """`rate_note` adds a note, and reports its stars as a measure."""
    endpoint.measure("stars", "Stars")
    endpoint.tool(
        "rate_note",
        NoteViewSet,
        action="create",
        description="Add a note.",
        scope=WRITE,
        preview="rollback",
        measures=lambda note: {"stars": None if note["title"] == "Unknown" else note["stars"]},
    )
    endpoint.tool(
        "add_star",
        NoteViewSet,
        action="star",
        scope=WRITE,
        preview="rollback",
        promise=lambda result: result["stars"],
    )
