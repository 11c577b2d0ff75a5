"""The pages that are not a model's list or form. They live under /admin/inventory/item/."""

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path

from inventory.admin.stock.views import STOCK_ACTIONS, StockFormView
from inventory.admin.views import spreadsheets
from inventory.admin.views.reports import report_page
from inventory.admin.widgets import pickers
from inventory.models import Hold


def pages(site: AdminSite) -> list[URLPattern]:
    view = site.admin_view
    return [
        path("find/", view(pickers.find), name="inventory_find"),
        path("scan/", view(pickers.scan), name="inventory_scan"),
        path("pick/item/", view(pickers.pick_item), name="inventory_pick_item"),
        path("pick/location/", view(pickers.pick_location), name="inventory_pick_location"),
        *(
            path(f"pick/{kind}/", view(pickers.pick_hold), {"kind": kind}, f"inventory_pick_{kind}")
            for kind in Hold.Kind.values
        ),
        *(
            path(
                f"{name}/",
                view(StockFormView.as_view(stock_action=stock_action)),
                name=f"inventory_{name}",
            )
            for name, stock_action in STOCK_ACTIONS.items()
        ),
        path("reports/<slug:kind>/", view(report_page), name="inventory_report"),
        *spreadsheets.urls(site),
    ]
