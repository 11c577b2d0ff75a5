"""Routines that a person starts from their host's menu."""

import json
from typing import Annotated

from pydantic import Field

from inventory.api.common.views import READ, WRITE
from inventory.mcp import completions
from mcp_endpoint import endpoint


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


@endpoint.prompt(
    "reorder_review",
    scope=READ,
    requires=["stock_report"],
    complete={"supplier": completions.SUPPLIERS},
)
def reorder_review(
    supplier: Annotated[str, Field(description="Only this supplier's items.")] = "",
) -> str:
    """Go through what needs reordering, supplier by supplier."""
    only = f" and supplier {_quoted(supplier)}" if supplier else ""
    return (
        f'Help me decide what to order. Call stock_report with kind "reorder"{only}, and follow '
        "next_cursor to the end. For each supplier, show a table of item, available, on order, "
        "days of cover and suggested quantity, with the estimated cost if it is given. Point out "
        "the rows whose delivery is overdue. When I say that I have placed an order, record it "
        'with hold_stock, action "expect", with its order number, supplier and due date. Then give '
        'me the url of the printable order, from stock_report with kind "order".'
    )


@endpoint.prompt(
    "stocktake",
    scope=WRITE,
    requires=["stock_report", "update_inventory"],
    complete={"location": completions.LOCATIONS},
)
def stocktake(location: Annotated[str, Field(description="The location's code or name.")]) -> str:
    """Count one location, see the differences, then record them."""
    return (
        f"Help me count the location {_quoted(location)}. Call stock_report with kind "
        '"location" for it, and follow next_cursor to the end. List its items and lots without '
        "their quantities, so that I count with an open mind, and ask what I found. Then preview "
        'update_inventory with a "count" line for each, naming the location and lot. Never take '
        "an item that I did not count for 0. Show me the differences, largest first, and confirm "
        "only when I agree."
    )


@endpoint.prompt("receive_delivery", scope=WRITE, requires=["stock_report", "update_inventory"])
def receive_delivery(
    reference: Annotated[str, Field(description="The delivery note or order number.")] = "",
) -> str:
    """Book a delivery note against what was ordered."""
    named = f" Its reference is {_quoted(reference)}." if reference else ""
    return (
        f"Help me book a delivery.{named} Ask for the delivery note if I have not given it. Call "
        'stock_report with kind "holds" to see what was expected. Then preview one '
        'update_inventory with the note\'s number as reference and a "receive" line for each of '
        "its lines, with the lot, expiry date and pack that it states, and hold_id where the line "
        "was expected. Give the supplier as party. If an item is not found, offer me the near "
        "matches; do not create it unasked. Show me the warnings and what is short or extra, and "
        "confirm only when I agree."
    )
