"""A line of a change as it is given, and as it stands once its names and packs are worked out."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import listing, read_quantity, refusal
from inventory.models import Action, Hold, Item, Location, lookup_key

LINE_ACTIONS = ("receive", "issue", "discard", "transfer", "count")
# Names the stock that has no lot, where leaving the lot out would be ambiguous.
NO_LOT = "-"


@dataclass(frozen=True)
class Line:
    action: str
    sku: str | Item
    quantity: Decimal | int | str
    location: str | Location | None = None
    to_location: str | Location | None = None
    lot: str = ""
    expires_on: date | None = None
    pack_size: Decimal | int | str | None = None
    unit: str = ""
    hold_id: int | None = None


@dataclass
class Step:
    action: str
    item: Item
    quantity: Decimal  # In the item's unit.
    location: Location | None
    to_location: Location | None
    lot: str | None  # None when left out, "" for no lot.
    expires_on: date | None
    hold: Hold | None = None


def check_shape(line: Line) -> None:
    if line.action not in LINE_ACTIONS:
        raise refusal("action", _("Use one of: %(choices)s."), choices=listing(LINE_ACTIONS))
    if line.action == Action.TRANSFER and not line.to_location:
        raise refusal("to_location", _("A transfer needs the location that the stock goes to."))
    if line.action != Action.TRANSFER and line.to_location:
        raise refusal("to_location", _("Only a transfer has a destination. Use location instead."))
    if line.hold_id is not None and line.action not in (Action.RECEIVE, Action.ISSUE):
        raise refusal("hold_id", _("Only a receipt or an issue can fulfil a hold."))


def units(line: Line) -> Decimal:
    counting = line.action == Action.COUNT
    quantity = read_quantity("quantity", line.quantity, allow_zero=counting)
    if line.pack_size is None:
        return quantity
    total = quantity * read_quantity("pack_size", line.pack_size)
    return read_quantity("quantity", total, allow_zero=counting)


def check_unit(line: Line, item: Item) -> None:
    if line.unit and lookup_key(line.unit) != lookup_key(item.unit):
        message = _(
            "%(sku)s is counted in %(unit)s, not %(given)s. Convert the quantity to %(unit)s,"
            " or give the pack size and no unit."
        )
        raise refusal("unit", message, sku=item.sku, unit=item.unit, given=line.unit)


def lot_name(lot: str | None) -> str | None:
    key = lookup_key(lot or "")
    if not lot or not key:
        return None
    return "" if key == NO_LOT else lot.strip()
