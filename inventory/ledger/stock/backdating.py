"""Fitting a change into the past: no day may end below zero, and a later count stands."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import LedgerError, Problems, refusal
from inventory.ledger.storage.timeline import Moment, Past, Place, moment_of
from inventory.ledger.storage.unit_of_work import StockUnitOfWork, place_of
from inventory.models import Action, Balance, Movement


@contextmanager
def as_it_was(work: StockUnitOfWork, day: date) -> Iterator[None]:
    """Let lines choose among the stock that was there on the day, and that no later day needs."""
    assert work.timeline is not None
    for stock in work.stock.values():
        usable_now = {area: stock.usable_in(area) for area in stock.reserved_areas()}
        stock.set_today(day)
        for balance in stock.balances:
            lowest = work.timeline.lowest(place_of(balance), balance.quantity, Moment(day))
            if lowest and (hidden := balance.quantity - max(lowest[0], Decimal(0))):
                work.hidden[place_of(balance)] = hidden
                stock.update(balance, quantity=balance.quantity - hidden)
        stock.hidden = {area: now - stock.usable_in(area) for area, now in usable_now.items()}
    yield
    for stock in work.stock.values():
        for balance in stock.balances:
            if hidden := work.hidden.pop(place_of(balance), Decimal(0)):
                stock.update(balance, quantity=balance.quantity + hidden)
        stock.hidden = {}
        stock.set_today(work.today)


def fit_into_history(work: StockUnitOfWork, field: str = "occurred_on") -> None:
    """Restate the later counts that cover the new movements, and check each day's end."""
    if work.timeline is None:
        return
    by_place: dict[Place, list[Movement]] = defaultdict(list)
    own, work.movements = work.movements, []
    for movement in own:
        place = place_of(movement)
        moment = moment_of(movement.occurred_on, movement.counted_at)
        booked = [movement]
        count = work.timeline.next_count(place, moment)
        if count and movement.quantity:
            # What adds comes first, so that the balance is never below zero between the two.
            booked.insert(movement.quantity > 0, _restate(work, movement, count))
        by_place[place] += booked
        work.movements += booked
    problems = Problems()
    for place, movements in by_place.items():
        with problems.collect():
            _check_day_ends(work, place, movements, field)
    problems.raise_any()


def below_zero(field: str, sku: str, location: object, day: date, end: Decimal) -> LedgerError:
    message = _(
        "%(sku)s in %(location)s would end %(day)s at %(quantity)s."
        " Check the date and the quantity, or first book the receipt that is missing."
    )
    return refusal(field, message, sku=sku, location=location, day=day, quantity=end)


def _balance_of(work: StockUnitOfWork, movement: Movement) -> Balance:
    return work.stock[movement.item_id].balance(movement.location, movement.lot)


def _restate(work: StockUnitOfWork, movement: Movement, count: Past) -> Movement:
    work.move(Action.COUNT, _balance_of(work, movement), -movement.quantity)
    restatement = work.movements.pop()
    restatement.occurred_on, restatement.origin_id = count.moment.day, count.id
    message = _(
        "%(sku)s in %(location)s was counted on %(day)s, in change %(id)s. That count stands:"
        " on hand does not move, and the count's difference is restated by %(quantity)s."
    )
    named = {"sku": movement.item.sku, "location": movement.location, "id": count.change_id}
    work.warn(message, day=count.moment.day, quantity=restatement.quantity, **named)
    return restatement


def _check_day_ends(
    work: StockUnitOfWork, place: Place, movements: list[Movement], field: str
) -> None:
    """Also sets each movement's `after`, which is the balance once it is booked."""
    assert work.timeline is not None
    balance = _balance_of(work, movements[0])
    field = "counted_at" if movements[0].counted_at else field
    moved: dict[date, Decimal] = defaultdict(Decimal)
    for movement in movements:
        moved[movement.occurred_on] += movement.quantity
    stored, change = balance.quantity - sum(moved.values()), Decimal(0)
    for day, end in work.timeline.day_ends(place, stored, moved).items():
        change += moved.get(day, 0)
        if change < 0 and end + change < 0:
            raise below_zero(field, balance.item.sku, balance.location, day, end + change)
    for movement in movements:
        movement.after = stored = stored + movement.quantity
        if stored < 0:
            raise below_zero(field, balance.item.sku, balance.location, work.today, stored)
