"""How messages describe balances and holds."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import fill, listing
from inventory.ledger.stock.lines import NO_LOT
from inventory.models import Balance, Hold, Location, format_quantity


def total(balances: Iterable[Balance]) -> Decimal:
    return sum((balance.quantity for balance in balances), Decimal(0))


def by_location(balances: Iterable[Balance]) -> dict[Location, list[Balance]]:
    places = defaultdict(list)
    for balance in balances:
        places[balance.location].append(balance)
    return places


def describe_places(balances: Iterable[Balance]) -> str:
    return listing(f"{place} {_amount(lots)}" for place, lots in by_location(balances).items())


def describe_lots(balances: Iterable[Balance]) -> str:
    lots = defaultdict(list)
    for balance in balances:
        lots[balance.lot].append(balance)
    return listing(
        f"{lot} {_amount(rows)}" if lot else f"“{NO_LOT}” {_amount(rows, _('no lot'))}"
        for lot, rows in lots.items()
    )


def describe_balance(balance: Balance) -> str:
    notes = [fill(_("lot %(lot)s"), lot=balance.lot)] if balance.lot else []
    if not balance.location.for_sale:
        notes.append(_("not sellable"))
    if balance.blocked:
        notes.append(_("blocked"))
    return f"{balance.location} {_amount([balance], *notes)}"


def describe_hold(hold: Hold) -> str:
    parts = [format_quantity(hold.quantity), hold.reference, str(hold.location or "")]
    details = "; ".join(filter(None, parts))
    return fill(_("hold %(id)s (%(details)s)"), id=hold.pk, details=details)


def describe_holds(holds: Iterable[Hold]) -> str:
    return listing(map(describe_hold, holds))


def _amount(balances: list[Balance], *notes: str) -> str:
    parts = [format_quantity(total(balances)), *notes]
    first = min(balances, key=lambda balance: balance.expires_on or date.max)
    if first.expires_on:
        message = _("expired %(date)s") if first.expired else _("expires %(date)s")
        parts.append(fill(message, date=first.expires_on))
    return f"({'; '.join(parts)})"
