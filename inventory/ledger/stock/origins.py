"""Finding the earlier movement that a return or a reprice is about."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from inventory.ledger.errors import listing, refusal
from inventory.ledger.stock.lines import Step
from inventory.ledger.storage import periods
from inventory.ledger.storage.item_stock import ZERO
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Movement, lookup_key, of_reference

_RETURNED = {Action.RETURN_IN.value: Action.ISSUE, Action.RETURN_OUT.value: Action.RECEIVE}


def match_return(work: StockUnitOfWork, step: Step, reference: str, party: str) -> str:
    """Give a return the lot that its order or customer was sent, if that is a single one.

    Returns the customer that the order went to, if it is a single one.
    """
    issues = _standing(work, step, Action.ISSUE)
    sent: list[tuple[str, str | None]] = []
    if reference:
        sent = list(issues.filter(of_reference(reference)).values_list("lot", "party").distinct())
    if party and not sent:
        to_party = Q(party_key=lookup_key(party))
        sent = list(issues.filter(to_party).values_list("lot", "party").distinct())
    lots, parties = {lot for lot, _party in sent}, {name for _lot, name in sent}
    if step.lot is None and not step.expires_on and len(lots) == 1:
        [step.lot] = lots
    elif step.lot and not work.stock[step.item.pk].of_lot(step.lot):
        message = _("%(sku)s never had a lot %(lot)s, so this return starts one.")
        work.warn(message, sku=step.item.sku, lot=step.lot)
    return (parties.pop() or "") if len(parties) == 1 else ""


def link_return(work: StockUnitOfWork, step: Step, movement: Movement, reference: str) -> None:
    """A return takes the cost of the latest issue or receipt of its order, else party, else lot."""
    earlier = _standing(work, step, _RETURNED[step.action]).order_by("-occurred_on", "-id")
    clues = [of_reference(reference)] if reference else []
    clues += [Q(party_key=lookup_key(movement.party))] if movement.party else []
    if movement.lot:
        same_lot = Q(lot_key=movement.lot_key)
        clues = [*(clue & same_lot for clue in clues), *clues, same_lot]
    for clue in clues:
        if origin := earlier.filter(clue).first():
            movement.origin = origin
            if step.action == Action.RETURN_OUT:
                movement.party = movement.party or origin.party
            return


def reprice(work: StockUnitOfWork, step: Step) -> None:
    """Correct what a change's receipts of an item cost, on their own day if that is open."""
    receipts = _standing(work, step, Action.RECEIVE).select_related("location")
    if step.lot is not None:
        receipts = receipts.filter(lot_key=lookup_key(step.lot) or None)
    found = list(receipts.filter(change=step.change_id).order_by("id"))
    if not found:
        recent = receipts.order_by("-occurred_on", "-id")[:5]
        message = _(
            "Change %(id)s has no receipt of %(sku)s, or was undone. The latest are: %(choices)s."
        )
        choices = listing(f"{each.change_id} ({each.occurred_on})" for each in recent) or _("none")
        raise refusal("change_id", message, id=step.change_id, sku=step.item.sku, choices=choices)
    for receipt in found:
        movement = move_cost(work, receipt)
        movement.unit_cost = step.unit_cost
        if movement.occurred_on != receipt.occurred_on:
            message = _("%(day)s is in a closed month, so this correction is dated today.")
            work.warn(message, day=receipt.occurred_on)


def move_cost(work: StockUnitOfWork, receipt: Movement) -> Movement:
    """A reprice of the receipt, still without its cost."""
    balance = work.stock[receipt.item_id].balance(receipt.location, receipt.lot)
    movement = work.move(Action.REPRICE, balance, ZERO)
    movement.origin, movement.party = receipt, receipt.party
    movement.occurred_on = periods.open_day(receipt.occurred_on)
    return movement


def _standing(work: StockUnitOfWork, step: Step, action: str) -> QuerySet[Movement]:
    return work.scope.movements().filter(
        item=step.item, action=action, occurred_on__lte=work.day, change__undone_by=None
    )
