"""Choosing the location and lot for stock that arrives or is counted, when a line leaves them open.

The answer is the only one that fits. If several do, the refusal lists them.
"""

from django.utils.translation import gettext as _

from inventory.ledger.errors import LedgerError, listing, refusal
from inventory.ledger.stock.lines import Step
from inventory.ledger.stock.wording import by_location, describe_lots, describe_places
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Balance, Location, for_sale

_FIRST_LOCATION = "MAIN"


def choose_location(work: StockUnitOfWork, step: Step) -> Location:
    """Where a receipt goes, or where a count was made.

    Without a location, it is the one that has the item, else the one that had it, else the only
    sellable location that there is.
    """
    if step.location:
        return choose_bin(work, step, step.location, "location")
    known = _homes(work, step, work.visible(work.stock[step.item.pk].balances))
    locations = work.scope.locations()
    choices = list(by_location(known)) or list(locations.filter(for_sale())[:11])
    if len(choices) == 1:
        return choices[0]
    if not choices and not Location.objects.exists():
        return Location.objects.get_or_create(code=_FIRST_LOCATION)[0]
    raise which_location(step, describe_places(known) or listing(choices or locations[:11]))


def choose_bin(
    work: StockUnitOfWork, step: Step, named: Location, field: str, source: Location | None = None
) -> Location:
    """The named location, or if it has bins, the one of them that has or had the item."""
    if not work.has_bins(named):
        return named
    balances = work.stock[step.item.pk].balances
    inside = [b for b in balances if named.contains(b.location) and b.location != source]
    known = _homes(work, step, inside, unsellable_too=not named.for_sale)
    choices = by_location(known)
    if named in choices or not choices:
        message = _("%(sku)s is booked to %(location)s itself, not to a bin in it.")
        work.warn(message, sku=step.item.sku, location=named)
        return named
    if len(choices) > 1:
        raise which_location(step, describe_places(known), field)
    return next(iter(choices))


def choose_counted_lot(work: StockUnitOfWork, step: Step, location: Location) -> str:
    stock = work.stock[step.item.pk]
    there = [balance for balance in stock.in_stock() if balance.location_id == location.pk]
    if step.expires_on:
        there = [balance for balance in there if balance.expires_on == step.expires_on] or there
    if len(there) > 1:
        raise which_lot(step, location, sorted(there, key=stock.leaving_order))
    return there[0].lot if there else ""


def which_location(step: Step, choices: str, field: str = "location") -> LedgerError:
    message = _("Say which location for %(sku)s: %(choices)s.")
    return refusal(field, message, sku=step.item.sku, choices=choices)


def which_lot(step: Step, location: Location, lots: list[Balance]) -> LedgerError:
    message = _("Say which lot of %(sku)s in %(location)s, one to a line: %(choices)s.")
    return refusal(
        "lot", message, sku=step.item.sku, location=location, choices=describe_lots(lots)
    )


def _homes(
    work: StockUnitOfWork, step: Step, balances: list[Balance], unsellable_too: bool = False
) -> list[Balance]:
    """Of these balances, those that have stock, else all. A count prefers those of its lot."""
    if step.action != Action.COUNT:
        balances = [b for b in balances if unsellable_too or b.location.for_sale]
    elif step.lot is not None:
        of_lot = set(map(id, work.stock[step.item.pk].of_lot(step.lot)))
        balances = [balance for balance in balances if id(balance) in of_lot] or balances
    return [balance for balance in balances if balance.quantity] or balances
