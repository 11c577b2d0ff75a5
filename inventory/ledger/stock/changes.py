"""Applying the lines of a change, in order, all or none."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache

from django.db import transaction
from django.utils.translation import gettext as _

from inventory.ledger.errors import Problems, listing, read_quantity, refusal
from inventory.ledger.holds import alike, describe_hold
from inventory.ledger.names import ItemNames, find_location
from inventory.ledger.stock import actions
from inventory.ledger.stock.lines import Line, Step, check_shape, check_unit, lot_name, units
from inventory.ledger.storage.locks import share_ledger
from inventory.ledger.storage.unit_of_work import Actor, Applied, StockUnitOfWork
from inventory.models import Action, Hold, Item, Location, Movement, lookup_key

_ACTIONS: dict[str, Callable[[StockUnitOfWork, Step], None]] = {
    Action.RECEIVE: actions.receive,
    Action.ISSUE: actions.take,
    Action.DISCARD: actions.take,
    Action.TRANSFER: actions.take,
    Action.COUNT: actions.count,
}


@transaction.atomic
def apply(
    lines: Sequence[Line],
    actor: Actor,
    *,
    reason: str = "",
    reference: str = "",
    at: datetime | None = None,
) -> Applied:
    """Record one change. `at` dates it in the past, for loading history."""
    if not lines:
        raise refusal("lines", _("Give at least one line."))
    share_ledger()
    problems = Problems()
    steps = _resolve(lines, problems)
    work = StockUnitOfWork(step.item.pk for step in steps.values())
    for number, step in steps.items():
        with problems.collect(number):
            step.item = work.locked(step.item)
            step.hold = _find_hold(work, step, lines[number].hold_id)
            _ACTIONS[step.action](work, step)
            _warn_of_pack_size(work, step.item, lines[number])
    problems.raise_any()
    _warn_of_holds(work, list(steps.values()), reference)
    _warn_of_reference(work, reference)
    return work.write(actor.record(at=at, reason=reason, reference=reference))


def _resolve(lines: Sequence[Line], problems: Problems) -> dict[int, Step]:
    """The lines that are sound so far, by index."""
    names = ItemNames(line.sku for line in lines)
    locate = cache(find_location)
    steps = {}
    for number, line in enumerate(lines):
        known = len(problems)
        with problems.collect(number):
            check_shape(line)
        with problems.collect(number):
            item = names.get(line.sku)
            check_unit(line, item)
        with problems.collect(number):
            quantity = units(line)
        places: dict[str, Location | None] = {}
        for field in ("location", "to_location"):
            with problems.collect(number):
                places[field] = locate(name, field) if (name := getattr(line, field)) else None
        if len(problems) == known:
            source, target = places.values()
            lot = lot_name(line.lot)
            steps[number] = Step(line.action, item, quantity, source, target, lot, line.expires_on)
    return steps


def _find_hold(work: StockUnitOfWork, step: Step, hold_id: int | None) -> Hold | None:
    if hold_id is None:
        return None
    receiving = step.action == Action.RECEIVE
    holds = actions.open_holds(
        work, step.item, Hold.Kind.EXPECTED if receiving else Hold.Kind.RESERVED
    )
    for hold in holds:
        if hold.pk == hold_id:
            return hold
    if receiving:
        message = _("Hold %(id)s is not an open expected delivery of %(sku)s.")
    else:
        message = _("Hold %(id)s is not an open reservation of %(sku)s.")
    message += " " + (_("Open: %(holds)s.") if holds else _("It has none: leave the hold out."))
    choices = listing(map(describe_hold, holds))
    raise refusal("hold_id", message, id=hold_id, sku=step.item.sku, holds=choices)


def _warn_of_pack_size(work: StockUnitOfWork, item: Item, line: Line) -> None:
    if line.pack_size is None or item.pack_size is None:
        return
    if (given := read_quantity("pack_size", line.pack_size)) != item.pack_size:
        message = _("The pack size of %(sku)s is %(usual)s, not %(given)s.")
        work.warn(message, sku=item.sku, usual=item.pack_size, given=given)


def _warn_of_holds(work: StockUnitOfWork, steps: list[Step], reference: str) -> None:
    for step in steps:
        item = step.item
        if step.action == Action.COUNT and item.available < 0:
            message = _("%(sku)s now has %(sellable)s, less than the %(reserved)s reserved.")
            work.warn(message, sku=item.sku, sellable=item.sellable, reserved=item.reserved)
        if step.action == Action.RECEIVE and item.on_order and not step.hold:
            message = _("%(sku)s stays on order, since this receipt names no hold: %(holds)s.")
            holds = actions.open_holds(work, item, Hold.Kind.EXPECTED)
            work.warn(message, sku=item.sku, holds=listing(map(describe_hold, holds)))
        if step.action == Action.ISSUE and not step.hold:
            holds = actions.open_holds(work, item, Hold.Kind.RESERVED)
            if holds := [hold for hold in holds if alike(hold.reference, reference)]:
                message = _("%(sku)s stays reserved, since this issue names no hold: %(holds)s.")
                work.warn(message, sku=item.sku, holds=listing(map(describe_hold, holds)))


def _warn_of_reference(work: StockUnitOfWork, reference: str) -> None:
    key = lookup_key(reference)
    if not key or all(movement.action != Action.RECEIVE for movement in work.movements):
        return
    booked = Movement.objects.filter(
        reference_key=key, action=Action.RECEIVE, change__undone_by=None
    )
    if change_id := booked.order_by("-at", "-id").values_list("change_id", flat=True).first():
        message = _("Delivery %(reference)s was already booked, as change %(id)s.")
        work.warn(message, reference=reference, id=change_id)
