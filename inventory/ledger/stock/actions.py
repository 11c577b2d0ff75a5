"""What each action does to the book. A step that is refused leaves the figures as they were."""

from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import listing, refusal
from inventory.ledger.holds import describe_hold
from inventory.ledger.stock.lines import Step
from inventory.ledger.stock.picking import pick_counted_lot, pick_home, pick_stock
from inventory.ledger.storage.unit_of_work import StockUnitOfWork, check_room
from inventory.models import Action, Balance, Hold, Item, Location, Movement


def receive(work: StockUnitOfWork, step: Step) -> None:
    item, location = step.item, pick_home(work, step)
    check_room(item, item.on_hand + step.quantity)
    balance = _dated_balance(work, step, location, step.lot or "")
    if not balance.lot and any(other.lot for other in work.in_stock(item)):
        work.warn(_("%(sku)s is kept in lots, but this receipt has none."), sku=item.sku)
    if not item.active:
        work.warn(_("%(sku)s is inactive."), sku=item.sku)
    _warn_if_expired(work, balance)
    _fulfil(work, step, [work.move(step.action, balance, step.quantity)])


def count(work: StockUnitOfWork, step: Step) -> None:
    location = pick_home(work, step)
    lot = pick_counted_lot(work, step, location) if step.lot is None else step.lot
    balance = _dated_balance(work, step, location, lot)
    if work.was_counted(balance):
        message = _("%(sku)s in %(location)s is counted twice. Give the total in one line.")
        raise refusal("quantity", message, sku=step.item.sku, location=location)
    work.move(step.action, balance, step.quantity - balance.quantity)


def take(work: StockUnitOfWork, step: Step) -> None:
    """Issue, discard or transfer."""
    if step.location and step.location == step.to_location:
        raise refusal("to_location", _("The stock is already there. Give another destination."))
    picks = pick_stock(work, step)
    source = picks[0][0].location
    if source.sellable and not (step.to_location and step.to_location.sellable):
        _check_unreserved(work, step)
    if step.action == Action.ISSUE and not source.sellable:
        work.warn(_("%(location)s holds stock that is not sellable."), location=source)
    movements = []
    for balance, quantity in picks:
        movements.append(work.move(step.action, balance, -quantity))
        if step.to_location:
            work.move(step.action, work.balance(step.item, step.to_location, balance.lot), quantity)
        if step.action != Action.DISCARD:
            _warn_if_expired(work, balance)
    _fulfil(work, step, movements)


def open_holds(work: StockUnitOfWork, item: Item, kind: str) -> list[Hold]:
    return [hold for hold in work.holds[item.pk] if hold.kind == kind and hold.quantity]


def _dated_balance(work: StockUnitOfWork, step: Step, location: Location, lot: str) -> Balance:
    if not step.expires_on:
        return work.balance(step.item, location, lot)
    if not lot and step.action == Action.COUNT and work.balance(step.item, location, "").quantity:
        raise refusal("lot", _("Stock without a lot has no expiry date. Give its lot as well."))
    # Much dated stock carries no lot number; its date then tells it from the rest.
    lot = lot or step.expires_on.isoformat()
    dates = [b.expires_on for b in work.of_lot(step.item, lot) if b.quantity and b.expires_on]
    if dates and dates[0] != step.expires_on:
        values = {"lot": lot, "sku": step.item.sku, "old": dates[0], "new": step.expires_on}
        if step.action != Action.COUNT:
            message = _(
                "Lot %(lot)s of %(sku)s expires on %(old)s, not %(new)s."
                " Use another lot, or correct the date with a count."
            )
            raise refusal("expires_on", message, **values)
        work.warn(_("Lot %(lot)s of %(sku)s now expires on %(new)s, not %(old)s."), **values)
    balance = work.balance(step.item, location, lot)
    work.set_expiry(step.item, lot, step.expires_on)
    return balance


def _warn_if_expired(work: StockUnitOfWork, balance: Balance) -> None:
    if balance.expired:
        message = _("Lot %(lot)s of %(sku)s expired on %(date)s.")
        work.warn(message, lot=balance.lot, sku=balance.item.sku, date=balance.expires_on)


def _check_unreserved(work: StockUnitOfWork, step: Step) -> None:
    free = max(step.item.available, Decimal(0))
    if step.quantity > free + (step.hold.quantity if step.hold else 0):
        message = _(
            "Only %(free)s of %(sku)s is available; the rest is reserved: %(holds)s."
            " Issue it against its hold, or reduce or release the hold first."
        )
        holds = listing(map(describe_hold, open_holds(work, step.item, Hold.Kind.RESERVED)))
        raise refusal("quantity", message, free=free, sku=step.item.sku, holds=holds)


def _fulfil(work: StockUnitOfWork, step: Step, movements: list[Movement]) -> None:
    if not (hold := step.hold):
        return
    if step.quantity > hold.quantity:
        message = _("%(quantity)s of %(sku)s is more than remains on %(hold)s.")
        work.warn(message, quantity=step.quantity, sku=step.item.sku, hold=describe_hold(hold))
    for movement in movements:
        movement.hold = hold
        movement.hold_quantity = min(abs(movement.quantity), hold.quantity)
        work.fulfil(hold, movement.hold_quantity)
