"""A line of a change as it is given, and as it stands once its names and packs are worked out."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import check_day, check_length, listing, read_quantity, refusal
from inventory.models import Action, Balance, Hold, Item, Location, Pack, lookup_key

LINE_ACTIONS = (
    *("receive", "issue", "discard", "transfer", "count"),
    *("return_in", "return_out", "consume", "produce", "block", "unblock", "reprice"),
)
BLOCKING = (Action.BLOCK, Action.UNBLOCK)
WITHOUT_QUANTITY = (*BLOCKING, Action.REPRICE)
# Names the stock that has no lot, where leaving the lot out would be ambiguous.
NO_LOT = "-"
_MOST_DAYS = 36_500
# Staff and assistants name a pack in their own language, whichever the item has it in.
_SAME_PACK = (("case", "cases", "ケース"), ("ball", "balls", "ボール"))

Amount = Decimal | int | str


@dataclass(frozen=True)
class Line:
    action: str
    sku: str | Item
    quantity: Amount | None = None
    location: str | Location | None = None
    to_location: str | Location | None = None
    lot: str = ""
    expires_on: date | None = None
    pack_size: Amount | None = None
    unit: str = ""
    hold_id: int | None = None
    min_days_left: int | None = None
    unit_cost: Amount | None = None  # Of the item's own unit, also in a line of packs.
    counted_at: datetime | None = None
    change_id: int | None = None  # The receipt to reprice.


@dataclass
class Step:
    action: str
    item: Item
    quantity: Decimal  # In the item's unit.
    location: Location | None = None
    to_location: Location | None = None
    lot: str | None = None  # None when left out, "" for no lot.
    expires_on: date | None = None
    hold: Hold | None = None
    pack: Pack | None = None
    min_days_left: int | None = None
    unit_cost: Decimal | None = None
    counted_at: datetime | None = None
    change_id: int | None = None
    # For a line of a whole order, which takes stock from as many locations as it needs.
    whole_order: bool = False
    # What remained of the order that the change's reference names, before this step.
    due: Decimal = Decimal(0)


def check_shape(line: Line) -> None:
    if line.action not in LINE_ACTIONS:
        raise refusal("action", _("Use one of: %(choices)s."), choices=listing(LINE_ACTIONS))
    if line.action == Action.TRANSFER and not line.to_location:
        raise refusal("to_location", _("A transfer needs the location that the stock goes to."))
    if line.action != Action.TRANSFER and line.to_location:
        raise refusal("to_location", _("Only a transfer has a destination. Use location instead."))
    if line.hold_id is not None and line.action not in (Action.RECEIVE, Action.ISSUE):
        raise refusal("hold_id", _("Only a receipt or an issue can fulfil a hold."))
    if line.action in BLOCKING:
        for name in ("quantity", "location", "pack_size"):
            if getattr(line, name):
                raise refusal(name, _("A block covers the whole lot, everywhere. Leave this out."))
    if line.min_days_left is not None:
        if line.action not in (Action.ISSUE, Action.CONSUME, Action.TRANSFER):
            message = _("Shelf life applies only to an issue, a transfer or a consume line.")
            raise refusal("min_days_left", message)
        if not 0 <= line.min_days_left <= _MOST_DAYS:
            raise refusal("min_days_left", _("Give 0 to %(most)s days."), most=_MOST_DAYS)
    _check_cost_and_time(line)
    check_length(Balance, "lot", (line.lot or "").strip())
    check_day("expires_on", line.expires_on)


def _check_cost_and_time(line: Line) -> None:
    if line.unit_cost is not None and line.action not in (Action.RECEIVE, Action.REPRICE):
        raise refusal("unit_cost", _("Only a receipt or a reprice has a cost. Leave this out."))
    if line.counted_at and line.action != Action.COUNT:
        raise refusal("counted_at", _("Only a count has a time. Date the change instead."))
    if line.action != Action.REPRICE:
        if line.change_id is not None:
            raise refusal("change_id", _("Only a reprice names a change. Leave this out."))
        return
    for name in ("change_id", "unit_cost"):
        if getattr(line, name) is None:
            raise refusal(name, _("A reprice needs the receipt's change, and the right unit cost."))
    for name in ("quantity", "location", "pack_size"):
        if getattr(line, name):
            raise refusal(name, _("A reprice covers the whole receipt. Leave this out."))


def find_pack(item: Item, code: str | Item | None, unit: str) -> Pack | None:
    """The pack that a quantity counts: the one that `unit` names, or whose barcode `code` is."""
    scanned = item.pack_of_barcode(code) if isinstance(code, str) else None
    if not unit:
        return scanned
    is_own_unit = lookup_key(unit) == lookup_key(item.unit)
    named = None if is_own_unit else named_pack(item, unit)
    if not named and not is_own_unit:
        if item.packs:
            message = _("%(sku)s is counted in %(unit)s or in its packs, not %(given)s: %(packs)s.")
        else:
            message = _(
                "%(sku)s is counted in %(unit)s, not %(given)s. Convert the quantity to %(unit)s,"
                " or give the pack size and no unit."
            )
        packs = listing(f"{pack.name} ({pack.size})" for pack in item.pack_list)
        raise refusal("unit", message, sku=item.sku, unit=item.unit, given=unit, packs=packs)
    if scanned and scanned != named:
        message = _(
            "%(code)s is the barcode of a %(pack)s of %(size)s. Leave the unit out to count those,"
            " or give the SKU %(sku)s."
        )
        raise refusal(
            "unit", message, code=code, pack=scanned.name, size=scanned.size, sku=item.sku
        )
    return named


def named_pack(item: Item, name: str) -> Pack | None:
    key = lookup_key(name)
    same = next((names for names in _SAME_PACK if key in map(lookup_key, names)), ())
    return next(filter(None, map(item.find_pack, (name, *same))), None)


def sized_pack(pack: Pack | None, pack_size: Amount | None) -> Pack | None:
    """The line's pack, given its `pack_size` too. A size alone makes a pack with no name."""
    if pack_size is None:
        return pack
    size = read_quantity("pack_size", pack_size)
    if pack and pack.size != size:
        message = _("A %(pack)s holds %(size)s. Leave the pack size out.")
        raise refusal("pack_size", message, pack=pack.name, size=pack.size)
    return pack or Pack("", size)


def in_units(quantity: Amount | None, pack: Pack | None, *, allow_zero: bool = False) -> Decimal:
    number = read_quantity("quantity", quantity, allow_zero=allow_zero)
    return read_quantity("quantity", number * pack.size, allow_zero=allow_zero) if pack else number


def lot_name(lot: str | None) -> str | None:
    key = lookup_key(lot or "")
    if not lot or not key:
        return None
    return "" if key == NO_LOT else lot.strip()
