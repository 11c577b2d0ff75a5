"""The kinds of stock form, and the links and admin actions that open them."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from inventory.admin.base.selection import redirect_with_rows
from inventory.models import Hold


@dataclass(frozen=True)
class StockAction:
    name: str
    label: Any
    help: Any
    # The fields of each line after the item, and the fields of the form as a whole.
    columns: tuple[str, ...]
    details: tuple[str, ...] = ("reference", "reason", "occurred_on")
    # The kind of hold that a line can fulfil.
    hold_kind: str = ""
    # Everyday actions have a button on every page. The others are under "More".
    everyday: bool = True

    @property
    def makes_holds(self) -> bool:
        return self.name in ("reserve", "expect")

    @property
    def permission(self) -> str:
        return "inventory.add_hold" if self.makes_holds else "inventory.add_change"

    def is_open_to(self, user: Any) -> bool:
        needs_cost = self.name == "reprice"
        return user.has_perm(self.permission) and (
            not needs_cost or user.has_perm("inventory.view_cost")
        )

    @property
    def url(self) -> str:
        return reverse(f"admin:inventory_{self.name}")


_WITH_PARTY = ("reference", "party", "reason", "occurred_on")
_ALL = (
    StockAction(
        "receive",
        pgettext_lazy("task", "Receive"),
        _("Scan the order if there is one, then the shelf, then each item or pack."),
        ("quantity", "unit", "pack_size", "location", "lot", "expires_on", "unit_cost", "hold_id"),
        _WITH_PARTY,
        Hold.Kind.EXPECTED,
    ),
    StockAction(
        "issue",
        pgettext_lazy("task", "Issue"),
        _("Without a lot, the earliest expiry leaves first. Reserved stock needs its hold."),
        ("quantity", "unit", "pack_size", "location", "lot", "hold_id"),
        ("reference", "party", "min_days_left", "reason", "occurred_on"),
        Hold.Kind.RESERVED,
    ),
    StockAction(
        "transfer",
        pgettext_lazy("task", "Transfer"),
        _("Scan where the stock is, then the items, then where they go."),
        ("quantity", "unit", "location", "to_location", "lot"),
    ),
    StockAction(
        "count",
        pgettext_lazy("task", "Count"),
        _("Enter what is really there. A line without a quantity is left as it is."),
        ("quantity", "location", "lot", "expires_on"),
        ("reference", "reason", "occurred_on", "counted_at"),
    ),
    StockAction(
        "discard",
        pgettext_lazy("task", "Discard"),
        _("Write off what is broken or expired."),
        ("quantity", "unit", "location", "lot"),
    ),
    StockAction(
        "reserve",
        pgettext_lazy("task", "Reserve"),
        _("Set stock aside for an order. It stays on hand, but is no longer available."),
        ("quantity", "unit", "location"),
        ("reference", "party", "due_on", "backorder"),
    ),
    StockAction(
        "expect",
        pgettext_lazy("task", "Expect"),
        _("Record what you have ordered from a supplier. It counts as on order."),
        ("quantity", "unit", "unit_cost", "location"),
        ("reference", "party", "due_on"),
    ),
    StockAction(
        "return_in",
        pgettext_lazy("task", "Customer return"),
        _("Take back what a customer returned. It is netted against what was issued."),
        ("quantity", "unit", "location", "lot", "expires_on"),
        _WITH_PARTY,
        everyday=False,
    ),
    StockAction(
        "return_out",
        pgettext_lazy("task", "Return to supplier"),
        _("Send stock back to its supplier. It is netted against what was received."),
        ("quantity", "unit", "location", "lot"),
        _WITH_PARTY,
        everyday=False,
    ),
    StockAction(
        "repack",
        pgettext_lazy("task", "Repack"),
        _("List what is used up and what is made of it. Without a lot, what is made inherits one."),
        ("action", "quantity", "unit", "location", "lot", "expires_on"),
        everyday=False,
    ),
    StockAction(
        "block",
        pgettext_lazy("task", "Block a lot"),
        _("Stop a lot in every location, and in later deliveries. It stays on hand."),
        ("lot",),
        ("reference", "reason"),
        everyday=False,
    ),
    StockAction(
        "unblock",
        pgettext_lazy("task", "Unblock a lot"),
        _("Make a blocked lot available again."),
        ("lot",),
        ("reference", "reason"),
        everyday=False,
    ),
    StockAction(
        "reprice",
        pgettext_lazy("task", "Correct a price"),
        _("Enter what one unit of a receipt really cost. A line without a cost is left as it is."),
        ("unit_cost", "lot"),
        ("change_id", "reference", "reason"),
        everyday=False,
    ),
)
STOCK_ACTIONS = {action.name: action for action in _ALL}


def stock_actions_for(user: Any) -> list[StockAction]:
    return [action for action in _ALL if action.is_open_to(user)]


def stock_admin_actions(kind: str, *names: str) -> list[Any]:
    """Admin actions that open these forms, with a line for each ticked row of this kind."""

    def admin_action(stock_action: StockAction) -> Any:
        def action(_admin: Any, request: HttpRequest, rows: Any) -> HttpResponse | None:
            return redirect_with_rows(request, stock_action.url, kind, rows)

        action.__name__ = stock_action.name
        needs = "hold" if stock_action.makes_holds else "move"
        return admin.action(action, description=stock_action.label, permissions=[needs])

    return [admin_action(STOCK_ACTIONS[name]) for name in names]
