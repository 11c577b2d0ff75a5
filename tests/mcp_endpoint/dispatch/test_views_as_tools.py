import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from oauth2_provider.contrib.rest_framework import IsAuthenticatedOrTokenHasScope
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import BasePermission, IsAdminUser, IsAuthenticated
from rest_framework.response import Response
from rest_framework.test import APIClient
from rest_framework.throttling import UserRateThrottle

from mcp_endpoint import current_call
from mcp_endpoint.testing import MCPClient
from tests.mcp_endpoint.conftest import READ, WRITE
from tests.mcp_endpoint.notes import Note, NoteViewSet, write_note
from tests.sdk_client import SDKClient


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_client_uses_a_whole_viewset(notes, owner, mode):
    host = SDKClient(owner, mode=mode)
    assert list(host.tools()) == [
        "list_notes",
        "get_note",
        "create_note",
        "update_note",
        "delete_note",
        "star_note",
    ]
    note_id = host.apply("create_note", title="Milk", body="Two litres").data["result"]["id"]
    assert host.apply("star_note", id=note_id).data["result"] == {"stars": 1}
    host.apply("update_note", id=note_id, title="Oat milk")
    assert host.call("get_note", id=note_id).data == {
        "id": note_id,
        "title": "Oat milk",
        "body": "Two litres",
        "stars": 1,
        "length": 10,
    }
    assert host.apply("delete_note", id=note_id).data == {"status": "applied", "result": {}}
    assert not Note.objects.exists()


def test_rows_and_filters_are_those_of_rest(notes, owner, host):
    write_note(owner, "plain")
    write_note(owner, "starred", stars=4)
    theirs = write_note(User.objects.create_user("other"), "theirs", stars=5)
    rest = APIClient()
    rest.force_authenticate(owner)

    found = host.call("list_notes", min_stars=3).data

    assert found == rest.get("/api/notes/?min_stars=3").json()
    assert [row["title"] for row in found["results"]] == ["starred"]
    for tool in ("get_note", "delete_note", "star_note"):
        assert host.call(tool, id=theirs.pk).is_error


def test_schemas_come_from_serializers_and_filters(notes, host):
    tools = host.tools()
    create = tools["create_note"]["inputSchema"]
    assert create["required"] == ["title"]
    assert create["properties"]["title"] == {"type": "string", "description": "One line."}
    assert list(create["properties"]) == ["title", "body", "stars", "confirmation"]
    assert tools["list_notes"]["inputSchema"]["properties"]["min_stars"]["type"] == "integer"
    assert tools["update_note"]["inputSchema"]["required"] == ["id"]
    assert tools["star_note"]["inputSchema"]["required"] == ["id"]
    assert tools["get_note"]["outputSchema"]["properties"]["stars"] == {"type": "integer"}


def test_a_link_to_the_next_page_becomes_arguments(notes, owner, host):
    for number in range(3):
        write_note(owner, f"note {number}")
    first = host.call("list_notes", limit=2).data
    assert first["next_arguments"] == {"limit": 2, "offset": 2}
    assert (
        host.call("list_notes", **first["next_arguments"]).data["results"][0]["title"] == "note 2"
    )


def test_a_path_argument_cannot_reach_another_route(notes, owner, host):
    note = write_note(owner, "mine")
    assert "Nothing is found" in host.call("get_note", id=f"{note.pk}/star").text
    assert host.call("get_note").text == "id: This argument is required."


def test_a_user_is_shown_only_what_they_may_call(endpoint, owner, host):
    class StaffNotes(NoteViewSet):
        permission_classes = [IsAdminUser]

    endpoint.tool("list_notes", StaffNotes, action="list", scope=READ)
    assert host.tools() == {}
    assert "permission" in host.call("list_notes").text
    User.objects.update(is_staff=True)
    assert list(host.tools()) == ["list_notes"]


def test_a_read_only_token_is_shown_no_writes_and_a_write_token_reads(notes, owner):
    assert list(MCPClient(owner, [READ]).tools()) == ["list_notes", "get_note"]
    assert not MCPClient(owner, [WRITE]).call("list_notes").is_error


def test_the_view_sees_which_kind_of_authenticator_accepted_the_caller(endpoint, owner):
    class ScopedNotes(NoteViewSet):
        permission_classes = [IsAuthenticatedOrTokenHasScope]
        required_scopes = [WRITE]

    endpoint.tool("create_note", ScopedNotes, action="create", scope=READ)
    assert MCPClient(owner, [READ]).apply("create_note", title="no").is_error
    assert not MCPClient(owner, [READ, WRITE]).apply("create_note", title="yes").is_error
    assert Note.objects.get().object_repr == "yes"


def test_a_views_throttle_applies_and_listing_does_not_spend_it(endpoint, host):
    from django.core.cache.backends.locmem import LocMemCache

    class Once(UserRateThrottle):
        rate = "1/day"
        cache = LocMemCache("once", {})

    class ThrottledNotes(NoteViewSet):
        throttle_classes = [Once]

    endpoint.tool("list_notes", ThrottledNotes, action="list", scope=READ)
    host.tools()
    assert not host.call("list_notes").is_error
    assert "throttled" in host.call("list_notes").text


def test_a_view_without_a_serializer_is_given_its_arguments(endpoint, host):
    class Greeting(serializers.Serializer):
        names = serializers.ListField(child=serializers.CharField())

    @api_view()
    @permission_classes([IsAuthenticated])
    def greet(request):
        return Response(
            {
                "names": request.query_params.getlist("names"),
                "client": current_call(request).client_name,
                "scheme": request.headers["Authorization"].split()[0],
            }
        )

    endpoint.tool("greet", greet, arguments=Greeting, scope=READ)
    assert host.call("greet", names=["a&b=c", "軍手"]).data == {
        "names": ["a&b=c", "軍手"],
        "client": "Personal token",
        "scheme": "MCP",  # A placeholder, not the bearer token.
    }


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({}, "pass action= with one of list, retrieve"),
        ({"action": "list", "method": "POST"}, "pass method= with one of GET"),
        ({"action": "create", "promise": len}, 'needs preview="rollback"'),
        ({"action": "list", "permission_classes": []}, "Set them on the view"),
    ],
)
def test_a_bad_declaration_fails_at_once_and_names_the_fix(endpoint, options, fix):
    with pytest.raises(ImproperlyConfigured, match=fix):
        endpoint.tool("bad", NoteViewSet, **options)


@pytest.mark.parametrize(
    "allows",
    [
        lambda request, view: view.get_queryset().filter(pk=view.kwargs.get("pk")).exists(),
        lambda request, view: view.get_queryset().get(pk=view.kwargs.get("pk")),
        lambda request, view: view.get_object(),
        lambda request, view: request.version is None,
    ],
)
def test_a_permission_may_read_url_arguments_and_the_version(endpoint, owner, host, allows):
    permission = type("Permission", (BasePermission,), {"has_permission": staticmethod(allows)})
    view = type("View", (NoteViewSet,), {"permission_classes": [permission]})
    endpoint.tool("delete_note", view, action="destroy", scope=WRITE)
    assert list(host.tools()) == ["delete_note"]
    assert not host.apply("delete_note", id=write_note(owner, "Milk").pk).is_error
