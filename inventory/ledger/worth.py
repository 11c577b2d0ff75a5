"""What a change is worth, for previews and for approval rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Context, Decimal, localcontext

from inventory.chunks import chunks
from inventory.models import Action, Change, Edit, Item, Movement, Via

EXACT = Context(prec=60)
_COST_MEMORY = timedelta(hours=24)
_LOSSES = (Action.DISCARD, Action.COUNT)
_GAINS = (Action.RECEIVE, Action.RETURN_IN, Action.COUNT)

Costs = Mapping[int, Decimal | None]


@dataclass(frozen=True)
class Worth:
    """`value` and `loss` are None when an item that they depend on has no cost."""

    lines: int = 0
    #: What moved or was revalued, whichever way. A transfer or a repack counts once.
    value: Decimal | None = Decimal(0)
    #: Discards, counts down, and undone receipts.
    loss: Decimal | None = Decimal(0)

    def __add__(self, other: "Worth") -> "Worth":
        value, loss = _sum([self.value, other.value]), _sum([self.loss, other.loss])
        return Worth(self.lines + other.lines, value, loss)


def value_of(quantity: Decimal, unit_cost: Decimal | None) -> Decimal | None:
    if not quantity:
        return Decimal(0)
    return None if unit_cost is None else EXACT.multiply(quantity, unit_cost)


def measure(
    movements: Sequence[Movement],
    edits: Sequence[Edit],
    items: Mapping[int, Item],
    *,
    undoing: bool = False,
) -> Worth:
    """At today's costs. With `undoing`, the movements are those that are being reversed."""
    costs = {pk: item.unit_cost for pk, item in items.items()}
    return _of_movements(movements, costs, undoing) + _of_edits(edits, items)


def worth_of(change: Change) -> Worth:
    """The worth of a stored change, for an approval rule. Call it in the change's transaction.

    An assistant must not get past a rule by changing a cost first. So each item counts at the
    highest cost that an assistant replaced in the last 24 hours, if that is above today's, and
    giving stocked goods their first cost is an unknown worth.
    """
    movements = list(Movement.objects.filter(change=change.undoes_id or change.pk))
    edits = list(change.edits.all())
    repriced = [edit for edit in edits if _is_repricing(edit)]
    items = Item.objects.in_bulk({m.item_id for m in movements} | {e.item_id for e in repriced})
    costs = _highest_costs(
        change, {movement.item_id: items[movement.item_id] for movement in movements}
    )
    worth = _of_movements(movements, costs, bool(change.undoes_id)) + _of_edits(edits, items)
    if any(edit.old is None and items[edit.item_id].on_hand for edit in repriced):
        return Worth(worth.lines, None, None)
    return worth


def _highest_costs(change: Change, items: Mapping[int, Item]) -> Costs:
    costs = {pk: item.unit_cost for pk, item in items.items()}
    recent = Edit.objects.filter(
        subject=Edit.Subject.ITEM,
        field="unit_cost",
        change__via=Via.MCP,
        change__at__gte=change.at - _COST_MEMORY,
    )
    for ids in chunks(items):
        for pk, old in recent.filter(item__in=ids).values_list("item_id", "old"):
            if old is not None and (cost := costs[pk]) is not None:
                costs[pk] = max(cost, Decimal(old))
    return costs


def _of_movements(movements: Sequence[Movement], costs: Costs, undoing: bool) -> Worth:
    # A transfer counts by its outgoing half.
    lines = [m for m in movements if m.action != Action.TRANSFER or m.quantity < 0]
    if undoing:
        lost = [m for m in lines if m.action in _GAINS and m.quantity > 0]
    else:
        lost = [m for m in lines if m.action in _LOSSES and m.quantity < 0]

    def total(some: list[Movement]) -> Decimal | None:
        return _sum([value_of(abs(m.quantity), costs[m.item_id]) for m in some])

    # Worth passes from what is consumed to what is produced. A product that costs more adds to it.
    consumed = total([m for m in lines if m.action == Action.CONSUME])
    produced = total([m for m in lines if m.action == Action.PRODUCE])
    repacked = None if consumed is None else max(consumed, produced or consumed)
    others = total([m for m in lines if m.action not in (Action.CONSUME, Action.PRODUCE)])
    return Worth(len(lines), _sum([others, repacked]), total(lost))


def _of_edits(edits: Sequence[Edit], items: Mapping[int, Item]) -> Worth:
    """Each item, hold or location that was edited is one line. A lot has its movements."""
    edited = {(e.item_id, e.hold_id, e.location_id) for e in edits if e.subject != Edit.Subject.LOT}
    revalued = []
    for edit in filter(_is_repricing, edits):
        difference = None if edit.new is None else abs(Decimal(edit.new) - Decimal(edit.old or 0))
        revalued.append(value_of(items[edit.item_id or 0].on_hand, difference))
    return Worth(len(edited), _sum(revalued))


def _is_repricing(edit: Edit) -> bool:
    return edit.subject == Edit.Subject.ITEM and edit.field == "unit_cost"


def _sum(amounts: list[Decimal | None]) -> Decimal | None:
    known = [amount for amount in amounts if amount is not None]
    with localcontext(EXACT):
        return sum(known, Decimal(0)) if len(known) == len(amounts) else None
