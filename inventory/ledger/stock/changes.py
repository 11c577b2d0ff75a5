"""Applying the lines of a change, in order, all or none."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial

from django.db import transaction
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.books.recording import value_new
from inventory.ledger.costs import check_may_set_cost
from inventory.ledger.errors import Problems, read_quantity, refusal
from inventory.ledger.history import Actor
from inventory.ledger.names import ItemNames, find_location
from inventory.ledger.stock import actions, origins
from inventory.ledger.stock.applied import Applied
from inventory.ledger.stock.backdating import as_it_was, fit_into_history
from inventory.ledger.stock.lines import (
    WITHOUT_QUANTITY,
    Line,
    Step,
    check_shape,
    find_pack,
    in_units,
    lot_name,
    sized_pack,
)
from inventory.ledger.stock.orders import items_of_order, order_steps
from inventory.ledger.stock.warnings import notes_on_holds, warn_of_repeats, warn_of_steps
from inventory.ledger.stock.wording import describe_holds
from inventory.ledger.storage import periods
from inventory.ledger.storage.locks import share_ledger
from inventory.ledger.storage.timeline import Timeline, moment_of
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.ledger.worth import measure
from inventory.models import Action, Hold, Location, day_of, lookup_key

_ACTIONS: dict[str, Callable[[StockUnitOfWork, Step], None]] = {
    Action.RECEIVE: actions.put,
    Action.RETURN_IN: actions.put,
    Action.PRODUCE: actions.produce,
    Action.ISSUE: actions.take,
    Action.DISCARD: actions.take,
    Action.RETURN_OUT: actions.take,
    Action.CONSUME: actions.take,
    Action.TRANSFER: actions.transfer,
    Action.COUNT: actions.count,
    Action.BLOCK: actions.block,
    Action.UNBLOCK: actions.block,
    Action.REPRICE: origins.reprice,
}
_HOLD_KINDS: dict[str, str] = {Action.RECEIVE: Hold.Kind.EXPECTED, Action.ISSUE: Hold.Kind.RESERVED}


@transaction.atomic
def apply(
    lines: Sequence[Line],
    actor: Actor,
    *,
    reason: str = "",
    reference: str = "",
    party: str = "",
    fulfil: str = "",
    location: str | Location | None = None,
    occurred_on: date | None = None,
    counted_at: datetime | None = None,
    at: datetime | None = None,
) -> Applied:
    """Record one change. `counted_at` is for the count lines that have no time of their own.

    In place of lines, `fulfil` names an order to ship or receive all that remains of, and
    `location` may say where.

    `at` replaces the time of booking, for loading history. It dates the change too, but unlike
    `occurred_on`, it takes no account of what was booked for later days.
    """
    _check_request(lines, fulfil, location)
    share_ledger()
    periods.check_date(occurred_on)
    if at and not occurred_on:
        periods.check_open("at", day_of(at))
    if counted_at:
        lines = _with_counted_at(lines, counted_at)
    scope, problems, party = Scope(actor.user), Problems(), party.strip()
    steps: list[tuple[int | None, Step]]
    if fulfil:
        work = StockUnitOfWork(items_of_order(fulfil, scope), scope)
        steps = [(None, step) for step in order_steps(work, fulfil, location, "fulfil")]
        reference = reference or next(step.hold.reference for _n, step in steps if step.hold)
    else:
        steps = list(_consumed_first(_resolve(lines, occurred_on, scope, problems)))
        work = StockUnitOfWork((step.item.pk for _n, step in steps), scope)
    applied = [step for _number, step in steps]
    work.day = occurred_on or (day_of(at) if at else work.today)
    back_dated = occurred_on is not None and occurred_on < work.today
    days = [moment_of(None, step.counted_at).day for step in applied if step.counted_at]
    if back_dated or days:
        work.timeline = Timeline(work.items, min([work.day, *days]))
    with as_it_was(work, work.day) if back_dated else nullcontext():
        for number, step in steps:
            with problems.collect(number, "fulfil" if fulfil else None):
                hold_id = None if number is None else lines[number].hold_id
                _apply_step(work, step, hold_id, reference, party)
    problems.raise_any()
    day = occurred_on or max(movement.occurred_on for movement in work.movements)
    fit_into_history(work)

    warn_of_steps(work, applied, reference, party)
    repeats = warn_of_repeats(work, applied, reference)
    blocked = dict.fromkeys(step.item for step in applied if step.action == Action.BLOCK)
    short = [each for item in blocked for each in work.shortfalls(item)]
    party = party or _shared_party(work)
    change = actor.record(
        at=at, occurred_on=day, reason=reason, reference=reference, party=party, edits=work.edits
    )
    work.write(change)
    value_new(work)
    holds = list(work.changed_holds.values())
    return Applied(
        change,
        work.visible(work.movements),
        work.warnings,
        work.edits,
        measure(work.movements, work.edits, work.items),
        holds=holds,
        short=short,
        notes=notes_on_holds(holds),
        repeats=repeats,
    )


def _check_request(lines: Sequence[Line], fulfil: str, location: str | Location | None) -> None:
    if lines and fulfil:
        raise refusal("fulfil", _("Give lines, or an order to fulfil, not both."))
    if not lines and not fulfil:
        raise refusal("lines", _("Give at least one line."))
    if lines and location:
        raise refusal("location", _("Give the location on each line."))
    given = {line.action for line in lines}
    if (Action.CONSUME in given) != (Action.PRODUCE in given):
        message = _("Repacking needs both a consume line and a produce line, in one change.")
        raise refusal("lines", message)


def _with_counted_at(lines: Sequence[Line], counted_at: datetime) -> list[Line]:
    if not any(line.action == Action.COUNT for line in lines):
        raise refusal("counted_at", _("Only a count has a time. Date the change instead."))
    return [
        replace(line, counted_at=line.counted_at or counted_at)
        if line.action == Action.COUNT
        else line
        for line in lines
    ]


def _resolve(
    lines: Sequence[Line], occurred_on: date | None, scope: Scope, problems: Problems
) -> dict[int, Step]:
    """The lines that are sound so far, by index."""
    names = ItemNames(line.sku for line in lines)
    locate = cache(partial(find_location, scope=scope))
    check_time = cache(partial(periods.check_date, occurred_on))
    steps = {}
    for number, line in enumerate(lines):
        known, pack, quantity = len(problems), None, Decimal(0)
        with problems.collect(number):
            check_shape(line)
        with problems.collect(number):
            item = names.get(line.sku)
            pack = find_pack(item, line.sku, line.unit)
        unit_cost = None
        if line.unit_cost is not None:
            with problems.collect(number):
                check_may_set_cost(scope)
                unit_cost = read_quantity("unit_cost", line.unit_cost, allow_zero=True)
        if line.counted_at:
            with problems.collect(number):
                check_time(line.counted_at)
        if line.action not in WITHOUT_QUANTITY:
            with problems.collect(number):
                pack = sized_pack(pack, line.pack_size)
                quantity = in_units(line.quantity, pack, allow_zero=line.action == Action.COUNT)
        places: dict[str, Location | None] = {}
        for field in ("location", "to_location"):
            with problems.collect(number):
                places[field] = locate(name, field) if (name := getattr(line, field)) else None
        if len(problems) == known:
            steps[number] = Step(
                line.action,
                item,
                quantity,
                places["location"],
                places["to_location"],
                lot_name(line.lot),
                line.expires_on,
                pack=None if line.action in WITHOUT_QUANTITY else pack,
                min_days_left=line.min_days_left,
                unit_cost=unit_cost,
                counted_at=line.counted_at,
                change_id=line.change_id,
            )
    return steps


def _consumed_first(steps: dict[int, Step]) -> list[tuple[int, Step]]:
    """In the order given, but a product waits for the last consume line, whose lot it inherits."""
    last = max((n for n, step in steps.items() if step.action == Action.CONSUME), default=0)

    def position(pair: tuple[int, Step]) -> tuple[int, bool]:
        number, step = pair
        return (max(number, last), True) if step.action == Action.PRODUCE else (number, False)

    return sorted(steps.items(), key=position)


def _apply_step(
    work: StockUnitOfWork, step: Step, hold_id: int | None, reference: str, party: str
) -> None:
    step.item = work.locked(step.item)
    if hold_id is not None:
        step.hold = _find_hold(work, step, hold_id)
        step.location = step.location or step.hold.location
    ordered: list[Hold] = []
    if step.action in _HOLD_KINDS and (key := lookup_key(reference)):
        holds = [step.hold] if step.hold else work.open_holds(step.item, _HOLD_KINDS[step.action])
        ordered = [hold for hold in holds if step.whole_order or hold.reference_key == key]
        step.due = sum((hold.quantity for hold in ordered), Decimal(0))
    if step.action == Action.RECEIVE and step.unit_cost is None:
        costs = {hold.unit_cost for hold in ([step.hold] if step.hold else ordered)}
        step.unit_cost = costs.pop() if len(costs) == 1 else None
    own_party = step.hold.party if step.hold else ""
    if step.action == Action.RETURN_IN:
        own_party = origins.match_return(work, step, reference, party)
    first = len(work.movements)
    _ACTIONS[step.action](work, step)
    for movement in work.movements[first:]:
        movement.party = movement.party or party or own_party
        if step.action in (Action.RETURN_IN, Action.RETURN_OUT):
            origins.link_return(work, step, movement, reference)
        if step.pack:
            movement.pack, movement.pack_size = step.pack.name or None, step.pack.size


def _find_hold(work: StockUnitOfWork, step: Step, hold_id: int) -> Hold:
    holds = work.open_holds(step.item, _HOLD_KINDS[step.action])
    for hold in holds:
        if hold.pk == hold_id:
            return hold
    if step.action == Action.RECEIVE:
        message = _("Hold %(id)s is not an open expected delivery of %(sku)s.")
    else:
        message = _("Hold %(id)s is not an open reservation of %(sku)s.")
    message += " " + (_("Open: %(holds)s.") if holds else _("It has none: leave the hold out."))
    raise refusal("hold_id", message, id=hold_id, sku=step.item.sku, holds=describe_holds(holds))


def _shared_party(work: StockUnitOfWork) -> str:
    """The party of the change's holds, if they all have the same one."""
    names = {lookup_key(m.party): m.party for m in work.movements if m.party}
    return names.popitem()[1] if len(names) == 1 else ""
