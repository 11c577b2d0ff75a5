"""Stock by day and by value. The functions here only read; they leave `view_cost` to the caller."""

from inventory.ledger.books.flow import FLOW_FIELDS, GROUPINGS, Flow, flow
from inventory.ledger.books.valuation import Stock, set_values, stock_on, value_by_month
from inventory.ledger.storage.periods import (
    METHOD_NAMES,
    closed_through,
    method,
    month_end,
    parse_month,
)

__all__ = [
    "FLOW_FIELDS",
    "GROUPINGS",
    "METHOD_NAMES",
    "Flow",
    "Stock",
    "closed_through",
    "flow",
    "method",
    "month_end",
    "parse_month",
    "set_values",
    "stock_on",
    "value_by_month",
]
