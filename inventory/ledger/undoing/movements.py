"""Undoing a change by recording its opposite."""

from decimal import Decimal

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.errors import NotFound, Problem, Problems, fill, refusal
from inventory.ledger.storage.locks import share_ledger
from inventory.ledger.storage.unit_of_work import Actor, Applied, StockUnitOfWork
from inventory.models import Action, Change, Hold, Movement
from inventory.models.history import Redating


@transaction.atomic
def undo(change_id: int, actor: Actor, *, reason: str = "") -> Applied:
    """Reverse a change and reopen the holds it fulfilled, unless later events stand in the way."""
    change = _find_change(change_id, actor)
    movements = list(change.movements.select_related("location").order_by("-id"))
    redatings = list(change.redatings.all())
    share_ledger()
    work = StockUnitOfWork({m.item_id for m in movements} | {r.item_id for r in redatings})
    if earlier := Change.objects.filter(undoes=change).first():
        message = _("Change %(id)s was already undone, by change %(undo)s.")
        raise refusal("change_id", message, id=change.pk, undo=earlier.pk)
    _check_not_counted_since(work, movements)
    _restore_dates(work, redatings, change)
    available = {item.pk: item.available for item in work.items.values()}
    holds = Hold.objects.in_bulk({movement.hold_id for movement in movements if movement.hold_id})
    problems = Problems()
    for movement in movements:
        with problems.collect():
            _reverse(work, movement, holds.get(movement.hold_id))
    problems.raise_any()
    for item in work.items.values():
        if item.available < min(Decimal(0), available[item.pk]):
            message = _("%(sku)s is now reserved. Release or reduce its reservations first.")
            problems.append(Problem(fill(message, sku=item.sku), "change_id"))
    problems.raise_any()
    return work.write(actor.record(undoes=change, reason=reason, reference=change.reference))


def _find_change(change_id: int, actor: Actor) -> Change:
    change = Change.objects.filter(pk=change_id).first()
    if change is None:
        message = _("There is no change %(id)s. The list of movements shows their numbers.")
        raise NotFound(Problem(fill(message, id=change_id), "change_id"))
    user = actor.user
    if user and change.user_id != user.pk and not user.has_perm("inventory.undo_any_change"):
        message = _("Change %(id)s was made by someone else. Ask a manager to undo it.")
        raise PermissionDenied(fill(message, id=change_id))
    if change.undoes_id:
        message = _("Change %(id)s is itself an undo. Enter the original change again instead.")
        raise refusal("change_id", message, id=change_id)
    return change


def _check_not_counted_since(work: StockUnitOfWork, movements: list[Movement]) -> None:
    """A later count has already corrected the balance; an undo would correct it twice."""
    moved = {(movement.item_id, movement.location_id, movement.lot) for movement in movements}
    problems = Problems()
    for ids in chunks(work.items):
        counts = Movement.objects.filter(
            item__in=ids, action=Action.COUNT, pk__gt=movements[0].pk, change__undone_by=None
        )
        for count in counts.select_related("location"):
            if (count.item_id, count.location_id, count.lot) in moved:
                message = _(
                    "%(sku)s in %(location)s was counted later, in change %(id)s."
                    " If the figure is wrong, count it again."
                )
                sku = work.items[count.item_id].sku
                text = fill(message, sku=sku, location=count.location, id=count.change_id)
                problems.append(Problem(text, "change_id"))
    problems.raise_any()


def _restore_dates(work: StockUnitOfWork, redatings: list[Redating], change: Change) -> None:
    """A later receipt or count of the lot has seen its date, and so that date stays."""
    seen_since: set[tuple[int, str]] = set()
    for ids in chunks({redating.item_id for redating in redatings}):
        later = Movement.objects.filter(
            item__in=ids,
            action__in=[Action.RECEIVE, Action.COUNT],
            change__gt=change,
            change__undone_by=None,
        )
        seen_since.update(later.values_list("item_id", "lot"))
    for redating in redatings:
        item, lot = work.items[redating.item_id], redating.lot
        day = work.of_lot(item, lot)[0].expires_on
        if day == redating.new and (item.pk, lot) not in seen_since:
            day = redating.old
            work.set_expiry(item, lot, day)
            message = _("Lot %(lot)s of %(sku)s gets its earlier expiry date back: %(date)s.")
        else:
            message = _("Lot %(lot)s of %(sku)s keeps the expiry date of a later change: %(date)s.")
        work.warn(message, lot=lot, sku=item.sku, date=day or _("none"))


def _reverse(work: StockUnitOfWork, movement: Movement, hold: Hold | None) -> None:
    item = work.items[movement.item_id]
    balance = work.balance(item, movement.location, movement.lot)
    if balance.quantity < movement.quantity:
        message = _(
            "%(quantity)s of %(sku)s would have to leave %(location)s, which now has %(there)s."
            " Undo the later changes first, or record a count."
        )
        raise refusal(
            "change_id",
            message,
            quantity=movement.quantity,
            sku=item.sku,
            location=movement.location,
            there=balance.quantity,
        )
    opposite = work.move(Action.UNDO, balance, -movement.quantity)
    if hold is None:
        return
    if hold.status == Hold.Status.RELEASED:
        work.warn(_("Hold %(id)s has since been released, and stays so."), id=hold.pk)
        return
    hold.item = item
    opposite.hold, opposite.hold_quantity = hold, -movement.hold_quantity
    work.fulfil(hold, -movement.hold_quantity)
