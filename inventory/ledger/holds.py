"""Reserving stock, expecting deliveries, and changing or releasing either."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.ledger.errors import Problems, fill, listing, read_quantity, refusal
from inventory.ledger.names import ItemNames
from inventory.ledger.signals import announce
from inventory.ledger.storage.locks import share_ledger
from inventory.ledger.storage.sql import update_rows
from inventory.ledger.storage.unit_of_work import HOLD_TOTALS, Actor, StockUnitOfWork, check_room
from inventory.models import Hold, Item, format_quantity, lookup_key

HOLD_ACTIONS = ("reserve", "expect", "update", "release")
_NEW_KINDS = {"reserve": Hold.Kind.RESERVED, "expect": Hold.Kind.EXPECTED}


@dataclass(frozen=True)
class HoldLine:
    sku: str | Item | None = None
    quantity: Decimal | int | str | None = None
    hold_id: int | None = None


@dataclass(frozen=True)
class Held:
    holds: list[Hold]
    warnings: list[str]


def describe_hold(hold: Hold) -> str:
    details = "; ".join(filter(None, [format_quantity(hold.quantity), hold.reference]))
    return fill(_("hold %(id)s (%(details)s)"), id=hold.pk, details=details)


def alike(reference: str, other: str) -> bool:
    """People call one order "1042", "#1042" and "Order 1042"."""
    shorter, longer = sorted(map(lookup_key, (reference, other)), key=len)
    return bool(shorter) and shorter in longer


@transaction.atomic
def hold(
    action: str,
    lines: Sequence[HoldLine],
    actor: Actor,
    *,
    reference: str = "",
    due_on: date | None = None,
) -> Held:
    """Create holds, or update or release those named by id, or by reference and perhaps item.

    An update's quantity is the new outstanding one; a release's is how much to let go.
    """
    _check_request(action, lines, reference, due_on)
    share_ledger()
    problems = Problems()
    work, items = _lock(action, lines, reference, problems)
    touched: list[Hold] = []
    for number, item in items.items():
        with problems.collect(number if lines else None):
            line = lines[number] if lines else HoldLine()
            if action in _NEW_KINDS:
                touched.append(_create(work, _NEW_KINDS[action], item, line, actor, reference))
                continue
            for found in _select(work, item, line, reference):
                if found in touched:
                    raise refusal("hold_id", _("Hold %(id)s is named twice."), id=found.pk)
                (_update if action == "update" else _release)(work, found, line, reference)
                touched.append(found)
    problems.raise_any()
    if due_on and action != "release":
        for each in touched:
            each.due_on = due_on
        if due_on < timezone.localdate():
            work.warn(_("The due date, %(date)s, has passed."), date=due_on)
    if len({each.kind for each in touched}) > 1:
        work.warn(_("This affects both reservations and expected deliveries."))
    if action in _NEW_KINDS:
        Hold.objects.bulk_create(touched)
    else:
        update_rows(Hold, touched, ["quantity", "status", "due_on", "reference", "reference_key"])
    update_rows(Item, work.items.values(), Item.TOTALS)
    announce()
    return Held(touched, work.warnings)


def _check_request(
    action: str, lines: Sequence[HoldLine], reference: str, due_on: date | None
) -> None:
    if action not in HOLD_ACTIONS:
        raise refusal("action", _("Use one of: %(choices)s."), choices=listing(HOLD_ACTIONS))
    if action in _NEW_KINDS and not lines:
        raise refusal("lines", _("Give at least one line."))
    if not lines and not lookup_key(reference):
        raise refusal("reference", _("Name the holds by their number or their reference."))
    changes_lines = any(line.quantity is not None or (line.hold_id and reference) for line in lines)
    if action == "update" and not due_on and not changes_lines:
        raise refusal("due_on", _("Give a new due date, or a line with a new quantity."))


def _lock(
    action: str, lines: Sequence[HoldLine], reference: str, problems: Problems
) -> tuple[StockUnitOfWork, dict[int, Item | None]]:
    """Lock the items concerned, and give each sound line's item; None is the whole reference."""
    if not lines:
        holds = Hold.objects.filter(reference_key=lookup_key(reference), status=Hold.Status.OPEN)
        return StockUnitOfWork(holds.values_list("item_id", flat=True)), {0: None}
    names = ItemNames(line.sku for line in lines)
    by_id = Hold.objects.select_related("item").in_bulk([n.hold_id for n in lines if n.hold_id])
    items = {}
    for number, line in enumerate(lines):
        with problems.collect(number):
            if line.hold_id is None:
                items[number] = names.get(line.sku)
            elif action in _NEW_KINDS:
                raise refusal(
                    "hold_id", _("A new hold has no number yet. Update this one instead.")
                )
            elif line.hold_id not in by_id:
                raise refusal("hold_id", _("There is no hold %(id)s."), id=line.hold_id)
            elif line.sku and names.get(line.sku) != by_id[line.hold_id].item:
                message = _("Hold %(id)s is for %(sku)s.")
                raise refusal("sku", message, id=line.hold_id, sku=by_id[line.hold_id].item.sku)
            else:
                items[number] = by_id[line.hold_id].item
    return StockUnitOfWork(item.pk for item in items.values()), dict(items)


def _select(work: StockUnitOfWork, item: Item | None, line: HoldLine, reference: str) -> list[Hold]:
    holds = work.holds[item.pk] if item else [h for held in work.holds.values() for h in held]
    key = lookup_key(reference)
    if line.hold_id is not None:
        if found := [each for each in holds if each.pk == line.hold_id]:
            return found
        raise refusal(
            "hold_id", _("Hold %(id)s is already fulfilled or released."), id=line.hold_id
        )
    found = [each for each in holds if not key or each.reference_key == key]
    if item is None:
        if not found:
            message = _("No open hold has the reference “%(reference)s”. Open: %(choices)s.")
            raise refusal("reference", message, reference=reference, choices=_open_references())
        return sorted(found, key=lambda each: each.pk)
    if len(found) != 1:
        message = _("Say which hold of %(sku)s. Open: %(holds)s.")
        choices = listing(map(describe_hold, holds)) or _("none")
        raise refusal("hold_id", message, sku=item.sku, holds=choices)
    return found


def _open_references() -> str:
    newest = Hold.objects.filter(status=Hold.Status.OPEN).order_by("-id")[:100]
    references = dict.fromkeys(filter(None, newest.values_list("reference", flat=True)))
    return listing(references) or _("none")


def _create(
    work: StockUnitOfWork,
    kind: str,
    item: Item | None,
    line: HoldLine,
    actor: Actor,
    reference: str,
) -> Hold:
    assert item is not None
    new = Hold(item=work.locked(item), kind=kind, quantity=Decimal(0), user=actor.user)
    _label(new, reference)
    _resize(work, new, read_quantity("quantity", line.quantity))
    for other in work.holds[item.pk]:
        if new.reference_key and (other.kind, other.reference_key) == (kind, new.reference_key):
            message = _("%(sku)s already has %(hold)s.")
            work.warn(message, sku=item.sku, hold=describe_hold(other))
    if not item.active:
        work.warn(_("%(sku)s is inactive."), sku=item.sku)
    return new


def _update(work: StockUnitOfWork, found: Hold, line: HoldLine, reference: str) -> None:
    if line.quantity is not None:
        quantity = read_quantity("quantity", line.quantity, allow_zero=True)
        if not quantity:
            raise refusal("quantity", _("To hold nothing, release the hold."))
        _resize(work, found, quantity)
    if line.hold_id and reference:
        _label(found, reference)


def _release(work: StockUnitOfWork, found: Hold, line: HoldLine, reference: str) -> None:
    if reference and found.reference_key != lookup_key(reference):
        message = _("That is not the reference of %(hold)s.")
        raise refusal("hold_id", message, hold=describe_hold(found))
    whole = found.quantity
    part = whole if line.quantity is None else read_quantity("quantity", line.quantity)
    if part > whole:
        raise refusal("quantity", _("That is more than %(hold)s."), hold=describe_hold(found))
    _resize(work, found, whole - part)
    if part == whole:
        found.status, found.quantity = Hold.Status.RELEASED, whole


def _label(target: Hold, reference: str) -> None:
    target.reference, target.reference_key = reference, lookup_key(reference)


def _resize(work: StockUnitOfWork, target: Hold, quantity: Decimal) -> None:
    item, more, total = target.item, quantity - target.quantity, HOLD_TOTALS[target.kind]
    if target.kind == Hold.Kind.RESERVED and more > 0:
        if more > item.available:
            message = _(
                "Only %(free)s of %(sku)s is available to reserve (%(reserved)s already is)."
            )
            free = max(item.available, Decimal(0))
            raise refusal("quantity", message, free=free, sku=item.sku, reserved=item.reserved)
        expired = sum(b.quantity for b in work.in_stock(item) if b.expired and b.location.sellable)
        if more > item.available - expired:
            work.warn(_("Part of what is reserved of %(sku)s has expired."), sku=item.sku)
    check_room(item, getattr(item, total) + more)
    setattr(item, total, getattr(item, total) + more)
    target.quantity = quantity
