from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from config.web.health import healthz

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("i18n/", include("django.conf.urls.i18n")),
    path("healthz", healthz),
    path("healthz/", healthz),
    path("", include("mcp_endpoint.urls")),
    path("", include("inventory.esa.urls")),
    path("api/v1/", include("inventory.api.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "config.web.refusals.bad_request"
handler403 = "config.web.refusals.permission_denied"
handler404 = "config.web.refusals.page_not_found"
handler500 = "config.web.refusals.server_error"
