"""What a change is worth, for previews and for approval rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal, localcontext

from django.db.models import Max, Q

from inventory.chunks import chunks
from inventory.ledger.books import method
from inventory.ledger.books.valuation import EXACT, set_values, value_of
from inventory.models import Action, Change, Edit, Item, Movement, Via

_COST_MEMORY = timedelta(hours=24)
_LOSSES = (Action.DISCARD, Action.COUNT)
_GAINS = (Action.RECEIVE, Action.RETURN_IN, Action.COUNT)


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


def measure(
    movements: Sequence[Movement], edits: Sequence[Edit], items: Mapping[int, Item]
) -> Worth:
    """The movements must have their `value`."""
    return _of_movements(movements, items, {}) + _of_edits(edits, items)


def worth_of(change: Change) -> Worth:
    """The worth of a stored change, for an approval rule. Call it in the change's transaction.

    An assistant must not get past a rule by changing a cost first. So each item counts at least at
    the highest cost that an assistant replaced in the last 24 hours, and giving stocked goods
    their first cost is an unknown worth.
    """
    movements = list(change.movements.select_related("origin"))
    set_values(movements)
    edits = list(change.edits.all())
    repriced = [edit for edit in edits if _is_repricing(edit)]
    moved = {movement.item_id for movement in movements}
    items = Item.objects.in_bulk(moved | {edit.item_id for edit in repriced})
    least_costs, paid = _replaced_costs(change, moved), _paid_before_assistants(change, movements)
    for pk, cost in paid.items():
        least_costs[pk] = max(least_costs.get(pk, Decimal(0)), cost or Decimal(0))
    worth = _of_movements(movements, items, least_costs) + _of_edits(edits, items)
    first_cost = any(edit.old is None and items[edit.item_id or 0].on_hand for edit in repriced)
    if first_cost or any(cost is None and items[pk].unit_cost is None for pk, cost in paid.items()):
        return Worth(worth.lines, None, None)
    return worth


def _replaced_costs(change: Change, item_ids: Collection[int]) -> dict[int, Decimal]:
    costs: dict[int, Decimal] = {}
    recent = Edit.objects.filter(
        subject=Edit.Subject.ITEM,
        field="unit_cost",
        change__via=Via.MCP,
        change__at__gte=change.at - _COST_MEMORY,
    )
    for ids in chunks(item_ids):
        for pk, old in recent.filter(item__in=ids).values_list("item_id", "old"):
            if old is not None:
                costs[pk] = max(costs.get(pk, Decimal(0)), Decimal(old))
    return costs


def _paid_before_assistants(
    change: Change, movements: Sequence[Movement]
) -> dict[int, Decimal | None]:
    """The highest earlier price of each item that an assistant has priced in the last 24 hours.

    That includes this change, and producing, which thins an average cost. None means that there is
    no earlier price, so that only the assistant's says what the stock is worth.
    """
    if method() == "standard":
        return {}
    recent = Q(change__via=Via.MCP, change__at__gte=change.at - _COST_MEMORY)
    others, has_price = Movement.objects.exclude(change=change), Q(unit_cost__isnull=False)
    priced_lately = others.filter(recent, has_price | Q(action=Action.PRODUCE))
    own = {m.item_id for m in movements if m.unit_cost is not None or m.action == Action.PRODUCE}
    # A first receipt is worth its own price, unless the same change takes stock out at that price.
    paid: dict[int, Decimal | None] = {
        m.item_id: None for m in movements if m.item_id in own and m.quantity < 0
    }
    for ids in chunks({movement.item_id for movement in movements}):
        touched = set(priced_lately.filter(item__in=ids).values_list("item_id", flat=True))
        earlier = others.filter(has_price, item__in=touched | own.intersection(ids)).exclude(recent)
        highest = earlier.order_by().values_list("item").annotate(Max("unit_cost"))
        paid |= dict.fromkeys(touched) | dict(highest)
    return paid


def _of_movements(
    movements: Sequence[Movement], items: Mapping[int, Item], least_costs: Mapping[int, Decimal]
) -> Worth:
    def kind(movement: Movement) -> str:
        undone = movement.origin if movement.action == Action.UNDO else None
        return (undone or movement).action

    def amount(movement: Movement) -> Decimal | None:
        if movement.value is None:
            return None
        least = least_costs.get(movement.item_id, Decimal(0))
        # Count at least the item's unit cost, so that a low price cannot understate the worth.
        least = max(least, items[movement.item_id].unit_cost or least)
        return max(movement.value.copy_abs(), EXACT.multiply(abs(movement.quantity), least))

    def total(some: Iterable[Movement]) -> Decimal | None:
        return _sum(list(map(amount, some)))

    def is_loss(movement: Movement) -> bool:
        kinds = _GAINS if movement.action == Action.UNDO else _LOSSES
        return movement.quantity < 0 and kind(movement) in kinds

    # A transfer counts by its outgoing half. A restated count can be a loss, but moves nothing.
    lines = [m for m in movements if kind(m) != Action.TRANSFER or m.quantity < 0]
    lines = [m for m in lines if not m.is_restatement]
    # Undoing a count also takes back its restatements, and those do move stock.
    undone = {m.origin_id for m in movements if m.action == Action.UNDO}
    taken_back = total(m for m in movements if m.is_restatement and m.origin_id in undone)
    # Worth passes from what is consumed to what is produced. A product that costs more adds to it.
    consumed = total(m for m in lines if kind(m) == Action.CONSUME)
    produced = total(m for m in lines if kind(m) == Action.PRODUCE)
    repacked = None if consumed is None else max(consumed, produced or consumed)
    others = total(m for m in lines if kind(m) not in (Action.CONSUME, Action.PRODUCE))
    value = _sum([others, repacked, taken_back])
    return Worth(len(lines), value, total(filter(is_loss, movements)))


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
