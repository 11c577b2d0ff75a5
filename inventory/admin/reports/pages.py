"""The title, filters and columns of each kind of report."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

from inventory import reports
from inventory.access import Scope
from inventory.admin.reports.columns import FLOW
from inventory.reports.costs import is_cost

# For any report. A kind may need one more.
PERMISSIONS = ("inventory.view_item", "inventory.view_balance", "inventory.view_movement")


@dataclass(frozen=True)
class Page:
    title: Any
    about: Any
    filters: tuple[str, ...]
    columns: tuple[str, ...]
    # The filter without which there is nothing to show.
    needs: str = ""


_ITEMS = ("supplier", "category")
PAGES = {
    "reorder": Page(
        _("To reorder"),
        _(
            "Active items at or below their reorder point, or that will run out within their lead"
            " time, by supplier. An overdue delivery does not count as cover."
        ),
        (*_ITEMS, "location"),
        (
            *("item", "supplier", "available", "on_order", "reorder_point", "days_of_cover"),
            *("suggested_quantity", "unit", "estimated_cost"),
        ),
    ),
    "expiring": Page(
        _("Expiring lots"),
        _("Lots in stock that have expired, or will within 30 days unless you choose otherwise."),
        ("within_days", "location", "category"),
        ("item", "location", "lot", "expires_on", "quantity", "unit"),
    ),
    "items": Page(
        _("Range"),
        _("Every item that fits, with or without stock. Days of cover go by the last 30 days."),
        (*_ITEMS, "location"),
        (
            *("item", "supplier", "on_hand", "available", "on_order", "unit", "days_of_cover"),
            *("packs", "min_order", "lead_days", "unit_cost"),
        ),
    ),
    "location": Page(
        _("By location"),
        _("A site or an area includes all that is below it. Choose one to see its stock."),
        ("location", "as_of", "category"),
        ("item", "location", "lot", "expires_on", "quantity", "unit"),
    ),
    "holds": Page(
        _("Open holds"),
        _("What is still to leave or arrive, soonest due first."),
        ("party", "until", "location"),
        ("item", "kind", "order", "party", "location", "due_on", "quantity", "unit"),
    ),
    "order": Page(
        _("Orders"),
        _("An order is the holds that share a reference. Choose one to print or fulfil it."),
        ("reference", "party", "location"),
        (
            *("item", "order", "party", "kind", "status", "due_on"),
            *("ordered", "fulfilled", "remaining", "unit", "value"),
        ),
    ),
    "pick": Page(
        _("Pick list"),
        _("What to pick for the rest of an order, in walking order. Nothing is booked yet."),
        ("reference", "location"),
        ("location", "item", "lot", "expires_on", "quantity", "unit"),
        needs="reference",
    ),
    "trace": Page(
        _("Trace a lot"),
        _("Where a lot came from, who got how much, what was made of it, and what is left where."),
        ("lot", "sku"),
        (
            *("item", "relation", "lot", "action", "party", "reference", "location", "last_on"),
            *("quantity", "unit"),
        ),
        needs="lot",
    ),
    "valuation": Page(
        _("Stock value"),
        _("Everything on hand, with expired, blocked and unsellable stock."),
        ("as_of", "location", *_ITEMS),
        ("item", "quantity", "unit", "unit_cost", "value"),
    ),
    "flow": Page(
        _("Flow"),
        _(
            "What was there, what came and went, and what is left, in this month unless you choose"
            " otherwise. Received and issued are net of returns."
        ),
        ("since", "until", "group_by", "sort", "location", "category", "party"),
        tuple(FLOW),
    ),
    "top_movers": Page(
        _("Top movers"),
        _("What was issued most, less returns, in the last 30 days unless you choose otherwise."),
        ("since", "until", "location", "category", "party"),
        ("item", "quantity", "unit", "value"),
    ),
    "idle": Page(
        _("Idle stock"),
        _("In stock and not issued, in the last 90 days unless you choose otherwise."),
        ("since", "location", "category"),
        ("item", "quantity", "unit", "value", "last_issued_on"),
    ),
    "changes": Page(
        _("All changes"),
        _("Changes of stock, items, holds and locations, with old and new values, newest first."),
        ("sku", "user", "since", "until", "reference"),
        ("change_id", "what", "at", "user", "via", "reference", "reason"),
    ),
}


def pages_for(user: Any) -> dict[str, Page]:
    if not user.has_perms(PERMISSIONS):
        return {}
    return {kind: page for kind, page in PAGES.items() if user.has_perm(reports.PERMISSIONS[kind])}


def columns_of(kind: str, filters: dict[str, Any], scope: Scope) -> list[str]:
    names = PAGES[kind].columns
    if kind == "location" and not filters.get("location"):
        names = ("place", "parent", "quantity")
    if kind == "order" and filters.get("reference"):
        names = tuple(name for name in names if name not in ("order", "party"))
    if kind == "flow":
        names = _flow_columns(filters)
    return [name for name in names if scope.sees_cost or not is_cost(name)]


def _flow_columns(filters: dict[str, Any]) -> tuple[str, ...]:
    group = filters.get("group_by") or "item"
    has_stock = group != "party" and not filters.get("party")
    return (
        *(("item", "unit") if group == "item" else (group,)),
        *(name for name in FLOW if has_stock or name not in ("opening", "closing")),
        *(("cumulative_percent",) if filters.get("sort") else ()),
    )
