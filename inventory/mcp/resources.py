"""What a host can attach to a conversation, and the table that shows results."""

from pathlib import Path

from inventory.api.common.views import READ
from inventory.api.items.views import ItemViewSet
from inventory.api.locations import LocationViewSet
from inventory.api.summary import SummaryView
from inventory.events import subscriptions
from inventory.mcp import completions
from mcp_endpoint import endpoint

STOCK_TABLE = "ui://inventory/stock-table"

endpoint.resource(
    subscriptions.SUMMARY,
    SummaryView,
    name="summary",
    title="Stock summary",
    scope=READ,
    description="Items, units, value, how many need reordering, and the largest locations.",
)
endpoint.resource(
    subscriptions.ITEM,
    ItemViewSet,
    action="retrieve",
    name="item",
    scope=READ,
    complete={"sku": completions.SKUS},
    description="One item, with its stock by location and lot, and its open holds.",
)
endpoint.resource(
    subscriptions.LOCATION,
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
