"""Reversing the movements of a change, and the expiry dates that it replaced."""

from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.errors import Problem, Problems, fill, refusal
from inventory.ledger.stock.lines import BLOCKING
from inventory.ledger.storage.item_stock import ZERO
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Change, Hold, Movement
from inventory.models.history import Redating


def reverse_movements(
    work: StockUnitOfWork, change: Change, movements: list[Movement], redatings: list[Redating]
) -> None:
    """`movements` are newest first. The holds that they fulfilled are reopened."""
    _check_not_counted_since(work, [m for m in movements if m.action not in BLOCKING])
    _restore_dates(work, redatings, change)
    before = [
        (stock, area, stock.usable_in(area), stock.unreserved(area))
        for stock in work.stock.values()
        for area in stock.reserved_areas()
    ]
    ids = {movement.hold_id for movement in movements if movement.hold_id}
    holds = Hold.objects.select_related("location").in_bulk(ids)
    problems = Problems()
    for movement in movements:
        with problems.collect():
            _reverse(work, movement, holds.get(movement.hold_id))
    problems.raise_any()
    overdrawn = dict.fromkeys(
        stock.item
        for stock, area, usable, unreserved in before
        if stock.usable_in(area) < usable and stock.unreserved(area) < min(ZERO, unreserved)
    )
    for item in overdrawn:
        message = _("%(sku)s is now reserved. Release or reduce its reservations first.")
        problems.append(Problem(fill(message, sku=item.sku), "change_id"))
    problems.raise_any()


def _check_not_counted_since(work: StockUnitOfWork, movements: list[Movement]) -> None:
    """A later count has already corrected the balance; an undo would correct it twice."""
    if not movements:
        return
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
    """A date stays if the lot was received or counted later, since that confirmed it."""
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
        day = work.stock[item.pk].of_lot(lot)[0].expires_on
        if day == redating.new and (item.pk, lot) not in seen_since:
            day = redating.old
            work.set_expiry(item, lot, day)
            message = _("Lot %(lot)s of %(sku)s gets its earlier expiry date back: %(date)s.")
        else:
            message = _("Lot %(lot)s of %(sku)s keeps the expiry date of a later change: %(date)s.")
        work.warn(message, lot=lot, sku=item.sku, date=day or _("none"))


def _reverse(work: StockUnitOfWork, movement: Movement, hold: Hold | None) -> None:
    item = work.items[movement.item_id]
    balance = work.stock[item.pk].balance(movement.location, movement.lot)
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
    opposite.party, opposite.item_unit = movement.party, movement.item_unit or item.unit
    if hold is None:
        return
    hold = work.hold(hold)
    if hold.status == Hold.Status.RELEASED:
        work.warn(_("Hold %(id)s has since been released, and stays so."), id=hold.pk)
        return
    opposite.hold, opposite.hold_quantity = hold, -movement.hold_quantity
    work.fulfil(hold, -movement.hold_quantity)
