from typing import Any

from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from . import _schema  # noqa: F401 (registers with drf-spectacular)
from ._changes import ChangeViewSet
from ._holds import HoldViewSet
from ._items import ItemViewSet
from ._locations import LocationViewSet
from ._movements import MovementViewSet
from ._no_route import no_route
from ._reports import ReportView
from ._search import SearchView
from ._summary import SummaryView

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
    path("movements/", MovementViewSet.as_view({"get": "list"}), name="movements"),
    path("changes/", ChangeViewSet.as_view(_LIST), name="changes"),
    path("changes/<int:change_id>/", ChangeViewSet.as_view({"get": "retrieve"}), name="change"),
    path("changes/<int:change_id>/undo/", ChangeViewSet.as_view({"post": "undo"}), name="undo"),
    path("holds/", HoldViewSet.as_view(_LIST), name="holds"),
    path("reports/<str:kind>/", ReportView.as_view(), name="report"),
    path("summary/", SummaryView.as_view(), name="summary"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerView.as_view(url_name="api:schema"), name="docs"),
    re_path("", no_route),
]
