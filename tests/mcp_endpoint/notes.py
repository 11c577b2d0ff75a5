"""A viewset that has nothing to do with stock, over a table that every Django project has."""

from django.contrib.admin.models import LogEntry as Note
from django.urls import include, path
from django_filters.rest_framework import DjangoFilterBackend, FilterSet, NumberFilter
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter


class NoteSerializer(serializers.ModelSerializer):
    title = serializers.CharField(source="object_repr", max_length=200, help_text="One line.")
    body = serializers.CharField(source="change_message", required=False)
    stars = serializers.IntegerField(source="action_flag", min_value=0, max_value=5, default=0)
    length = serializers.SerializerMethodField()

    class Meta:
        model = Note
        fields = ["id", "title", "body", "stars", "length"]

    def get_length(self, note):
        return len(note.change_message)


class NoteFilter(FilterSet):
    min_stars = NumberFilter("action_flag", "gte")


class NotePages(LimitOffsetPagination):
    default_limit = 20


class NoteViewSet(viewsets.ModelViewSet):
    queryset = Note.objects.order_by("pk")
    serializer_class = NoteSerializer
    permission_classes = [IsAuthenticated]
    filter_backends = [DjangoFilterBackend]
    filterset_class = NoteFilter
    pagination_class = NotePages

    def get_queryset(self):
        return super().get_queryset().filter(user=self.request.user)

    def perform_create(self, serializer):
        serializer.save(user=self.request.user)

    @action(detail=True, methods=["post"])
    def star(self, request, pk):
        """Give a note one more star."""
        note = self.get_object()
        note.action_flag += 1
        note.save()
        return Response({"stars": note.action_flag})


def write_note(user, title, body="", stars=0):
    return Note.objects.create(user=user, object_repr=title, change_message=body, action_flag=stars)


router = SimpleRouter()
router.register("notes", NoteViewSet, basename="note")
urlpatterns = [path("api/", include(router.urls)), path("", include("config.urls"))]
