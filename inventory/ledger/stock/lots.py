"""Finding a lot, and following it through repacking.

What a change produces is made of what the same change consumes.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.ledger.errors import NotFound, Problem, fill
from inventory.ledger.stock.lines import lot_name
from inventory.ledger.stock.wording import describe_lots
from inventory.models import Action, Balance, Item, Movement, lookup_key

#: An item's id, and a lot as `Movement.lot_key` has it: None for stock without a lot.
LotKey = tuple[int, str | None]


@dataclass(frozen=True)
class Trail:
    lot: str  # As it is spelled in the ledger.
    sources: list[LotKey]
    products: list[LotKey]


def lot_trail(item: Item, lot: str, *, scope: Scope | None = None) -> Trail:
    """The lots that this one was made from, and those made of it, through any number of repacks.

    It follows repacks at every site, since their products can travel. Filter by scope what you
    then read about them.
    """
    balances = item.balances.select_related("location").order_by("pk")
    [first, *_others] = find_lot(item, lot_name(lot) or "", balances, scope or Scope())
    start = (item.pk, lookup_key(first.lot) or None)
    sources = _follow(start, Action.PRODUCE, Action.CONSUME)
    return Trail(first.lot, sources, products_of(item, first.lot))


def products_of(item: Item, lot: str) -> list[LotKey]:
    return _follow((item.pk, lookup_key(lot) or None), Action.CONSUME, Action.PRODUCE)


def find_lot(item: Item, lot: str, balances: Iterable[Balance], scope: Scope) -> list[Balance]:
    """The lot's balances at every site, out of all of the item's `balances`."""
    key, balances = lookup_key(lot), list(balances)
    if found := [balance for balance in balances if lookup_key(balance.lot) == key]:
        return found
    visible = [balance for balance in balances if scope.covers(balance.location)]
    shown = sorted(visible, key=lambda b: (key not in lookup_key(b.lot), not b.quantity))
    message = _("%(sku)s has no lot %(lot)s. It has: %(choices)s.")
    text = fill(message, sku=item.sku, lot=lot or "-", choices=describe_lots(shown) or _("none"))
    raise NotFound(Problem(text, "lot"))


def _follow(start: LotKey, own_side: str, other_side: str) -> list[LotKey]:
    standing = Movement.objects.filter(change__undone_by=None)
    seen: dict[LotKey, None] = {start: None}
    frontier = [start]
    while frontier:
        found: list[LotKey] = []
        for part in chunks(frontier, 200):
            lots = Q(*(Q(item=pk, lot_key=key) for pk, key in part), _connector=Q.OR)
            repacks = standing.filter(lots, action=own_side).values("change")
            others = Movement.objects.filter(change__in=repacks, action=other_side)
            found += others.order_by("pk").values_list("item_id", "lot_key")
        frontier = [lot for lot in dict.fromkeys(found) if lot not in seen]
        seen.update(dict.fromkeys(frontier))
    return list(seen)[1:]
