"""The pages that are not a model's list or form. They live under /admin/inventory/item/."""

from collections.abc import Iterator

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path

from inventory.admin.events.notices import notices_page
from inventory.admin.reports import documents
from inventory.admin.reports.month_end import month_end_page
from inventory.admin.reports.views import report_page
from inventory.admin.scanning import camera, labels, lookup
from inventory.admin.stock.actions import STOCK_ACTIONS
from inventory.admin.stock.counting import CountView
from inventory.admin.stock.views import NewHoldsView, StockChangeView
from inventory.admin.views import spreadsheets
from inventory.admin.views.find import find
from inventory.admin.widgets import pickers
from inventory.models import Hold

_STOCK_VIEWS = {"count": CountView, "reserve": NewHoldsView, "expect": NewHoldsView}


def pages(site: AdminSite) -> list[URLPattern]:
    view = site.admin_view
    return [
        path("find/", view(find), name="inventory_find"),
        path("scan/", view(lookup.scan), name="inventory_scan"),
        path("camera/", view(camera.read_frame), name="inventory_camera"),
        path("labels/", view(labels.labels_page), name="inventory_labels"),
        path("notices/", view(notices_page), name="inventory_notices"),
        *_pickers(site),
        *_stock_forms(site),
        path("reports/<slug:kind>/", view(report_page), name="inventory_report"),
        path("month-end/", view(month_end_page), name="inventory_month_end"),
        path("print/order/", view(documents.order_page), name="inventory_print_order"),
        path("print/pick/", view(documents.pick_page), name="inventory_print_pick"),
        *spreadsheets.urls(site),
    ]


def _pickers(site: AdminSite) -> Iterator[URLPattern]:
    view = site.admin_view
    yield path("pick/item/", view(pickers.pick_item), name="inventory_pick_item")
    yield path("pick/location/", view(pickers.pick_location), name="inventory_pick_location")
    yield path("pick/lot/", view(pickers.pick_lot), name="inventory_pick_lot")
    for kind in Hold.Kind.values:
        for name, picker in ((kind, pickers.pick_hold), (f"{kind}_order", pickers.pick_order)):
            yield path(f"pick/{name}/", view(picker), {"kind": kind}, f"inventory_pick_{name}")


def _stock_forms(site: AdminSite) -> Iterator[URLPattern]:
    for name, stock_action in STOCK_ACTIONS.items():
        view = _STOCK_VIEWS.get(name, StockChangeView).as_view(stock_action=stock_action)
        yield path(f"{name}/", site.admin_view(view), name=f"inventory_{name}")
