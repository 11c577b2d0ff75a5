"""The part of the API that `endpoint.api` exposes. Its views answer with what they were given."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.response import Response
from rest_framework.views import APIView

from clubs.models import Note


class TopicSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    title = serializers.CharField(required=False)


class MeetingSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    link = serializers.CharField(required=False, allow_blank=True)
    room = serializers.IntegerField(required=False, allow_null=True)
    day = serializers.DateField(required=False, allow_null=True)
    fee = serializers.DecimalField(5, 2, required=False, allow_null=True)
    kind = serializers.ChoiceField(["annual"], required=False, allow_null=True, allow_blank=True)
    public = serializers.BooleanField(required=False, allow_null=True)
    topics = TopicSerializer(many=True, required=False)
    agenda = serializers.SlugRelatedField(
        "title", queryset=Note.objects.all(), required=False, allow_null=True
    )
    minutes = serializers.HyperlinkedRelatedField(
        "note-detail", queryset=Note.objects.all(), required=False, allow_null=True
    )
    length = serializers.DurationField(required=False, allow_null=True)
    breaks = serializers.ListField(child=serializers.DurationField(), required=False)
    extra = serializers.JSONField(required=False, allow_null=True)
    food = serializers.ChoiceField(["tea", "None"], required=False, allow_blank=True)

    def create(self, validated_data):
        return validated_data

    def to_representation(self, instance):
        return {"given": self.initial_data, "quietly": self.context["quietly"]}


class NameSerializer(serializers.Serializer):
    name = serializers.CharField()


class RoomsView(APIView):
    @extend_schema(request=NameSerializer(many=True))
    def put(self, request):
        return Response(request.data)


class MeetingViewSet(mixins.CreateModelMixin, viewsets.GenericViewSet):
    serializer_class = MeetingSerializer
    pagination_class = None

    def get_serializer_context(self):
        return {"quietly": "quietly" in self.request.GET}

    @extend_schema(parameters=[OpenApiParameter("room", int, many=True)])
    def list(self, request):
        return Response([{"id": 1, "rooms": request.GET.getlist("room"), "text": "x" * 1000}])


class InviteLinkViewSet(viewsets.ViewSet):
    def list(self, request):
        return Response([{"uuid": "Whoever has this may join."}])
