"""`endpoint.api` shows no more than REST does, where a view guards itself in an unusual place."""

from types import ModuleType

import pytest
from django.contrib.auth.models import User
from django.core import checks
from django.urls import include, path
from rest_framework import authentication, generics
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from mcp_endpoint.registry.catalog import catalog
from tests.mcp_endpoint.notes import Note, NoteSerializer, NoteViewSet, write_note


class CheckedInHandlers(NoteViewSet):
    def get_queryset(self):
        return Note.objects.all()

    def retrieve(self, request, pk):
        if self.get_object().user != request.user:
            raise PermissionDenied
        return super().retrieve(request, pk)


class Shredder(generics.DestroyAPIView):
    queryset = Note.objects.all()
    serializer_class = NoteSerializer
    permission_classes = [IsAuthenticated]

    def perform_destroy(self, note):
        raise PermissionDenied


class ServiceKey(authentication.TokenAuthentication):
    keyword = "Service"


def payroll(*classes):
    class Payroll(APIView):
        authentication_classes = classes
        permission_classes = [IsAuthenticated]

        def get(self, request):
            return Response({"total": 1})

    return Payroll.as_view()


@pytest.fixture
def serve(api, settings):
    def serve(*patterns):
        urls = ModuleType("urls")
        urls.urlpatterns = [
            path("api/", include([*patterns])),
            path("", include("mcp_endpoint.urls")),
        ]
        settings.ROOT_URLCONF = urls
        api(listed="all")

    return serve


@pytest.fixture
def note_routes():
    router = SimpleRouter()
    router.register("notes", CheckedInHandlers, basename="note")
    return router.urls


@pytest.mark.parametrize("tool", ["delete_note", "update_note", "star_note", "delete_shredder"])
def test_a_preview_names_no_object_that_the_caller_cannot_read(serve, note_routes, host, tool):
    serve(*note_routes, path("shredder/<int:pk>/", Shredder.as_view()))
    theirs = write_note(User.objects.create_user("other"), "Merger", stars=1)

    preview = host.call(tool, id=theirs.pk)

    assert preview.data["result"] == {"arguments": {"id": theirs.pk}}
    assert "Merger" not in preview.text


@pytest.mark.parametrize("tool", ["delete_note", "star_note"])
def test_a_preview_names_an_object_that_the_caller_can_read(serve, note_routes, owner, host, tool):
    serve(*note_routes)
    own = write_note(owner, "Tea", stars=1)

    assert "Tea" in host.call(tool, id=own.pk).data["result"]["target"]


def test_a_view_for_another_kind_of_credential_is_left_out(serve, note_routes):
    serve(
        *note_routes,
        path("payroll/", payroll(ServiceKey)),
        path("either/", payroll(ServiceKey, authentication.SessionAuthentication)),
        path("public/", payroll()),
    )

    assert "get_payroll" not in catalog().tools
    assert {"get_either", "get_public"} <= catalog().tools.keys()


def test_an_authenticator_that_most_views_name_is_the_users_own(serve):
    serve(path("payroll/", payroll(ServiceKey)), path("bonus/", payroll(ServiceKey)))

    assert {"get_payroll", "get_bonus"} <= catalog().tools.keys()


def test_a_mistyped_authenticator_is_reported_by_its_check(serve, settings):
    serve(path("payroll/", payroll()))
    settings.MCP_ENDPOINT = {**settings.MCP_ENDPOINT, "AUTHENTICATION_CLASSES": ["no.Such"]}

    assert "mcp_endpoint.E001" in [each.id for each in checks.run_checks(tags=["mcp_endpoint"])]


def test_an_error_keeps_its_messages_and_loses_its_credentials(serve, host):
    class Conflict(APIView):
        permission_classes = [IsAuthenticated]

        def get(self, request):
            existing = {"name": "ci", "api_key": "k-9f2c41d7"}
            return Response({"existing": existing, "password": ["Too short."]}, status=409)

    serve(path("conflict/", Conflict.as_view()))

    assert host.call("get_conflict").text.splitlines() == [
        "existing.name: ci",
        "existing.api_key: [redacted]",
        "password: Too short.",
    ]
