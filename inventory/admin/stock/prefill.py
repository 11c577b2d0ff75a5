"""What a stock form opens with, when a link names an order, a receipt or rows of a list."""

from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.utils.translation import gettext as _

from inventory import access, ledger
from inventory.admin.base.selection import query_ids
from inventory.admin.stock.actions import StockAction
from inventory.admin.stock.forms import MAX_LINES
from inventory.admin.widgets.display import number
from inventory.models import Hold, Item, format_quantity, lookup_key
from inventory.models.locations import inside
from inventory.reports import report


def describe_shortfall(shortfall: Any) -> str:
    return _("%(order)s is short of %(quantity)s of %(sku)s.") % {
        "order": shortfall.hold.reference or f"#{shortfall.hold.pk}",
        "quantity": number(shortfall.quantity),
        "sku": shortfall.hold.item.sku,
    }


def _suggest(quantity: Decimal) -> dict[str, str]:
    return dict.fromkeys(("quantity", "suggested"), format_quantity(quantity))


class Prefill:
    def __init__(self, request: HttpRequest, stock_action: StockAction) -> None:
        self.request, self.stock_action = request, stock_action
        self.scope = access.request_scope(request)
        self.order = request.GET.get("order", "").replace("\0", "").strip()

    def details(self) -> dict[str, str]:
        """The reference and the party, where all the holds or items to order share one."""
        found = {
            "reference": {hold.reference for hold in self._holds},
            "party": {hold.party for hold in self._holds},
        }
        if self.stock_action.name == "expect":
            found["party"] = {item.supplier for item in self._items}
        found["change_id"] = {str(change) for change, _sku in self._receipts}
        return {name: values.pop() for name, values in found.items() if len(values) == 1}

    def lines(self) -> list[dict[str, Any]]:
        lines = self._balance_lines()
        lines += self._item_lines(leave_out={line["sku"] for line in lines})
        lines += self._hold_lines()
        lines += [{"sku": sku} for _change, sku in self._receipts]
        if len(lines) > MAX_LINES:
            note = _("Only the first %(num)d lines fit. Choose the rest from the list of balances.")
            messages.warning(self.request, note % {"num": MAX_LINES})
        return lines[:MAX_LINES]

    @cached_property
    def _holds(self) -> list[Hold]:
        holds = self.scope.holds().filter(status=Hold.Status.OPEN, kind=self.stock_action.hold_kind)
        if self.order:
            holds = holds.filter(reference_key=lookup_key(self.order))
        else:
            holds = holds.filter(pk__in=query_ids(self.request, "hold"))
        return list(holds.select_related("item", "location").order_by("id")[: MAX_LINES + 1])

    @cached_property
    def _items(self) -> list[Any]:
        if not (ids := query_ids(self.request, "item")):
            return []
        return list(Item.objects.filter(pk__in=ids).order_by("sku_key"))

    @cached_property
    def _receipts(self) -> list[tuple[int, str]]:
        """The change and the SKU of each item whose price can be corrected."""
        if self.stock_action.name != "reprice":
            return []
        rows = self.scope.movements().filter(
            change__in=query_ids(self.request, "change")[:1], action="receive"
        )
        found = rows.order_by("item__sku").values_list("change", "item__sku").distinct()
        return list(found[: MAX_LINES + 1])

    def _balance_lines(self) -> list[dict[str, Any]]:
        balances = self.scope.balances()
        in_stock = balances.filter(quantity__gt=0)
        if ids := query_ids(self.request, "location"):
            locations = list(self.scope.locations().filter(pk__in=ids))
            rows = in_stock.filter(location__in=inside(locations))
        elif self._items and self.stock_action.name == "count":
            rows = in_stock.filter(item__in=self._items)
        else:
            rows = balances.filter(pk__in=query_ids(self.request, "balance"))
        # If an item has lots, a blank lot means "any lot", so stock without one gets NO_LOT.
        lots = in_stock.filter(item=OuterRef("item")).exclude(lot="")
        rows = rows.select_related("item", "location").annotate(has_lots=Exists(lots))
        lines = [
            {
                "sku": row.item.sku,
                "location": row.location.code,
                "lot": row.lot or (ledger.NO_LOT if row.has_lots else ""),
            }
            for row in rows.order_by("location__code_key", "item__sku_key", "lot")[: MAX_LINES + 1]
        ]
        if "location" in self.stock_action.columns:
            return lines
        return list({(line["sku"], line["lot"]): line for line in lines}.values())

    def _item_lines(self, leave_out: set[str]) -> list[dict[str, Any]]:
        suggested = self._suggestions() if self.stock_action.name == "expect" else {}
        return [
            {"sku": item.sku} | suggested.get(item.sku, {})
            for item in self._items
            if item.sku not in leave_out
        ]

    def _suggestions(self) -> dict[str, dict[str, str]]:
        """By SKU: the quantity that the reorder report suggests, and the site that it is for."""
        if not self._items:
            return {}
        ids, site = [item.pk for item in self._items], self._location("reorder_in")
        found = report(
            "reorder",
            scope=self.scope,
            location=site,
            paginate=lambda rows: rows.filter(pk__in=ids),
        )
        return {
            row["sku"]: _suggest(row["suggested_quantity"]) | {"location": site}
            for row in found.rows
        }

    def _location(self, parameter: str) -> str:
        """The code of the location that the address names, if there is one in scope."""
        with suppress(ledger.LedgerError):
            if name := self.request.GET.get(parameter, "").replace("\0", ""):
                return ledger.find_location(name, scope=self.scope).code
        return ""

    def _hold_lines(self) -> list[dict[str, Any]]:
        if self.order and not self._holds:
            message = _("Nothing is open on an order called “%(reference)s”.")
            messages.warning(self.request, message % {"reference": self.order})
        elif self.order and self.stock_action.name == "issue":
            # A reference that is on a purchase too has no pick list.
            with suppress(ledger.LedgerError):
                return self._pick_lines()
        return [
            {"sku": hold.item.sku, "hold_id": hold.pk, **_suggest(hold.quantity)}
            for hold in self._holds
        ]

    def _pick_lines(self) -> list[dict[str, Any]]:
        """A line for each bin and lot that the order is picked from, in walking order."""
        pick_list = ledger.pick(self.order, self.scope, location=self._location("pick_in"))
        for shortfall in pick_list.short:
            messages.warning(self.request, describe_shortfall(shortfall))
        return [
            {
                "sku": pick.item.sku,
                "location": pick.location.code,
                "lot": pick.lot,
                "hold_id": pick.hold.pk,
                **_suggest(pick.quantity),
            }
            for pick in pick_list.picks
        ]
