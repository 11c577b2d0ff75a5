from django.urls import path, re_path

from mcp_endpoint.pages.views import InboxView, PauseView, RequestView

app_name = "mcp_approvals"
urlpatterns = [
    path("", InboxView.as_view(), name="inbox"),
    path("pause/", PauseView.as_view(), name="pause"),
    re_path(r"^(?P<request_id>[0-9a-f]{32})/$", RequestView.as_view(), name="request"),
]
