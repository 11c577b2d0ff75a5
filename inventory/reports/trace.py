"""The trail of a lot, for a recall: where it came from, who got it, and what is left."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import F, Max, Q, Sum, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils.translation import gettext as _

from inventory import ledger
from inventory.models import Action, Item, lookup_key
from inventory.reports.selection import (
    Filters,
    Row,
    Selection,
    if_set,
    named,
    not_undone,
    of_item,
)

Lot = tuple[int, str]  # An item's id, and the lot's key.

_ON_HAND = "on_hand"
_ORIGINS = (Action.RECEIVE, Action.PRODUCE)
# In the order of the rows. Transfers are left out: `on_hand` says where the stock ended up.
_ACTIONS = (
    *_ORIGINS,
    *(Action.ISSUE, Action.RETURN_IN, Action.CONSUME, Action.RETURN_OUT, Action.DISCARD),
    Action.COUNT,
)
_RELATIONS = ("source", "lot", "product")
_NOTE = (
    "relation is lot for this lot, source for what it was repacked from, and product for what was"
    " made of it. issue rows say who got how much, and on_hand rows what is left where. Undone"
    " changes are left out. The totals are of this lot alone."
)


def trace(filters: Filters) -> Selection:
    assert filters.lot
    item = filters.item or _only_item_with_lot(filters)
    trail = ledger.lot_trail(item, filters.lot, scope=filters.scope)
    relations: dict[Any, str] = {
        **dict.fromkeys(trail.sources, "source"),
        **dict.fromkeys(trail.products, "product"),
        (item.pk, lookup_key(filters.lot)): "lot",
    }
    rows = [*_history(filters, relations), *_stock_left(filters, relations)]
    actions = [*_ACTIONS, _ON_HAND]
    rows.sort(
        key=lambda row: (
            *(_RELATIONS.index(row["relation"]), row["sku"], row["lot"]),
            actions.index(row["action"]),
        )
    )

    def total(*wanted: str) -> object:
        own = [row for row in rows if row["relation"] == "lot"]
        return sum(row["quantity"] for row in own if row["action"] in wanted)

    totals = {
        "count": len(rows),
        "received": total(*_ORIGINS),
        "issued": total(Action.ISSUE),
        "quantity": total(_ON_HAND),
    }
    return Selection(rows, dict, totals, _NOTE)


def _history(filters: Filters, relations: dict[Lot, str]) -> Iterable[Row]:
    """One row for each lot, action, party and order."""
    of_lots = reduce(or_, (Q(item=item, lot_key=key) for item, key in relations))
    groups = (
        filters.scope.movements(not_undone(*_ACTIONS))
        .filter(of_lots)
        .values(
            *("item_id", "lot_key", "action", "party_key"),
            **of_item(),
            order=Coalesce(NullIf("hold__reference", Value("")), "change__reference"),
        )
        .annotate(total=Sum("quantity"), last=Max("occurred_on"))
        .annotate(booked=Max("at"), who=Max("party"), spelling=Max("lot"))
        .order_by("last", "booked", "order", "party_key")
    )
    for group in groups:
        relation, action = relations[group["item_id"], group["lot_key"]], group["action"]
        if group["total"] and (relation != "source" or action in _ORIGINS):
            # Only a count can go either way.
            quantity = group["total"] if action == Action.COUNT else abs(group["total"])
            yield (
                {"relation": relation, "action": action}
                | named(group)
                | {"lot": group["spelling"], "quantity": quantity}
                | if_set(party=group["who"], reference=group["order"])
                | {"last_on": group["last"]}
            )


def _stock_left(filters: Filters, relations: dict[Lot, str]) -> Iterable[Row]:
    items = {item for item, _key in relations}
    balances = filters.scope.balances().filter(item__in=items, quantity__gt=0)
    for balance in balances.select_related("item", "location").order_by(F("location__code_key")):
        if relation := relations.get((balance.item_id, lookup_key(balance.lot))):
            yield (
                {"relation": relation, "action": _ON_HAND}
                | named(vars(balance.item))
                | {"lot": balance.lot, "quantity": balance.quantity}
                | {"location": balance.location.code}
                | if_set(blocked=balance.blocked, expired=balance.expired)
            )


def _only_item_with_lot(filters: Filters) -> Item:
    """A recall notice often gives only the lot number."""
    movements = filters.scope.movements().filter(lot_key=lookup_key(filters.lot or ""))
    items = list(Item.objects.filter(pk__in=movements.values("item")).order_by("sku_key")[:10])
    if len(items) == 1:
        return items[0]
    if not items:
        message = _("No item has the lot “%(lot)s”. Give the item, to see its lots.")
        raise ledger.NotFound(ledger.Problem(message % {"lot": filters.lot}, "lot"))
    message = _("Several items have the lot “%(lot)s”. Give one SKU: %(choices)s.")
    choices = ", ".join(f"{item.sku} ({item.name})" for item in items)
    text = message % {"lot": filters.lot, "choices": choices}
    raise ledger.LedgerError(ledger.Problem(text, "sku"))
