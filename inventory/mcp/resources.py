"""What a host can attach to a conversation, and the table that shows results."""

from pathlib import Path
from typing import Any

from django.dispatch import receiver

from inventory.api.common.views import READ
from inventory.api.items.views import ItemViewSet
from inventory.api.locations import LocationViewSet
from inventory.api.summary import SummaryView
from inventory.ledger import stock_changed
from inventory.mcp import completions
from mcp_endpoint import endpoint, resource_changed

STOCK_TABLE = "ui://inventory/stock-table"

endpoint.resource(
    "inventory://summary",
    SummaryView,
    name="summary",
    title="Stock summary",
    scope=READ,
    description="Items, units, value, how many need reordering, and the largest locations.",
)
endpoint.resource(
    "inventory://items/{sku}",
    ItemViewSet,
    action="retrieve",
    name="item",
    scope=READ,
    complete={"sku": completions.SKUS},
    description="One item, with its stock by location and lot, and its open holds.",
)
endpoint.resource(
    "inventory://locations/{code}",
    LocationViewSet,
    action="retrieve",
    name="location",
    scope=READ,
    complete={"code": completions.LOCATIONS},
    description="What is in one location. stock_report, kind location, takes its next_cursor.",
)
endpoint.app(
    STOCK_TABLE,
    Path(__file__).with_name("stock_table.html"),
    name="stock_table",
    description="A sortable table with stock-level bars.",
)


@receiver(stock_changed)
def tell_listeners(**kwargs: Any) -> None:
    resource_changed(
        "inventory://summary", "inventory://items/{sku}", "inventory://locations/{code}"
    )
