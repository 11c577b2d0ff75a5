from django.urls import include, path, re_path
from oauth2_provider.views import OAuthProtectedResourceMetadataView, OAuthServerMetadataView

from mcp_endpoint.oauth.views.connected_apps import ConnectedAppsView, DisconnectView
from mcp_endpoint.oauth.views.consent import ConsentView
from mcp_endpoint.oauth.views.registration import register
from mcp_endpoint.oauth.views.sign_in import SignInView, SignOutView
from mcp_endpoint.oauth.views.token import RevokeView, TokenView

# Under the names that the toolkit's metadata looks up. The slash is optional, because a client
# would follow APPEND_SLASH's redirect with a GET.
_protocol = [
    re_path(
        r"^\.well-known/oauth-authorization-server/?$",
        OAuthServerMetadataView.as_view(),
        name="oauth-server-metadata",
    ),
    re_path(
        r"^\.well-known/oauth-protected-resource(?:/mcp)?/?$",
        OAuthProtectedResourceMetadataView.as_view(),
        name="oauth-resource-metadata",
    ),
    re_path(r"^oauth/authorize/?$", ConsentView.as_view(), name="authorize"),
    re_path(r"^oauth/token/?$", TokenView.as_view(), name="token"),
    re_path(r"^oauth/revoke/?$", RevokeView.as_view(), name="revoke-token"),
    re_path(r"^oauth/register/?$", register, name="dcr-register"),
]

_pages = [
    path("sign-in/", SignInView.as_view(), name="sign-in"),
    path("sign-out/", SignOutView.as_view(), name="sign-out"),
    path("apps/", ConnectedAppsView.as_view(), name="apps"),
    path("apps/<int:pk>/revoke/", DisconnectView.as_view(), name="disconnect"),
]

urlpatterns = [
    path("", include((_protocol, "oauth2_provider"))),
    path("oauth/", include((_pages, "mcp_oauth"))),
]
