"""Choosing the location and lot that a line leaves out: the only one that fits, or a question."""

from collections import defaultdict
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import LedgerError, fill, listing, refusal
from inventory.ledger.stock.lines import NO_LOT, Step
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Balance, Location, format_quantity, lookup_key

_FIRST_LOCATION = "MAIN"


def pick_home(work: StockUnitOfWork, step: Step) -> Location:
    """Where a receipt goes, or a count was made: where the item is, else was, else can be."""
    if step.location:
        return step.location
    counting = step.action == Action.COUNT
    known = work.balances[step.item.pk]
    if counting and step.lot is not None:
        known = work.of_lot(step.item, step.lot) or known
    known = [balance for balance in known if counting or balance.location.sellable]
    known = [balance for balance in known if balance.quantity] or known
    places = _by_location(known)
    choices = list(places) or list(Location.objects.filter(sellable=True)[:11])
    if len(choices) == 1:
        return choices[0]
    if not choices and not Location.objects.exists():
        return Location.objects.get_or_create(code=_FIRST_LOCATION)[0]
    shown = _places(places) or listing(choices or Location.objects.all()[:11])
    raise _which_location(step, shown)


def pick_counted_lot(work: StockUnitOfWork, step: Step, location: Location) -> str:
    there = [b for b in work.in_stock(step.item) if b.location_id == location.pk]
    if step.expires_on:
        there = [balance for balance in there if balance.expires_on == step.expires_on] or there
    if len(there) > 1:
        raise _which_lot(step, sorted(there, key=_leaving_order))
    return there[0].lot if there else ""


def pick_stock(work: StockUnitOfWork, step: Step) -> list[tuple[Balance, Decimal]]:
    """The balances that an issue, discard or transfer takes from, and how much of each."""
    stock = sorted(work.in_stock(step.item), key=_leaving_order)
    usable = [balance for balance in stock if _may_take(step, balance)]
    places = _by_location(usable)
    enough = {place: lots for place, lots in places.items() if _total(lots) >= step.quantity}
    if not enough:
        raise _shortage(step, stock, usable)
    if len(enough) > 1:
        raise _which_location(step, _places(places))
    [lots] = enough.values()
    if step.action != Action.ISSUE and _total(lots) != step.quantity:
        fitting = [balance for balance in lots if balance.quantity >= step.quantity]
        if len(fitting) != 1:
            raise _which_lot(step, lots)
        lots = fitting
    if step.action == Action.ISSUE and _expiry(usable[0]) < _expiry(lots[0]):
        message = _("%(sku)s has stock that expires sooner: %(stock)s.")
        work.warn(message, sku=step.item.sku, stock=_describe(usable[0]))
    taken, left = [], step.quantity
    for balance in lots:
        if part := min(left, balance.quantity):
            taken.append((balance, part))
            left -= part
    return taken


def _may_take(step: Step, balance: Balance) -> bool:
    if step.lot is not None and lookup_key(balance.lot) != lookup_key(step.lot):
        return False
    if step.expires_on and balance.expires_on != step.expires_on:
        return False
    if balance.location == step.to_location:
        return False
    if step.location and balance.location != step.location:
        return False
    if step.action == Action.DISCARD:
        return True
    if not step.location and not balance.location.sellable:
        return False
    setting_aside = step.to_location is not None and not step.to_location.sellable
    return not balance.expired or bool(step.lot or step.expires_on) or setting_aside


def _expiry(balance: Balance) -> date:
    return balance.expires_on or date.max


def _leaving_order(balance: Balance) -> tuple[date, float]:
    return _expiry(balance), balance.pk or float("inf")


def _total(balances: list[Balance]) -> Decimal:
    return sum((balance.quantity for balance in balances), Decimal(0))


def _by_location(balances: list[Balance]) -> dict[Location, list[Balance]]:
    places = defaultdict(list)
    for balance in balances:
        places[balance.location].append(balance)
    return places


def _amount(balances: list[Balance], *notes: str) -> str:
    parts = [format_quantity(_total(balances)), *notes]
    first = min(balances, key=_expiry)
    if first.expires_on:
        message = _("expired %(date)s") if first.expired else _("expires %(date)s")
        parts.append(fill(message, date=first.expires_on))
    return f"({'; '.join(parts)})"


def _places(places: dict[Location, list[Balance]]) -> str:
    return listing(f"{place} {_amount(lots)}" for place, lots in places.items())


def _describe(balance: Balance) -> str:
    notes = [fill(_("lot %(lot)s"), lot=balance.lot)] if balance.lot else []
    if not balance.location.sellable:
        notes.append(_("not sellable"))
    return f"{balance.location} {_amount([balance], *notes)}"


def _which_location(step: Step, choices: str) -> LedgerError:
    message = _("Say which location for %(sku)s: %(choices)s.")
    return refusal("location", message, sku=step.item.sku, choices=choices)


def _which_lot(step: Step, lots: list[Balance]) -> LedgerError:
    message = _("Say which lot of %(sku)s in %(location)s, one to a line: %(choices)s.")
    choices = listing(
        f"{b.lot} {_amount([b])}" if b.lot else f"“{NO_LOT}” {_amount([b], _('no lot'))}"
        for b in lots
    )
    return refusal("lot", message, sku=step.item.sku, location=lots[0].location, choices=choices)


def _shortage(step: Step, stock: list[Balance], usable: list[Balance]) -> LedgerError:
    if step.location:
        message = _("%(wanted)s of %(sku)s asked for, but %(location)s has %(there)s to take.")
    elif _total(usable) >= step.quantity:
        message = _("No one location has %(wanted)s of %(sku)s: give a line for each location.")
    else:
        message = _("%(wanted)s of %(sku)s asked for, but there is %(there)s to take.")
    if stock:
        message += " " + _("On hand: %(stock)s.")
    if any(balance.expired or not balance.location.sellable for balance in stock):
        message += " " + _("Expired lots and unsellable locations are used only when named.")
    return refusal(
        "quantity",
        message,
        wanted=step.quantity,
        sku=step.item.sku,
        location=step.location,
        there=_total(usable),
        stock=listing(map(_describe, stock)),
    )
