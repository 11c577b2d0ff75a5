"""What each action does to the stock. A step that is refused leaves the figures as they were."""

from datetime import date

from django.utils.translation import gettext as _

from inventory.ledger.books.costs import cost_on
from inventory.ledger.costs import cost_warning
from inventory.ledger.errors import listing, refusal
from inventory.ledger.stock.lines import Step
from inventory.ledger.stock.lots import find_lot
from inventory.ledger.stock.picking import Picker
from inventory.ledger.stock.placing import choose_bin, choose_counted_lot, choose_location
from inventory.ledger.stock.wording import describe_hold, describe_lots
from inventory.ledger.storage.item_stock import ZERO
from inventory.ledger.storage.timeline import moment_of
from inventory.ledger.storage.unit_of_work import StockUnitOfWork, check_room
from inventory.models import Action, Balance, Location, Movement


def put(work: StockUnitOfWork, step: Step) -> None:
    """Receive, take back from a customer, or produce."""
    item, location = step.item, choose_location(work, step)
    check_room(item, item.on_hand + step.quantity)
    balance = _dated_balance(work, step, location, step.lot or "")
    if not balance.lot and any(other.lot for other in work.in_stock(item)):
        work.warn(_("%(sku)s is kept in lots, but this receipt has none."), sku=item.sku)
    if not item.active:
        work.warn(_("%(sku)s is inactive."), sku=item.sku)
    _warn_if_unusable(work, balance)
    if not location.for_sale and step.action != Action.RETURN_IN:
        message = _("%(location)s is not sellable, so %(quantity)s of %(sku)s is not available.")
        work.warn(message, location=location, quantity=step.quantity, sku=item.sku)
    movement = work.move(step.action, balance, step.quantity)
    if step.action != Action.RETURN_IN:
        own = item.unit_cost if work.day == work.today else cost_on(item.pk, work.day)
        movement.unit_cost = own if step.unit_cost is None else step.unit_cost
        if (warning := cost_warning(item.sku, own, step.unit_cost)) and work.scope.sees_cost:
            work.warn("%(text)s", text=warning)
    _fulfil(work, step, [movement])


def produce(work: StockUnitOfWork, step: Step) -> None:
    """A product needs a lot if its ingredients have one, or a recall could not follow it."""
    consumed = [movement for movement in work.movements if movement.action == Action.CONSUME]
    lots = list(dict.fromkeys(movement.lot for movement in consumed if movement.lot))
    stock = work.stock[step.item.pk]
    if step.lot is None and len(lots) > 1 and not step.expires_on:
        message = _("Give a lot for %(sku)s, since it is made of several: %(lots)s.")
        raise refusal("lot", message, sku=step.item.sku, lots=listing(lots))
    if step.lot is None and len(lots) == 1 and not step.expires_on:
        step.lot = lots[0]
    if step.lot and not step.expires_on and not any(b.expires_on for b in stock.of_lot(step.lot)):
        step.expires_on = min((m.expires_on for m in consumed if m.expires_on), default=None)
    places = {movement.location for movement in consumed}
    if not step.location and len(places) == 1 and not work.visible(stock.balances):
        [step.location] = places
    put(work, step)


def count(work: StockUnitOfWork, step: Step) -> None:
    location = choose_location(work, step)
    lot = choose_counted_lot(work, step, location) if step.lot is None else step.lot
    balance = _dated_balance(work, step, location, lot)
    if work.was_counted(balance):
        message = _("%(sku)s in %(location)s is counted twice. Give the total in one line.")
        raise refusal("quantity", message, sku=step.item.sku, location=location)
    difference = step.quantity - work.held_when_counted(balance, step.counted_at)
    movement = work.move(step.action, balance, difference)
    if step.counted_at:
        movement.counted_at = step.counted_at
        movement.occurred_on = moment_of(None, step.counted_at).day


def take(work: StockUnitOfWork, step: Step) -> None:
    """Issue, discard, return to the supplier, or consume."""
    movements = []
    for balance, quantity in Picker(work, step).pick():
        if step.action in (Action.ISSUE, Action.CONSUME):
            if not balance.location.for_sale:
                message = _("%(location)s holds stock that is not sellable.")
                work.warn(message, location=balance.location)
            _warn_if_unusable(work, balance)
        movements.append(work.move(step.action, balance, -quantity))
    _fulfil(work, step, movements)


def transfer(work: StockUnitOfWork, step: Step) -> None:
    assert step.to_location is not None
    if step.location == step.to_location:
        raise refusal("to_location", _("The stock is already there. Give another destination."))
    if not (step.location and step.to_location.contains(step.location)):
        step.to_location = choose_bin(work, step, step.to_location, "to_location", step.location)
    stock = work.stock[step.item.pk]
    for balance, quantity in Picker(work, step).pick():
        work.move(step.action, balance, -quantity)
        work.move(step.action, stock.balance(step.to_location, balance.lot), quantity)
        _warn_if_unusable(work, balance)


def block(work: StockUnitOfWork, step: Step) -> None:
    """Block or unblock a lot at every site, not only the user's own."""
    item, blocking = step.item, step.action == Action.BLOCK
    stock = work.stock[item.pk]
    if step.lot is None:
        choices = describe_lots(work.in_stock(item)) or _("none")
        raise refusal(
            "lot", _("Say which lot of %(sku)s: %(choices)s."), sku=item.sku, choices=choices
        )
    balances = find_lot(item, step.lot, stock.balances, work.scope)
    named = {"lot": balances[0].lot or "-", "sku": item.sku}
    if balances[0].blocked == blocking:
        already = _("Lot %(lot)s of %(sku)s is already blocked.")
        work.warn(already if blocking else _("Lot %(lot)s of %(sku)s is not blocked."), **named)
    work.set_blocked(item, step.lot, blocking)
    for balance in [balance for balance in balances if balance.quantity] or balances[-1:]:
        work.move(step.action, balance, ZERO)


def _dated_balance(work: StockUnitOfWork, step: Step, location: Location, lot: str) -> Balance:
    stock = work.stock[step.item.pk]
    if not step.expires_on:
        return stock.balance(location, lot)
    if not lot and step.action == Action.COUNT and stock.balance(location, "").quantity:
        raise refusal("lot", _("Stock without a lot has no expiry date. Give its lot as well."))
    # Dated stock often has no lot number, so its date serves as one.
    lot = lot or step.expires_on.isoformat()
    old: date | None = next((b.expires_on for b in stock.of_lot(lot) if b.quantity), None)
    if old and old != step.expires_on:
        values = {"lot": lot, "sku": step.item.sku, "old": old, "new": step.expires_on}
        if step.action != Action.COUNT:
            message = _(
                "Lot %(lot)s of %(sku)s expires on %(old)s, not %(new)s."
                " Use another lot, or correct the date with a count."
            )
            raise refusal("expires_on", message, **values)
        work.warn(_("Lot %(lot)s of %(sku)s now expires on %(new)s, not %(old)s."), **values)
    balance = stock.balance(location, lot)
    work.set_expiry(step.item, lot, step.expires_on)
    return balance


def _warn_if_unusable(work: StockUnitOfWork, balance: Balance) -> None:
    named = {"lot": balance.lot or "-", "sku": balance.item.sku}
    if balance.counted_expired:
        work.warn(
            _("Lot %(lot)s of %(sku)s expired on %(date)s."), date=balance.expires_on, **named
        )
    if balance.blocked:
        work.warn(_("Lot %(lot)s of %(sku)s is blocked, and so is not available."), **named)


def _fulfil(work: StockUnitOfWork, step: Step, movements: list[Movement]) -> None:
    if not (hold := step.hold):
        return
    if step.quantity > hold.quantity:
        message = _("%(quantity)s of %(sku)s is more than remains on %(hold)s.")
        work.warn(message, quantity=step.quantity, sku=step.item.sku, hold=describe_hold(hold))
    for movement in movements:
        if hold.location and not hold.location.contains(movement.location):
            message = _("Hold %(id)s is for %(expected)s, not %(given)s.")
            work.warn(message, id=hold.pk, expected=hold.location, given=movement.location)
        movement.hold = hold
        movement.hold_quantity = min(abs(movement.quantity), hold.quantity)
        work.fulfil(hold, movement.hold_quantity)
