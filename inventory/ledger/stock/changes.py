"""Applying the lines of a change, in order, all or none."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cache, partial

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.errors import Problems, refusal
from inventory.ledger.history import Actor
from inventory.ledger.names import ItemNames, find_location
from inventory.ledger.stock import actions
from inventory.ledger.stock.lines import (
    BLOCKING,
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
from inventory.ledger.storage.locks import share_ledger
from inventory.ledger.storage.unit_of_work import Applied, StockUnitOfWork
from inventory.ledger.worth import measure
from inventory.models import Action, Hold, Location, lookup_key, of_reference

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
    at: datetime | None = None,
) -> Applied:
    """Record one change. `at` dates it in the past, for loading history.

    In place of lines, `fulfil` names an order to ship or receive all that remains of, and
    `location` may say where.
    """
    _check_request(lines, fulfil, location)
    share_ledger()
    scope, problems, party = Scope(actor.user), Problems(), party.strip()
    steps: list[tuple[int | None, Step]]
    if fulfil:
        work = StockUnitOfWork(items_of_order(fulfil, scope), scope)
        steps = [(None, step) for step in order_steps(work, fulfil, location, "fulfil")]
        reference = reference or next(step.hold.reference for _n, step in steps if step.hold)
    else:
        steps = list(_consumed_first(_resolve(lines, scope, problems)))
        work = StockUnitOfWork((step.item.pk for _n, step in steps), scope)
    for number, step in steps:
        with problems.collect(number, "fulfil" if fulfil else None):
            hold_id = None if number is None else lines[number].hold_id
            _apply_step(work, step, hold_id, reference, party)
    problems.raise_any()

    applied = [step for _number, step in steps]
    warn_of_steps(work, applied, reference, party)
    repeats = warn_of_repeats(work, applied, reference)
    blocked = dict.fromkeys(step.item for step in applied if step.action == Action.BLOCK)
    short = [each for item in blocked for each in work.shortfalls(item)]
    worth = measure(work.movements, work.edits, work.items)
    party = party or _shared_party(work)
    change = actor.record(at=at, reason=reason, reference=reference, party=party, edits=work.edits)
    work.write(change)
    holds = list(work.changed_holds.values())
    return Applied(
        change,
        work.visible(work.movements),
        work.warnings,
        work.edits,
        worth,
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


def _resolve(lines: Sequence[Line], scope: Scope, problems: Problems) -> dict[int, Step]:
    """The lines that are sound so far, by index."""
    names = ItemNames(line.sku for line in lines)
    locate = cache(partial(find_location, scope=scope))
    steps = {}
    for number, line in enumerate(lines):
        known, pack, quantity = len(problems), None, Decimal(0)
        with problems.collect(number):
            check_shape(line)
        with problems.collect(number):
            item = names.get(line.sku)
            pack = find_pack(item, line.sku, line.unit)
        if line.action not in BLOCKING:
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
                pack=None if line.action in BLOCKING else pack,
                min_days_left=line.min_days_left,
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
    if step.action in _HOLD_KINDS and (key := lookup_key(reference)):
        holds = [step.hold] if step.hold else work.open_holds(step.item, _HOLD_KINDS[step.action])
        ordered = [hold for hold in holds if step.whole_order or hold.reference_key == key]
        step.due = sum((hold.quantity for hold in ordered), Decimal(0))
    own_party = step.hold.party if step.hold else ""
    if step.action == Action.RETURN_IN:
        own_party = _match_return(work, step, reference, party)
    first = len(work.movements)
    _ACTIONS[step.action](work, step)
    for movement in work.movements[first:]:
        movement.party = party or own_party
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


def _match_return(work: StockUnitOfWork, step: Step, reference: str, party: str) -> str:
    """Give a return the lot that its order or customer was sent, if that is a single one.

    Returns the customer that the order went to, if it is a single one.
    """
    issues = work.scope.movements().filter(
        item=step.item, action=Action.ISSUE, change__undone_by=None
    )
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


def _shared_party(work: StockUnitOfWork) -> str:
    """The party of the change's holds, if they all have the same one."""
    names = {lookup_key(m.party): m.party for m in work.movements if m.party}
    return names.popitem()[1] if len(names) == 1 else ""
