"""Views that were written with no thought of a schema."""

import pytest
from django.core import checks
from drf_spectacular.settings import patched_settings
from rest_framework import serializers
from rest_framework.decorators import action, api_view, permission_classes
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.renderers import BrowsableAPIRenderer, JSONRenderer
from rest_framework.response import Response

from tests.mcp_endpoint.conftest import READ, WRITE
from tests.mcp_endpoint.notes import Note, NoteSerializer, NoteViewSet, write_note
from tests.sdk_client import SDKClient


class Stars(serializers.Serializer):
    count = serializers.IntegerField()


class Notes(NoteViewSet):
    queryset = None
    serializer_class = None

    def get_queryset(self):
        return Note.objects.filter(user=self.request.user).order_by("pk")

    def get_serializer_class(self):
        return Stars if self.action == "rate" else NoteSerializer

    @action(detail=True, methods=["post"])
    def rate(self, request, pk):
        return Response({"count": f"{request.data['count']} stars"})

    @action(detail=True, methods=["post"])
    def retitle(self, request, pk):
        return Response(request.data["title"])

    @action(detail=True, methods=["post"])
    def edit(self, request, pk):
        return self.partial_update(request, pk)

    @action(detail=False)
    def filtered(self, request):
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @action(detail=False)
    def recent(self, request):
        page = self.paginate_queryset(self.get_queryset())
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


def schema_of(endpoint, host, view, action):
    endpoint.tool(action, view, action=action, scope=READ, description="A tool.")
    return host.tools()[action]["inputSchema"]


def reported():
    return [message.id[-4:] for message in checks.run_checks(tags=["mcp_endpoint"])]


@pytest.mark.parametrize(
    ("action", "arguments", "required", "checks"),
    [
        ("list", {"limit", "offset", "min_stars"}, [], []),
        ("filtered", {"limit", "offset", "min_stars"}, [], []),
        ("recent", {"limit", "offset"}, [], []),
        ("star", {"id"}, ["id"], []),
        ("rate", {"id", "count"}, ["id", "count"], []),
        ("edit", {"id", "title", "body", "stars"}, ["id"], []),
        ("retitle", {"id", "title", "body", "stars"}, ["id"], ["W006"]),
    ],
)
def test_an_action_offers_what_it_reads(endpoint, host, action, arguments, required, checks):
    schema = schema_of(endpoint, host, Notes, action)
    assert schema["properties"].keys() - {"confirmation"} == arguments
    assert schema.get("required", []) == required
    assert reported() == checks


def test_what_an_action_takes_is_not_mistaken_for_what_it_gives(endpoint, owner):
    endpoint.tool("rate", Notes, action="rate", scope=WRITE)
    result = SDKClient(owner).apply("rate", id=write_note(owner, "Milk").pk, count=2)
    assert result.data["result"] == {"count": "2 stars"}


class Words(serializers.Field):
    def to_representation(self, text):
        return text.split()


class WithUnknownFields(serializers.ModelSerializer):
    title = Words(source="object_repr")
    notes = serializers.ReadOnlyField(source="user.logentry_set.count")

    class Meta:
        model = Note
        fields = ["title", "notes"]


class WithItsOwnRepresentation(NoteSerializer):
    def to_representation(self, note):
        return {"title": note.object_repr.split(), "notes": 1}


@pytest.mark.parametrize("serializer", [WithUnknownFields, WithItsOwnRepresentation])
def test_clients_accept_values_whose_type_cannot_be_known(endpoint, owner, serializer):
    view = type("View", (NoteViewSet,), {"serializer_class": serializer})
    endpoint.viewset("note", view, read_scope=READ, write_scope=WRITE)
    host = SDKClient(owner)
    note = write_note(owner, "Oat milk")
    assert host.call("get_note", id=note.pk).data == {"title": ["Oat", "milk"], "notes": 1}
    assert host.tools()["create_note"].input_schema["properties"]["title"]["type"] == "string"


def test_clients_accept_null_from_a_field_that_does_not_declare_it(endpoint, owner):
    class Kind(serializers.Serializer):
        model = serializers.CharField()

    class WithNulls(serializers.ModelSerializer):
        content_type = Kind(read_only=True)
        last_login = serializers.DateTimeField(source="user.last_login", read_only=True)

        class Meta:
            model = Note
            fields = ["content_type", "last_login"]

    view = type("View", (NoteViewSet,), {"serializer_class": WithNulls})
    endpoint.tool("get_note", view, action="retrieve", scope=READ)
    found = SDKClient(owner).call("get_note", id=write_note(owner, "Milk").pk)
    assert found.data == {"content_type": None, "last_login": None}


def test_labels_that_say_nothing_and_uploads_to_a_json_view_are_left_out(endpoint, host):
    class Form(serializers.Serializer):
        scan = serializers.FileField(required=False)
        size = serializers.ChoiceField([("very_big", "Very big"), ("s", "Small")], help_text="Box.")

    view = type("View", (NoteViewSet,), {"serializer_class": Form, "parser_classes": [JSONParser]})
    with patched_settings({"ENUM_GENERATE_CHOICE_DESCRIPTION": True}):
        arguments = schema_of(endpoint, host, view, "create")["properties"]
    assert list(arguments) == ["size", "confirmation"]
    assert arguments["size"]["description"] == "Box.\n\n* `s` - Small"


def test_json_is_preferred_to_a_renderer_listed_before_it(endpoint, host):
    view = type("View", (NoteViewSet,), {"renderer_classes": [BrowsableAPIRenderer, JSONRenderer]})
    endpoint.tool("list_notes", view, action="list", scope=READ)
    assert host.call("list_notes").data["count"] == 0


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(("arguments", "expected"), [(None, ["W006"]), (Stars, [])])
def test_input_that_nothing_describes_is_reported(endpoint, method, arguments, expected):
    @api_view(["GET", "POST"])
    @permission_classes([IsAuthenticated])
    def echo(request):
        """Repeat the input."""
        return Response(request.data or request.query_params)

    endpoint.tool("echo", echo, method=method, arguments=arguments, scope=READ)
    assert reported() == expected


def test_a_view_that_takes_only_forms_is_sent_one(endpoint, host):
    view = type("View", (NoteViewSet,), {"parser_classes": [FormParser]})
    endpoint.tool("create_note", view, action="create", scope=WRITE)
    assert host.apply("create_note", title="a&b=軍手").data["result"]["title"] == "a&b=軍手"


def test_a_view_whose_body_cannot_be_sent_is_reported(endpoint, host):
    parser = type("XMLParser", (FormParser,), {"media_type": "application/xml"})
    schema_of(endpoint, host, type("View", (NoteViewSet,), {"parser_classes": [parser]}), "create")
    assert reported() == ["E008"]
