from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("mcp_endpoint.urls")),
    path("", include("inventory.esa.urls")),
    path("api/v1/", include("inventory.api.urls")),
    path("admin/", admin.site.urls),
]
