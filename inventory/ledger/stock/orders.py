"""Whole orders: the open holds that share a reference, as a pick list or as a change's steps."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.errors import LedgerError, listing, refusal
from inventory.ledger.names import find_location
from inventory.ledger.stock.lines import Step
from inventory.ledger.stock.picking import Picker
from inventory.ledger.storage.item_stock import Shortfall, serving_order
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Hold, Item, Location, lookup_key


@dataclass(frozen=True)
class Pick:
    hold: Hold
    item: Item
    location: Location
    lot: str
    expires_on: date | None
    quantity: Decimal


@dataclass(frozen=True)
class PickList:
    picks: list[Pick]
    short: list[Shortfall]


def pick(
    reference: str, scope: Scope | None = None, *, location: str | Location | None = None
) -> PickList:
    """What fulfilling an order would take, in walking order. It changes and locks nothing."""
    scope = scope or Scope()
    work = StockUnitOfWork(items_of_order(reference, scope), scope, lock=False)
    steps = order_steps(work, reference, location, "reference")
    if steps[0].action != Action.ISSUE:
        message = _("%(reference)s is an expected delivery, so there is nothing to pick.")
        raise refusal("reference", message, reference=reference)
    picks, short = [], []
    for step in steps:
        hold = step.hold
        assert hold is not None
        for balance, quantity in Picker(work, step).pick_what_there_is():
            where = balance.location, balance.lot, balance.expires_on
            picks.append(Pick(hold, step.item, *where, quantity))
            work.move(step.action, balance, -quantity)
            work.fulfil(hold, quantity)
        if hold.quantity:
            short.append(Shortfall(hold, hold.quantity))
    for step in steps:
        assert step.hold is not None
        work.fulfil(step.hold, step.hold.quantity - step.quantity)
    return PickList(_in_walking_order(picks), short)


def items_of_order(reference: str, scope: Scope) -> list[int]:
    holds = scope.holds().filter(reference_key=lookup_key(reference), status=Hold.Status.OPEN)
    return list(holds.values_list("item_id", flat=True)) if lookup_key(reference) else []


def order_steps(
    work: StockUnitOfWork, reference: str, location: str | Location | None, field: str
) -> list[Step]:
    """A step for all that remains of each line of the order that can be served in `location`."""
    key = lookup_key(reference)
    holds = work.visible(
        hold for stock in work.stock.values() for hold in stock.holds if hold.reference_key == key
    )
    if not holds:
        raise no_open_order(reference, work.scope, field)
    if len({hold.kind for hold in holds}) > 1:
        message = _("%(reference)s has both reservations and expected deliveries. Give lines.")
        raise refusal(field, message, reference=reference)
    named = find_location(location, scope=work.scope) if location else None
    action = Action.ISSUE if holds[0].kind == Hold.Kind.RESERVED else Action.RECEIVE
    steps = []
    for hold in sorted(holds, key=serving_order):
        place = named or hold.location
        if named and hold.location and named.contains(hold.location):
            place = hold.location
        elif named and hold.location and not hold.location.contains(named):
            continue
        steps.append(Step(action, hold.item, hold.quantity, place, hold=hold, whole_order=True))
    if not steps:
        message = _("%(reference)s has no line for %(location)s. Its lines are for: %(choices)s.")
        choices = listing(dict.fromkeys(hold.location for hold in holds))
        raise refusal("location", message, reference=reference, location=named, choices=choices)
    return steps


def no_open_order(reference: str, scope: Scope, field: str) -> LedgerError:
    key = lookup_key(reference)
    statuses = set(scope.holds().filter(reference_key=key).values_list("status", flat=True))
    if key and Hold.Status.FULFILLED in statuses:
        message = _("%(reference)s is already fulfilled: nothing remains of it.")
        return refusal(field, message, reference=reference)
    newest = scope.holds().filter(status=Hold.Status.OPEN).order_by("-id")[:100]
    references = dict.fromkeys(filter(None, newest.values_list("reference", flat=True)))
    message = _("No open hold has the reference “%(reference)s”. Open: %(choices)s.")
    return refusal(field, message, reference=reference, choices=listing(references) or _("none"))


def alike(reference: str, other: str) -> bool:
    """People call one order "1042", "#1042" and "Order 1042", but "10421" is another."""
    shorter, longer = sorted(map(lookup_key, (reference, other)), key=len)
    return bool(shorter and re.search(rf"(?<!\d){re.escape(shorter)}(?!\d)", longer))


def _in_walking_order(picks: list[Pick]) -> list[Pick]:
    """By site, aisle and bin, with the numbers in their codes compared as numbers."""
    ids = {pk for each in picks for pk in each.location.lineage}
    codes = {pk: place.code_key for pk, place in Location.objects.in_bulk(ids).items()}

    def natural(code: str) -> list[Any]:
        parts = re.split(r"(\d+)", code)
        return [int(part) if number % 2 else part for number, part in enumerate(parts)]

    return sorted(
        picks, key=lambda p: ([natural(codes[pk]) for pk in p.location.lineage], p.item.sku_key)
    )
