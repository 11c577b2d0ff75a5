"""Include at the root: `path("", include("mcp_endpoint.urls"))`."""

from django.apps import apps
from django.urls import URLPattern, URLResolver, include, path

from mcp_endpoint.transports.http.view import mcp_view

# Both spellings, because APPEND_SLASH would redirect a POST and lose its body.
urlpatterns: list[URLPattern | URLResolver] = [
    path("mcp", mcp_view, name="mcp"),
    path("mcp/", mcp_view),
    # Not under /mcp, which a proxy may send to a process that has no right to approve.
    path("assistant/approvals/", include("mcp_endpoint.pages.urls")),
]

if apps.is_installed("mcp_endpoint.oauth"):
    urlpatterns.append(path("", include("mcp_endpoint.oauth.urls")))
