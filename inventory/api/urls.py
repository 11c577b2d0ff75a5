from typing import Any

from django.urls import path, re_path
from drf_spectacular.views import SpectacularSwaggerView

from inventory.api.changes.views import ChangeViewSet
from inventory.api.common import schema  # noqa: F401 (registers with drf-spectacular)
from inventory.api.common.no_route import no_route
from inventory.api.common.schema_view import SchemaView
from inventory.api.events import EventFeedView
from inventory.api.holds import HoldViewSet
from inventory.api.items.views import ItemViewSet
from inventory.api.locations import LocationViewSet
from inventory.api.movements import MovementViewSet
from inventory.api.reports import ReportView
from inventory.api.search import SearchView
from inventory.api.summary import SummaryView

_LIST: Any = {"get": "list", "post": "create"}
_DETAIL: Any = {"get": "retrieve", "patch": "partial_update"}

app_name = "api"
# No router: a SKU may be any text, such as "save" or "a/b.json", so nothing else is under items/.
urlpatterns = [
    path("search/", SearchView.as_view(), name="search"),
    path("items/", ItemViewSet.as_view(_LIST), name="items"),
    path("items/<path:sku>/", ItemViewSet.as_view(_DETAIL), name="item"),
    path("save-item/", ItemViewSet.as_view({"post": "save"}), name="save-item"),
    path("locations/", LocationViewSet.as_view(_LIST), name="locations"),
    path("locations/<path:code>/", LocationViewSet.as_view(_DETAIL), name="location"),
    path("save-location/", LocationViewSet.as_view({"post": "save"}), name="save-location"),
    path("movements/", MovementViewSet.as_view({"get": "list"}), name="movements"),
    path("changes/", ChangeViewSet.as_view(_LIST), name="changes"),
    path("changes/<int:change_id>/", ChangeViewSet.as_view({"get": "retrieve"}), name="change"),
    path("changes/<int:change_id>/undo/", ChangeViewSet.as_view({"post": "undo"}), name="undo"),
    path("holds/", HoldViewSet.as_view(_LIST), name="holds"),
    path("reports/<str:kind>/", ReportView.as_view(), name="report"),
    path("events/", EventFeedView.as_view(), name="events"),
    path("summary/", SummaryView.as_view(), name="summary"),
    path("schema/", SchemaView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerView.as_view(url_name="api:schema"), name="docs"),
    re_path("", no_route),
]
