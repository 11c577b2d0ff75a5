"""Warnings about a change as a whole, given once all of its steps have been applied."""

from collections import defaultdict
from decimal import Decimal

from django.db import connection
from django.db.models import Sum
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.errors import fill, listing
from inventory.ledger.stock.lines import Step
from inventory.ledger.stock.lots import products_of
from inventory.ledger.stock.orders import alike
from inventory.ledger.stock.wording import describe_hold, describe_holds, describe_lots
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Hold, Item, Location, lookup_key
from inventory.models.quantity import from_scaled

# A receipt is unusual at so many times the item's largest recent one. Fewer than three receipts
# say little about what is usual.
_UNUSUAL, _UNUSUAL_WITH_FEW = 10, 100
_RECENT_RECEIPTS = """
    SELECT item_id, quantity, location_id, path FROM (
        SELECT item_id, quantity, location_id, action, change_id FROM inventory_movement
        WHERE item_id = %s ORDER BY at DESC, id DESC LIMIT 100
    ) AS recent JOIN inventory_location AS place ON place.id = location_id
    WHERE action = 'receive'
        AND NOT EXISTS (SELECT 1 FROM inventory_change WHERE undoes_id = change_id)"""


def warn_of_steps(work: StockUnitOfWork, steps: list[Step], reference: str, party: str) -> None:
    for step in steps:
        _warn_of_pack_size(work, step)
        _warn_of_holds(work, step, reference, party)
    for item in dict.fromkeys(step.item for step in steps if step.action == Action.COUNT):
        _warn_of_shortage(work, item)
    _warn_of_new_lots(work)
    _warn_of_lot_names(work)
    _warn_of_quantities(work, steps)
    _warn_of_products(work, steps)
    if len({m.location.site_id for m in work.movements if m.location.path}) > 1 and any(
        step.whole_order and step.action == Action.ISSUE for step in steps
    ):
        work.warn(_("This order is picked at several sites. Give a location to use only one."))


def warn_of_repeats(work: StockUnitOfWork, steps: list[Step], reference: str) -> list[int]:
    """Warn if the reference was booked before, and return the ids of those changes."""
    key = lookup_key(reference)
    # A step that completes its order is expected, whatever was booked before it.
    receipts = [s for s in steps if s.action == Action.RECEIVE and s.quantity != s.due]
    issues = [s for s in steps if s.action == Action.ISSUE and s.quantity != s.due]
    if not key or not (receipts or issues):
        return []
    booked = work.scope.movements().filter(
        reference_key=key, action__in=[Action.RECEIVE, Action.ISSUE], change__undone_by=None
    )
    sums = booked.values_list("change_id", "action", "item_id").annotate(total=Sum("quantity"))
    earlier = {(a, item, abs(total)): pk for pk, a, item, total in sums.order_by("change_id")}
    totals: dict[tuple[str, int], Decimal] = defaultdict(Decimal)
    for step in [*receipts, *issues]:
        totals[step.action, step.item.pk] += step.quantity

    def same_as(step: Step) -> int | None:
        return earlier.get((step.action, step.item.pk, totals[step.action, step.item.pk]))

    # One order arrives in several deliveries, so under its number only the same figure is suspect.
    deliveries = set(filter(None, map(same_as, receipts)))
    if any(step.quantity > step.due for step in receipts):
        deliveries |= {pk for (action, *_rest), pk in earlier.items() if action == Action.RECEIVE}
    if deliveries:
        message = _("Delivery %(reference)s was already booked, as change %(id)s.")
        work.warn(message, reference=reference, id=max(deliveries))
    repeats = deliveries
    for step in issues:
        if change_id := same_as(step):
            message = _(
                "The same issue of %(sku)s was already booked for %(reference)s, as change %(id)s."
            )
            work.warn(message, sku=step.item.sku, reference=reference, id=change_id)
            repeats.add(change_id)
    return sorted(repeats)


def notes_on_holds(holds: list[Hold]) -> list[str]:
    message = _("%(quantity)s of %(sku)s remains on %(order)s.")
    return [
        fill(
            message,
            quantity=hold.quantity,
            sku=hold.item.sku,
            order=hold.reference or describe_hold(hold),
        )
        for hold in holds
        if hold.status == Hold.Status.OPEN
    ]


def _warn_of_pack_size(work: StockUnitOfWork, step: Step) -> None:
    item = step.item
    if step.pack and not step.pack.name:
        sizes = list(filter(None, [item.pack_size, *(pack.size for pack in item.pack_list)]))
        if sizes and step.pack.size not in sizes:
            message = _("The pack size of %(sku)s is %(usual)s, not %(given)s.")
            work.warn(
                message, sku=item.sku, usual=listing(dict.fromkeys(sizes)), given=step.pack.size
            )


def _warn_of_holds(work: StockUnitOfWork, step: Step, reference: str, party: str) -> None:
    item, hold = step.item, step.hold
    if hold is None:
        if step.action == Action.RECEIVE and (holds := work.open_holds(item, Hold.Kind.EXPECTED)):
            message = _("%(sku)s stays on order, since this receipt names no hold: %(holds)s.")
            work.warn(message, sku=item.sku, holds=describe_holds(holds))
        if step.action == Action.ISSUE and reference:
            holds = work.open_holds(item, Hold.Kind.RESERVED)
            if holds := [each for each in holds if alike(each.reference, reference)]:
                message = _("%(sku)s stays reserved, since this issue names no hold: %(holds)s.")
                work.warn(message, sku=item.sku, holds=describe_holds(holds))
        return
    mismatch = _("Hold %(id)s is for %(expected)s, not %(given)s.")
    # A receipt's reference is the supplier's delivery note, and so rightly differs from the order.
    names_order = step.action == Action.ISSUE and not step.whole_order
    if names_order and reference and hold.reference and not alike(hold.reference, reference):
        work.warn(mismatch, id=hold.pk, expected=hold.reference, given=reference)
    if party and hold.party and lookup_key(party) != hold.party_key:
        work.warn(mismatch, id=hold.pk, expected=hold.party, given=party)


def _warn_of_shortage(work: StockUnitOfWork, item: Item) -> None:
    if item.available < 0 and not work.scope.limited:
        message = _("%(sku)s now has %(sellable)s, less than the %(reserved)s reserved.")
        work.warn(message, sku=item.sku, sellable=item.sellable, reserved=item.reserved)
    elif short := work.shortfalls(item):
        message = _("%(sku)s is now short for: %(holds)s.")
        work.warn(message, sku=item.sku, holds=describe_holds(each.hold for each in short))


def _warn_of_new_lots(work: StockUnitOfWork) -> None:
    """A count under a mistyped lot adds to the stock, where it was meant to replace it."""
    started: dict[tuple[Item, Location], str] = {}
    for movement in work.movements:
        is_count = movement.action == Action.COUNT and not movement.is_restatement
        if is_count and movement.after and not movement.before:
            started.setdefault((movement.item, movement.location), movement.lot)
    for (item, location), lot in started.items():
        there = [b for b in work.stock[item.pk].in_stock() if b.location_id == location.pk]
        if others := [balance for balance in there if not work.was_counted(balance)]:
            message = _(
                "%(location)s had none of lot %(lot)s of %(sku)s, and still holds: %(lots)s."
                " If that is the stock that you counted, count it under its own lot."
            )
            lots = describe_lots(others)
            work.warn(message, location=location, lot=lot or "-", sku=item.sku, lots=lots)


def _warn_of_lot_names(work: StockUnitOfWork) -> None:
    """Hosts send these words for no lot. One may be a real lot's name, so it is not left out."""
    for lot in dict.fromkeys(m.lot for m in work.movements if m.after and not m.before):
        if lot.lower() in ("null", "none", "undefined"):
            message = _("This books a lot named “%(lot)s”. If there is no lot, leave it out.")
            work.warn(message, lot=lot)


def _warn_of_quantities(work: StockUnitOfWork, steps: list[Step]) -> None:
    receipts = [
        step
        for step in steps
        if step.action == Action.RECEIVE and not step.hold and step.quantity >= _UNUSUAL
    ]
    recent: dict[int, list[int]] = defaultdict(list)
    with connection.cursor() as cursor:
        for ids in chunks({step.item.pk for step in receipts}, 200):
            cursor.execute(" UNION ALL ".join([_RECENT_RECEIPTS] * len(ids)), ids)
            for item_id, quantity, location_id, path in cursor.fetchall():
                if not work.scope.limited or work.scope.covers(Location(location_id, path=path)):
                    recent[item_id].append(quantity)
    for step in receipts:
        item, earlier = step.item, recent[step.item.pk]
        usual = max(from_scaled(max(earlier, default=0)), item.reorder_quantity or 0)
        if usual and step.quantity >= usual * (_UNUSUAL if len(earlier) > 2 else _UNUSUAL_WITH_FEW):
            message = _("%(quantity)s of %(sku)s is far more than the usual receipt, %(usual)s.")
            work.warn(message, quantity=step.quantity, sku=item.sku, usual=usual)


def _warn_of_products(work: StockUnitOfWork, steps: list[Step]) -> None:
    blocks = [step for step in steps if step.action == Action.BLOCK]
    blocked = {(step.item.pk, lookup_key(step.lot or "") or None) for step in blocks}
    for step in blocks:
        products = set(products_of(step.item, step.lot or "")) - blocked
        stock = work.scope.balances().filter(
            item__in={pk for pk, _key in products}, quantity__gt=0, blocked=False
        )
        lots = dict.fromkeys(
            f"{sku} {lot}".strip()
            for pk, sku, lot in stock.order_by("pk").values_list("item_id", "item__sku", "lot")
            if (pk, lookup_key(lot) or None) in products
        )
        if lots:
            message = _(
                "Lot %(lot)s of %(sku)s was repacked into stock that is not blocked: %(lots)s."
            )
            work.warn(message, lot=step.lot or "-", sku=step.item.sku, lots=listing(lots))
