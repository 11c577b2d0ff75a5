"""The pages that are not a model's list or form. They live under /admin/inventory/item/."""

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path

from inventory.models import Hold

from . import _pickers, spreadsheets
from ._reports import report_page
from ._stock_forms import TASKS, StockFormView


def pages(site: AdminSite) -> list[URLPattern]:
    view = site.admin_view
    return [
        path("find/", view(_pickers.find), name="inventory_find"),
        path("scan/", view(_pickers.scan), name="inventory_scan"),
        path("pick/item/", view(_pickers.pick_item), name="inventory_pick_item"),
        path("pick/location/", view(_pickers.pick_location), name="inventory_pick_location"),
        *(
            path(
                f"pick/{kind}/", view(_pickers.pick_hold), {"kind": kind}, f"inventory_pick_{kind}"
            )
            for kind in Hold.Kind.values
        ),
        *(
            path(f"{name}/", view(StockFormView.as_view(task=task)), name=f"inventory_{name}")
            for name, task in TASKS.items()
        ),
        path("reports/<slug:kind>/", view(report_page), name="inventory_report"),
        *spreadsheets.urls(site),
    ]
