import secrets
from contextlib import suppress
from itertools import repeat

from django.core.cache import caches
from django.db import DatabaseError, transaction
from django.http import FileResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.connection import ConnectionProxy
from django.utils.decorators import method_decorator
from django.views.decorators.cache import cache_page
from django.views.decorators.vary import vary_on_headers
from rest_framework import generics, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import FileUploadParser, MultiPartParser
from rest_framework.permissions import BasePermission
from rest_framework.response import Response
from rest_framework.throttling import BaseThrottle, UserRateThrottle
from rest_framework.views import APIView

from clubs import serializers
from clubs.middleware import greeting
from clubs.models import LogLine, Member, Note, Pin, Preference, current
from mcp_endpoint.jobs import Pending, job


def _sorted(notes, parameters):
    return notes.order_by("-pk") if parameters.get("sort") == "newest" else notes


class NoteViewSet(viewsets.ModelViewSet):
    """The club's notes."""

    serializer_class = serializers.NoteSerializer

    def get_queryset(self):
        notes = Note.objects.filter(title__icontains=self.request.query_params.get("q", ""))
        notes = notes.filter(archived=True) if self.action == "archived" else notes
        return _sorted(notes, self.request.query_params)

    def perform_create(self, serializer):
        serializer.save(club=self.request.club)

    @action(detail=False)
    def archived(self, request):
        """List archived notes."""
        return self.list(request)

    @action(detail=True)
    def download(self, request, pk):
        """Download a note's attachment."""
        return FileResponse(self.get_object().attachment.open(), as_attachment=True)

    @action(detail=False)
    def feed(self, request):
        """Follow the notes, for ever."""
        return StreamingHttpResponse(repeat(b"x" * 1000), content_type="text/event-stream")

    @action(detail=True, methods=["post"])
    def archive(self, request, pk):
        """Archive a note, and go back to the list."""
        Note.objects.filter(pk=self.get_object().pk).update(archived=True)
        return redirect("note-list")

    @action(detail=True, methods=["post"])
    def announce(self, request, pk):
        """Archive a note, and tell the club."""
        Note.objects.filter(pk=self.get_object().pk).update(archived=True)
        transaction.on_commit(lambda: 1 / 0)
        transaction.on_commit(lambda: LogLine.objects.create(text=f"Told {current.club}"))
        return Response({"announced": True})

    @action(detail=False)
    def translate(self, request):
        """Translate the notes."""
        raise NotImplementedError

    @action(detail=False)
    @method_decorator([cache_page(60), vary_on_headers("Authorization")])
    def titles(self, request):
        """List the titles."""
        return Response([note.title for note in Note.objects.all()])

    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    def upload(self, request):
        """Make a note from a file."""
        file = request.FILES.get("file")
        Note.objects.create(club=request.club, title=request.data.get("caption"), attachment=file)
        return Response({"name": file.name, "type": file.content_type})


class PinViewSet(viewsets.ModelViewSet):
    """Pinned notes."""

    serializer_class = serializers.PinSerializer

    def get_queryset(self):
        return Pin.objects.all()

    def perform_create(self, serializer):
        serializer.save(club=self.request.club)


class MemberViewSet(viewsets.ModelViewSet):
    """Your own membership."""

    serializer_class = serializers.MemberSerializer

    def get_queryset(self):
        return Member.objects.filter(user=self.request.user).order_by("pk")

    @action(detail=True, methods=["post"])
    def rotate(self, request, pk):
        """Replace the API key."""
        member = self.get_object()
        member.api_key = secrets.token_hex(16)
        member.save()
        return Response({"api_key": member.api_key})


class PreferenceView(APIView):
    """Your preferences."""

    def get(self, request):
        with suppress(DatabaseError):
            return Response({"theme": Preference.objects.get_or_create(user=request.user)[0].theme})
        return Response({"theme": None})


@job("Binding the yearbook")
def bind(edition):
    return f"Yearbook {edition}"


class YearbookView(APIView):
    """The notes, once the yearbook has been bound."""

    def get(self, request):
        work = bind.using(1)
        if work.result() is None:
            return Pending(work)
        return Response({work.result(): [note.title for note in Note.objects.all()]})


class EchoView(APIView):
    """What the view knows of the request."""

    def get(self, request):
        return Response({"greeting": greeting.get(), "headers": list(request.headers.values())})


class AlbumView(generics.GenericAPIView):
    """Check an album of scans."""

    parser_classes = [MultiPartParser]
    serializer_class = serializers.AlbumSerializer

    def post(self, request):
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        album = serializer.validated_data
        pages = [[page["number"], page["scan"].read().decode()] for page in album["pages"]]
        return Response({**album, "pages": pages})


class RawUploadView(APIView):
    """Measure a file."""

    parser_classes = [FileUploadParser]

    def put(self, request):
        return Response({"name": request.data["file"].name, "size": request.data["file"].size})


class ReadsTheSession(BasePermission):
    def has_permission(self, request, view):
        return request.session.committee.includes(request.user)


class CommitteeView(APIView):
    """The committee's minutes."""

    permission_classes = [ReadsTheSession]

    def get(self, request):
        return Response({"minutes": "Confidential"})


class TreasuryView(APIView):
    """The balance. The URL configuration keeps it for staff."""

    def get(self, request):
        return Response({"balance": 100})


class ThreeADay(UserRateThrottle):
    rate = "3/day"
    cache = ConnectionProxy(caches, "database")


class ThreeInTheLog(BaseThrottle):
    def allow_request(self, request, view):
        LogLine.objects.create(text="Counted")
        return LogLine.objects.filter(text="Counted").count() <= 3


class ThrottledView(APIView):
    """Three times a day."""

    throttle_classes = [ThreeADay]

    def get(self, request):
        return Response({"ok": True})

    post = get
