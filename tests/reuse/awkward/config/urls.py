from django.urls import include, path

urlpatterns = [
    path("", include("mcp_endpoint.urls")),
    path("api/", include("clubs.urls")),
]
