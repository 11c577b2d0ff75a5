"""Reserving stock, expecting deliveries, and changing or releasing either."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cache, partial
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.costs import check_may_set_cost, cost_warning
from inventory.ledger.errors import (
    Problems,
    check_day,
    check_length,
    listing,
    read_quantity,
    refusal,
)
from inventory.ledger.history import Actor, differences, edits_of
from inventory.ledger.names import ItemNames, find_location
from inventory.ledger.stock.lines import Amount, find_pack, in_units
from inventory.ledger.stock.orders import items_of_order, no_open_order
from inventory.ledger.stock.wording import describe_hold, describe_holds
from inventory.ledger.storage.item_stock import ZERO, Shortfall, areas_of
from inventory.ledger.storage.locks import share_ledger
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.ledger.worth import Worth, measure
from inventory.models import Change, Edit, Hold, Item, Location, lookup_key

HOLD_ACTIONS = ("reserve", "expect", "update", "release")
_NEW_KINDS = {"reserve": Hold.Kind.RESERVED, "expect": Hold.Kind.EXPECTED}
_RECORDED = (
    *("kind", "status", "quantity", "reference", "due_on"),
    *("party", "location", "unit_cost", "backorder"),
)


@dataclass(frozen=True)
class HoldLine:
    sku: str | Item | None = None
    quantity: Amount | None = None
    hold_id: int | None = None
    unit: str = ""
    unit_cost: Amount | None = None  # Of one of the item's units, also on a line in packs.
    location: str | Location | None = None


@dataclass(frozen=True)
class Held:
    holds: list[Hold]
    warnings: list[str]
    change: Change | None = None  # None if nothing differed.
    edits: list[Edit] = field(default_factory=list)
    worth: Worth = field(default_factory=Worth)
    #: Those of `holds` that there is not enough stock for.
    short: list[Shortfall] = field(default_factory=list)


@transaction.atomic
def hold(
    action: str,
    lines: Sequence[HoldLine],
    actor: Actor,
    *,
    reference: str = "",
    due_on: date | None = None,
    party: str = "",
    location: str | Location | None = None,
    backorder: bool = False,
    reason: str = "",
) -> Held:
    """Create holds, or update or release those named by id, or by reference and perhaps item.

    An update's quantity is the new outstanding one; a release's is how much to let go. With
    `backorder`, a reservation may be for more than is available.
    """
    request = _Request(action, actor, reference, due_on, party.strip(), location, backorder)
    request.check(lines)
    share_ledger()
    problems = Problems()
    items = request.lock(lines, problems)
    for number, item in items.items():
        with problems.collect(number if lines else None):
            request.apply(item, lines[number] if lines else HoldLine())
    problems.raise_any()
    return request.record(reason)


def hold_values(hold: Hold) -> dict[str, Any]:
    """The fields whose changes are recorded."""
    return {name: getattr(hold, name) for name in _RECORDED}


def set_hold(
    work: StockUnitOfWork,
    hold: Hold,
    values: dict[str, Any],
    backorder: bool,
    *,
    restoring: bool = False,
) -> None:
    """Set `values`. A reservation grows or moves only into unreserved stock, unless `backorder`.

    That stock must be in the user's sites, unless an undo is `restoring` what the hold had.
    """
    stock, old = work.stock[hold.item_id], hold_values(hold)
    areas = areas_of(values.get("location", hold.location))
    before = {area: stock.unreserved(area) for area in areas}
    free = max(min(before.values()), ZERO)
    work.update_hold(hold, **values)
    hold.reference_key, hold.party_key = lookup_key(hold.reference), lookup_key(hold.party)
    overdrawn = any(stock.unreserved(area) < min(before[area], ZERO) for area in areas)
    if work.scope.limited and hold.location is None and hold.kind == Hold.Kind.RESERVED:
        # Whether it could grow into another site's stock would tell how much is there.
        own = sum((max(stock.unreserved(site.pk), ZERO) for site in work.scope.sites), ZERO)
        free = min(free, own)
        overdrawn = overdrawn or (not restoring and hold.quantity - old["quantity"] > free)
    if overdrawn and (backorder or hold.backorder):
        hold.backorder = True
    elif overdrawn:
        work.update_hold(hold, **old)
        message = _("Only %(free)s of %(sku)s is available to reserve (%(reserved)s already is).")
        if any(each.blocked or each.counted_expired for each in work.in_stock(hold.item)):
            message += " " + _("Expired and blocked stock cannot be reserved.")
        message += " " + _("To wait for the rest, make it a backorder.")
        reserved = sum((h.quantity for h in work.open_holds(hold.item, hold.kind)), ZERO)
        raise refusal("quantity", message, free=free, sku=hold.item.sku, reserved=reserved)


class _Request:
    """One call of `hold`, applied a line at a time."""

    work: StockUnitOfWork

    def __init__(
        self,
        action: str,
        actor: Actor,
        reference: str,
        due_on: date | None,
        party: str,
        location: str | Location | None,
        backorder: bool,
    ) -> None:
        self.action, self.actor, self.reference, self.due_on = action, actor, reference, due_on
        self.party, self.location, self.backorder = party, location, backorder
        self.key, self.scope = lookup_key(reference), Scope(actor.user)
        self.locate = cache(partial(find_location, scope=self.scope))
        #: Each hold with the values that it had before, which for a new one are none.
        self.touched: dict[int, tuple[Hold, dict[str, Any]]] = {}

    def check(self, lines: Sequence[HoldLine]) -> None:
        if self.action not in HOLD_ACTIONS:
            raise refusal("action", _("Use one of: %(choices)s."), choices=listing(HOLD_ACTIONS))
        if self.action in _NEW_KINDS and not lines:
            raise refusal("lines", _("Give at least one line."))
        if not lines and not self.key:
            raise refusal("reference", _("Name the holds by their number or their reference."))
        edits_a_line = any(
            (line.quantity, line.unit_cost) != (None, None)
            or line.location
            or (line.hold_id and self.reference)
            for line in lines
        )
        if self.action == "update" and not (
            edits_a_line or self.due_on or self.party or self.location
        ):
            raise refusal("due_on", _("Give a new due date, or a line with a new quantity."))
        if self.backorder and self.action == "expect":
            raise refusal("backorder", _("Only a reservation can be a backorder."))
        check_length(Hold, "reference", self.reference)
        check_length(Hold, "party", self.party)
        check_day("due_on", self.due_on)

    def lock(self, lines: Sequence[HoldLine], problems: Problems) -> dict[int, Item | None]:
        """Lock the items concerned, and give each sound line's item. None is the whole order."""
        if self.location:
            self.location = self.locate(self.location)
        if not lines:
            self.work = StockUnitOfWork(items_of_order(self.reference, self.scope), self.scope)
            return {0: None}
        names = ItemNames(line.sku for line in lines)
        ids = [line.hold_id for line in lines if line.hold_id]
        by_id = self.scope.holds().select_related("item").in_bulk(ids)
        items = {}
        for number, line in enumerate(lines):
            with problems.collect(number):
                if line.hold_id is None:
                    items[number] = names.get(line.sku)
                elif self.action in _NEW_KINDS:
                    message = _("A new hold has no number yet. Update this one instead.")
                    raise refusal("hold_id", message)
                elif line.hold_id not in by_id:
                    raise refusal("hold_id", _("There is no hold %(id)s."), id=line.hold_id)
                elif line.sku and names.get(line.sku) != by_id[line.hold_id].item:
                    message = _("Hold %(id)s is for %(sku)s.")
                    raise refusal("sku", message, id=line.hold_id, sku=by_id[line.hold_id].item.sku)
                else:
                    items[number] = by_id[line.hold_id].item
        self.work = StockUnitOfWork((item.pk for item in items.values()), self.scope)
        return dict(items)

    def apply(self, item: Item | None, line: HoldLine) -> None:
        item = item and self.work.locked(item)
        if item and self.action in _NEW_KINDS:
            self._create(item, line)
            return
        for found in self._select(item, line):
            if id(found) in self.touched:
                raise refusal("hold_id", _("Hold %(id)s is named twice."), id=found.pk)
            old = hold_values(found)
            (self._update if self.action == "update" else self._release)(found, line)
            self.touched[id(found)] = found, old

    def record(self, reason: str) -> Held:
        work, creating = self.work, self.action in _NEW_KINDS
        holds = [each for each, _old in self.touched.values()]
        if self.due_on and self.action != "release" and self.due_on < work.today:
            work.warn(_("The due date, %(date)s, has passed."), date=self.due_on)
        if len({each.kind for each in holds}) > 1:
            work.warn(_("This affects both reservations and expected deliveries."))
        if creating:
            Hold.objects.bulk_create(holds)
        edits = [
            edit
            for each, old in self.touched.values()
            for edit in edits_of(each, differences(old, hold_values(each)), created=creating)
        ]
        items = dict.fromkeys(each.item for each in holds)
        short = [s for item in items for s in work.shortfalls(item) if id(s.hold) in self.touched]
        for each in short:
            message = _("%(quantity)s of %(sku)s is not in stock for this reservation.")
            work.warn(message, quantity=each.quantity, sku=each.hold.item.sku)
        change = None
        if edits:
            references, parties = ({getattr(h, n) for h in holds} for n in ("reference", "party"))
            change = self.actor.record(
                kind=Change.Kind.HOLD,
                reference=references.pop() if len(references) == 1 else "",
                party=parties.pop() if len(parties) == 1 else "",
                reason=reason,
                edits=edits,
            )
            work.write(change)
        elif self.scope.limited:
            self.scope.refresh_all(items)
        return Held(holds, work.warnings, change, edits, measure([], edits, work.items), short)

    def _select(self, item: Item | None, line: HoldLine) -> list[Hold]:
        stocks = [self.work.stock[item.pk]] if item else self.work.stock.values()
        holds = self.work.visible(each for stock in stocks for each in stock.holds)
        if line.hold_id is not None:
            if found := [each for each in holds if each.pk == line.hold_id]:
                return found
            message = _("Hold %(id)s is already fulfilled or released.")
            raise refusal("hold_id", message, id=line.hold_id)
        found = [each for each in holds if not self.key or each.reference_key == self.key]
        if self.action == "release" and (place := self._place(line)):
            found = [each for each in found if each.location and place.contains(each.location)]
        if item is None:
            if not found:
                raise no_open_order(self.reference, self.scope, "reference")
            return sorted(found, key=lambda each: each.pk)
        if len(found) != 1:
            message = _("Say which hold of %(sku)s. Open: %(holds)s.")
            raise refusal(
                "hold_id", message, sku=item.sku, holds=describe_holds(holds) or _("none")
            )
        return found

    def _create(self, item: Item, line: HoldLine) -> None:
        work, kind = self.work, _NEW_KINDS[self.action]
        new = Hold(item=item, kind=kind, quantity=ZERO, user=self.actor.user)
        quantity = in_units(line.quantity, find_pack(item, line.sku, line.unit))
        values = {"quantity": quantity, "reference": self.reference, **self._details(new, line)}
        if "location" not in values and self.scope.limited:
            values["location"] = self._only_site()
        for other in work.open_holds(item, kind):
            if self.key and other.reference_key == self.key and other.pk:
                work.warn(
                    _("%(sku)s already has %(hold)s."), sku=item.sku, hold=describe_hold(other)
                )
        if not item.active:
            work.warn(_("%(sku)s is inactive."), sku=item.sku)
        work.stock[item.pk].add_hold(new)
        set_hold(work, new, values, self.backorder)
        self.touched[id(new)] = new, {}

    def _update(self, found: Hold, line: HoldLine) -> None:
        values = self._details(found, line)
        if line.quantity is not None:
            pack = find_pack(found.item, line.sku, line.unit)
            values["quantity"] = in_units(line.quantity, pack, allow_zero=True)
            if not values["quantity"]:
                raise refusal("quantity", _("To hold nothing, release the hold."))
        if line.hold_id and self.reference:
            values["reference"] = self.reference
        set_hold(self.work, found, values, self.backorder)

    def _release(self, found: Hold, line: HoldLine) -> None:
        if self.reference and found.reference_key != self.key:
            message = _("That is not the reference of %(hold)s.")
            raise refusal("hold_id", message, hold=describe_hold(found))
        part = found.quantity
        if line.quantity is not None:
            part = in_units(line.quantity, find_pack(found.item, line.sku, line.unit))
        if part > found.quantity:
            raise refusal("quantity", _("That is more than %(hold)s."), hold=describe_hold(found))
        if part == found.quantity:
            self.work.update_hold(found, status=Hold.Status.RELEASED)
        else:
            self.work.update_hold(found, quantity=found.quantity - part)

    def _details(self, target: Hold, line: HoldLine) -> dict[str, Any]:
        """The due date, party, location and cost, as far as they were given."""
        given = {"due_on": self.due_on, "party": self.party, "location": self._place(line)}
        values: dict[str, Any] = {name: value for name, value in given.items() if value}
        if line.unit_cost is not None:
            if target.kind != Hold.Kind.EXPECTED:
                raise refusal("unit_cost", _("Only an expected delivery has a purchase cost."))
            check_may_set_cost(self.scope)
            cost: Decimal = read_quantity("unit_cost", line.unit_cost, allow_zero=True)
            values["unit_cost"] = cost
            if warning := cost_warning(target.item.sku, target.item.unit_cost, cost):
                self.work.warn("%(text)s", text=warning)
        return values

    def _place(self, line: HoldLine) -> Location | None:
        name = line.location or self.location
        return self.locate(name) if name else None

    def _only_site(self) -> Location:
        if len(self.scope.sites) > 1:
            message = _("Say which of your sites this is for: %(choices)s.")
            raise refusal("location", message, choices=listing(self.scope.sites))
        return self.scope.sites[0]
