"""Reversing the movements of a change, and the expiry dates that it replaced."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.books.costs import cost_on
from inventory.ledger.costs import check_may_set_cost
from inventory.ledger.errors import Problem, Problems, fill, refusal
from inventory.ledger.stock.backdating import fit_into_history
from inventory.ledger.stock.lines import WITHOUT_QUANTITY
from inventory.ledger.stock.origins import move_cost
from inventory.ledger.storage import periods
from inventory.ledger.storage.item_stock import ZERO
from inventory.ledger.storage.timeline import Moment, Timeline, moment_of
from inventory.ledger.storage.unit_of_work import StockUnitOfWork, place_of
from inventory.models import Action, Change, Hold, Movement
from inventory.models.history import Redating


def reverse_movements(
    work: StockUnitOfWork, change: Change, movements: list[Movement], redatings: list[Redating]
) -> None:
    """`movements` are newest first. The holds that they fulfilled are reopened."""
    moved = [m for m in movements if m.action not in WITHOUT_QUANTITY and not m.is_restatement]
    _check_not_counted_since(work, moved)
    _restore_dates(work, redatings, change)
    before = [
        (stock, area, stock.usable_in(area), stock.unreserved(area))
        for stock in work.stock.values()
        for area in stock.reserved_areas()
    ]
    ids = {movement.hold_id for movement in movements if movement.hold_id}
    holds = Hold.objects.select_related("location").in_bulk(ids)
    _reverse_all(work, movements, moved, holds)
    problems = Problems()
    overdrawn = dict.fromkeys(
        stock.item
        for stock, area, usable, unreserved in before
        if stock.usable_in(area) < usable and stock.unreserved(area) < min(ZERO, unreserved)
    )
    for item in overdrawn:
        message = _("%(sku)s is now reserved. Release or reduce its reservations first.")
        problems.append(Problem(fill(message, sku=item.sku), "change_id"))
    problems.raise_any()


def _reverse_all(
    work: StockUnitOfWork, movements: list[Movement], moved: list[Movement], holds: dict[Any, Hold]
) -> None:
    """Each on its original's day if that is open, else today."""
    open_day, restated = cache(periods.open_day), _restatements(moved)
    if any(open_day(each.occurred_on) < work.today or each.counted_at for each in moved):
        work.timeline = Timeline(work.items, min(open_day(each.occurred_on) for each in moved))
    late = {place_of(each): each for each in moved if open_day(each.occurred_on) > each.occurred_on}
    if late:
        message = _("%(day)s is in a closed month, so this correction is dated today.")
        work.warn(message, day=min(each.occurred_on for each in late.values()))
    problems, standing = Problems(), Movement.objects.filter(change__undone_by=None)
    for each in movements:
        with problems.collect():
            if each.action == Action.REPRICE:
                _restore_cost(work, each)
            elif not each.is_restatement:
                day = open_day(each.occurred_on)
                _reverse(work, each, day, restated[each.pk], holds.get(each.hold_id))
            # An undo in the past restates the count anew. One that is dated today must do so here.
            elif place_of(each) in late and standing.filter(pk=each.origin_id or 0).exists():
                _restate(work, each, each.origin_id, -each.quantity)
    problems.raise_any()
    fit_into_history(work, "change_id")


def _check_not_counted_since(work: StockUnitOfWork, movements: list[Movement]) -> None:
    """A later count has already corrected the balance; an undo would correct it twice."""
    if not movements:
        return
    moved = {place_of(movement): _moment(movement) for movement in movements}
    problems = Problems()
    for ids in chunks(work.items):
        counts = Movement.objects.filter(
            item__in=ids,
            action=Action.COUNT,
            origin=None,
            pk__gt=movements[0].pk,
            change__undone_by=None,
        )
        for count in counts.select_related("location"):
            if (moment := moved.get(place_of(count))) and _moment(count) >= moment:
                message = _(
                    "%(sku)s in %(location)s was counted later, in change %(id)s."
                    " If the figure is wrong, count it again."
                )
                sku = work.items[count.item_id].sku
                text = fill(message, sku=sku, location=count.location, id=count.change_id)
                problems.append(Problem(text, "change_id"))
    problems.raise_any()


def _moment(movement: Movement) -> Moment:
    return Moment(movement.occurred_on, movement.counted_at or movement.at)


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


def _restatements(movements: list[Movement]) -> dict[int | None, Decimal]:
    """By how much other changes have restated each of these counts."""
    restated: dict[int | None, Decimal] = defaultdict(Decimal)
    for ids in chunks(each.pk for each in movements if each.action == Action.COUNT):
        rows = Movement.objects.filter(origin__in=ids, action=Action.COUNT)
        for pk, quantity in rows.values_list("origin_id", "quantity"):
            restated[pk] += quantity
    return restated


def _restate(
    work: StockUnitOfWork, movement: Movement, count_id: int | None, by: Decimal
) -> Movement:
    balance = work.stock[movement.item_id].balance(movement.location, movement.lot)
    restatement = work.move(Action.COUNT, balance, by)
    restatement.origin_id = count_id
    return restatement


def _restore_cost(work: StockUnitOfWork, reprice: Movement) -> None:
    check_may_set_cost(work.scope)
    receipt = reprice.origin
    assert receipt is not None
    others = Movement.objects.filter(origin=receipt, action__in=[Action.REPRICE, Action.UNDO])
    standing = Q(action=Action.UNDO) | Q(change__undoes=None, change__undone_by=None)
    if later := others.filter(standing, change__gt=reprice.change_id).first():
        message = _("That receipt was repriced or undone later, in change %(id)s.")
        raise refusal("change_id", message, id=later.change_id)
    cost = (others.filter(pk__lt=reprice.pk).order_by("-id").first() or receipt).unit_cost
    if cost is None:
        cost = cost_on(receipt.item_id, receipt.occurred_on)
    move_cost(work, receipt).unit_cost = cost


def _reverse(
    work: StockUnitOfWork, movement: Movement, day: date, restated: Decimal, hold: Hold | None
) -> None:
    """The restatements of a count go with it."""
    item = work.items[movement.item_id]
    balance = work.stock[item.pk].balance(movement.location, movement.lot)
    counted_at = movement.counted_at if day == movement.occurred_on else None
    covered = work.timeline and work.timeline.next_count(
        place_of(movement), moment_of(day, counted_at)
    )
    if balance.quantity < movement.quantity + restated and not covered:
        message = _(
            "%(quantity)s of %(sku)s would have to leave %(location)s, which now has %(there)s."
            " Undo the later changes first, or record a count."
        )
        raise refusal(
            "change_id",
            message,
            quantity=movement.quantity + restated,
            sku=item.sku,
            location=movement.location,
            there=balance.quantity,
        )
    booked = [_restate(work, movement, movement.pk, -restated)] if restated < 0 else []
    opposite = work.move(Action.UNDO, balance, -movement.quantity)
    booked += [_restate(work, movement, movement.pk, -restated)] if restated > 0 else []
    for each in [opposite, *booked]:
        each.occurred_on, each.counted_at = day, counted_at
    opposite.origin = movement
    opposite.party, opposite.item_unit = movement.party, movement.item_unit or item.unit
    if hold is None:
        return
    hold = work.hold(hold)
    if hold.status == Hold.Status.RELEASED:
        work.warn(_("Hold %(id)s has since been released, and stays so."), id=hold.pk)
        return
    opposite.hold, opposite.hold_quantity = hold, -movement.hold_quantity
    work.fulfil(hold, -movement.hold_quantity)
