"""The project's URLs, and one REST view that takes tokens from `api_token`."""

from django.urls import include, path
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response

from mcp_endpoint.oauth.authentication import APITokenAuthentication


@api_view()
@authentication_classes([APITokenAuthentication])
@permission_classes([IsAuthenticated])
def me(request):
    return Response(request.user.username)


urlpatterns = [path("rest/me/", me), path("", include("config.urls"))]
