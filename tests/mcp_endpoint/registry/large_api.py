"""An API of any size: five operations on each of many subjects, which share their words."""

from itertools import islice, product
from types import ModuleType

from django.urls import include, path
from rest_framework.routers import SimpleRouter

from tests.mcp_endpoint.notes import NoteViewSet

KINDS = [
    "sales",
    "purchase",
    "draft",
    "rental",
    "export",
    "repair",
    "sample",
    "return",
    "gift",
    "travel",
    "archive",
    "partner",
    "internal",
    "monthly",
    "urgent",
    "overseas",
    "retail",
    "online",
    "seasonal",
    "shared",
]
THINGS = [
    "order",
    "invoice",
    "contract",
    "quote",
    "shipment",
    "payment",
    "ticket",
    "report",
    "budget",
    "asset",
    "claim",
    "license",
    "voucher",
    "schedule",
    "review",
    "permit",
    "survey",
    "badge",
    "route",
    "lease",
]


def large_urlconf(operations):
    """A module for ROOT_URLCONF. `list_sales_orders` is in it at every size."""
    router = SimpleRouter()
    for thing, kind in islice(product(THINGS, KINDS), operations // 5):
        viewset = type(f"{kind.title()}{thing.title()}ViewSet", (NoteViewSet,), {"star": None})
        router.register(f"{kind}-{thing}s", viewset, basename=f"{kind}-{thing}")
    module = ModuleType(f"large_api_{operations}")
    module.urlpatterns = [
        path("", include("mcp_endpoint.urls")),
        path("api/", include(router.urls)),
    ]
    return module
