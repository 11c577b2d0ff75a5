from django.urls import path, re_path

from inventory.esa.api.views import PostView, SearchView
from inventory.esa.webhook import webhook

urlpatterns = [
    path("api/v1/esa/post/", PostView.as_view(), name="esa-post"),
    path("api/v1/esa/search/", SearchView.as_view(), name="esa-search"),
    # With or without the slash: esa would not follow a redirect with its body.
    re_path(r"^webhooks/esa/?\Z", webhook, name="esa-webhook"),
]
