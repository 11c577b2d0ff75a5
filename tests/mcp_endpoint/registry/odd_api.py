"""Routes as real projects write them, over tables that every Django project has."""

from decimal import Decimal

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from django.http import HttpResponse
from django.urls import include, path, re_path
from drf_spectacular.utils import extend_schema_field
from drf_spectacular.views import SpectacularAPIView
from rest_framework import generics, serializers, viewsets
from rest_framework.authtoken.views import ObtainAuthToken
from rest_framework.decorators import action, api_view, permission_classes
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.permissions import IsAdminUser, IsAuthenticated
from rest_framework.response import Response
from rest_framework.routers import DefaultRouter
from rest_framework.versioning import AcceptHeaderVersioning
from rest_framework.views import APIView

from tests.mcp_endpoint.notes import NoteViewSet


class Plain(APIView):
    permission_classes = [IsAuthenticated]

    def get(self, request, **kwargs):
        return Response(kwargs)


class GroupSerializer(serializers.ModelSerializer):
    password = serializers.CharField(write_only=True, required=False)

    class Meta:
        model = Group
        fields = ["id", "name", "password"]


class TeamViewSet(viewsets.ModelViewSet):
    """Who works together."""

    queryset = Group.objects.order_by("pk")
    serializer_class = GroupSerializer
    permission_classes = [IsAdminUser]
    pagination_class = None

    @action(detail=True, methods=["get", "post"], url_path=r"seats/(?P<seat>[^/.]+)")
    def seat(self, request, pk, seat):
        return Response({"seat": seat})

    @action(detail=True, methods=["post"])
    def set_password(self, request, pk):
        return Response()

    @action(detail=False)
    def archived(self, request):
        return Response([])


class EntryViewSet(NoteViewSet):
    star = None
    http_method_names = ["get"]


class PermissionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Permission
        fields = ["id", "codename"]


class TeamPermissions(generics.ListAPIView):
    permission_classes = [IsAuthenticated]
    serializer_class = PermissionSerializer
    pagination_class = None

    def get_queryset(self):
        return Permission.objects.filter(group=self.kwargs["team_id"])


class VersionView(viewsets.ViewSet):
    permission_classes = [IsAuthenticated]
    schema = None

    def get(self, request):
        """Which release is running."""
        return Response({"version": "2.1"})


class Undescribable(generics.ListAPIView):
    permission_classes = [IsAuthenticated]
    queryset = LogEntry.objects.all()

    class serializer_class(serializers.ModelSerializer):
        class Meta:
            model = LogEntry
            fields = ["no_such_field"]


@api_view(["POST"])
@permission_classes([IsAuthenticated])
def check_spelling(request):
    """Find mistakes in a text."""
    return Response({"mistakes": 0})


@extend_schema_field({"type": "number", "default": Decimal("0.5")})
class KilosField(serializers.FloatField):
    pass


class ParcelSerializer(serializers.Serializer):
    kilos = KilosField(required=False)
    town = serializers.CharField()


class ParcelView(APIView):
    """Names no serializer, and takes its version from the Accept header."""

    permission_classes = [IsAuthenticated]
    versioning_class = type("Versions", (AcceptHeaderVersioning,), {"default_version": "1"})

    def get_permissions(self):
        return [IsAdminUser()] if self.request.method == "PUT" else super().get_permissions()

    def post(self, request):
        parcel = ParcelSerializer(data=request.data)
        parcel.is_valid(raise_exception=True)
        return Response(parcel.data)

    def patch(self, request):
        return Response({"got": request.data})

    put = patch


class JSONPages(generics.ListAPIView):
    permission_classes = [IsAuthenticated]
    queryset = Permission.objects.none()
    serializer_class = PermissionSerializer

    @property
    def pagination_class(self):
        return LimitOffsetPagination if "json" in self.request.accepted_media_type else None


router = DefaultRouter()
router.register("notes", NoteViewSet, basename="note")
router.register("teams", TeamViewSet, basename="team")
router.register("logentry", EntryViewSet, basename="entry")
router.register("child", type("Kids", (EntryViewSet,), {}), basename="child")
api = [
    path("", include(router.urls)),
    path("teams/<int:team_id>/permissions/", TeamPermissions.as_view()),
    path("version/", VersionView.as_view({"get": "get"})),
    path("check-spelling", check_spelling),
    re_path(r"^weather/(?P<city>[a-z]+)/?$", Plain.as_view()),
    re_path(r"^unnamed/([0-9]+)/$", Plain.as_view()),
    path("parcels/", ParcelView.as_view()),
    path("pages/", JSONPages.as_view()),
    path("misdeclared/", Plain.as_view(http_method_names=None)),
    path("broken/", Undescribable.as_view()),
    path("schema/", SpectacularAPIView.as_view()),
    path("get-key/", ObtainAuthToken.as_view()),
    path("accesstokens/", Plain.as_view()),
    path("tokenizer/", Plain.as_view()),
    path("ping/", lambda request: HttpResponse()),
]
urlpatterns = [
    path("api/v2/version/", VersionView.as_view({"get": "get"})),
    path("api/v1/", include(api)),
    path("apiary/", Plain.as_view()),
    path("", include("mcp_endpoint.urls")),
]
