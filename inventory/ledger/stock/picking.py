"""Choosing the balances that stock leaves from.

Issues take the earliest expiry first. Expired lots and unsellable locations are taken only when
the line names them, and reserved stock only by its own hold.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.ledger.errors import LedgerError, listing, refusal
from inventory.ledger.stock.lines import Step
from inventory.ledger.stock.placing import which_location, which_lot
from inventory.ledger.stock.wording import describe_balance, describe_holds, describe_places, total
from inventory.ledger.storage.item_stock import EVERYWHERE, Area, areas_of
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Action, Balance, Hold, Location

Picks = list[tuple[Balance, Decimal]]

# These choose among lots by expiry date. The other actions ask which lot is meant.
_BY_EXPIRY = (Action.ISSUE, Action.CONSUME)
# These may take any stock, usable or not.
_DISPOSALS = (Action.DISCARD, Action.RETURN_OUT)


class Picker:
    """Picks for one step. It reads the unit of work, and changes nothing but its warnings."""

    def __init__(self, work: StockUnitOfWork, step: Step) -> None:
        self.work, self.step, self.stock = work, step, work.stock[step.item.pk]
        names_unusable = (
            step.lot is not None
            or step.expires_on
            or (step.location and not step.location.for_sale)
        )
        # The common case, which reads the item's index of usable stock instead of every balance.
        self.usable_only = step.action in _BY_EXPIRY and not names_unusable

    def pick(self) -> Picks:
        """The whole quantity, or a refusal that says why it cannot be taken."""
        step = self.step
        source = self._source()
        if step.action not in _BY_EXPIRY:
            source = self._lots_meant(list(source))
        picks = self._take(source)
        if (taken := sum((quantity for _balance, quantity in picks), Decimal(0))) < step.quantity:
            enough = total(self._candidates()) >= step.quantity
            raise self._reserved(taken) if enough else self._shortage()
        if step.action == Action.ISSUE:
            first = next(self._candidates())
            if _expiry(first) < _expiry(picks[0][0]):
                message = _("%(sku)s has stock that expires sooner: %(stock)s.")
                self.work.warn(message, sku=step.item.sku, stock=describe_balance(first))
        return picks

    def pick_what_there_is(self) -> Picks:
        return self._take(self._candidates())

    def _candidates(self, area: Area = EVERYWHERE) -> Iterator[Balance]:
        """The balances that the step may take from, in leaving order."""
        step, stock = self.step, self.stock
        if area is EVERYWHERE and step.location:
            area = step.location.pk
        if self.usable_only:
            return filter(self._may_take, stock.usable.get(area, ()))
        balances = stock.balances if step.lot is None else stock.of_lot(step.lot)
        found = [b for b in balances if b.quantity and area in areas_of(b.location)]
        return filter(self._may_take, sorted(found, key=stock.leaving_order))

    def _may_take(self, balance: Balance) -> bool:
        step, location = self.step, balance.location
        if not self.work.scope.covers(location):
            return False
        if step.expires_on and balance.expires_on != step.expires_on:
            return False
        if step.min_days_left and (_expiry(balance) - self.stock.today).days < step.min_days_left:
            return False
        if step.to_location and not self._may_leave_for(step.to_location, location):
            return False
        if step.action in _DISPOSALS:
            return True
        if not location.for_sale and (not step.location or step.location.for_sale):
            return False
        if balance.blocked and step.action != Action.TRANSFER:
            return False
        if not balance.blocked and not balance.counted_expired:
            return True
        setting_aside = step.to_location is not None and not step.to_location.for_sale
        return bool(step.lot or step.expires_on) or setting_aside

    def _may_leave_for(self, destination: Location, location: Location) -> bool:
        """Stock that is inside the destination stays, unless the line names a source in there."""
        named = self.step.location
        return not destination.contains(location) or bool(named and destination.contains(named))

    def _source(self) -> Iterable[Balance]:
        """The candidates in the named location, else in the only location or site with enough."""
        step = self.step
        if step.location or step.whole_order:
            return self._candidates()
        places: dict[Location, Decimal] = defaultdict(Decimal)
        if self.usable_only and not step.min_days_left:
            covers = self.work.scope.covers
            places = {place: held for place, held in self.stock.usable_at.items() if covers(place)}
        else:
            for balance in self._candidates():
                places[balance.location] += balance.quantity
        enough = [place.pk for place, held in places.items() if held >= step.quantity]
        if len(enough) == 1:
            return (b for b in self._candidates(enough[0]) if b.location_id == enough[0])
        if not enough:
            sites: dict[int, Decimal] = defaultdict(Decimal)
            for place, held in places.items():
                sites[place.site_id] += held
            enough = [site for site, held in sites.items() if held >= step.quantity]
        if not enough:
            raise self._shortage()
        if len(enough) > 1:
            raise which_location(step, describe_places(self._candidates()))
        return self._candidates(enough[0])

    def _lots_meant(self, balances: list[Balance]) -> list[Balance]:
        """All of them if that leaves no doubt, else the only one that is large enough."""
        step = self.step
        if total(balances) <= step.quantity or len({balance.lot for balance in balances}) == 1:
            return balances
        if step.action == Action.TRANSFER and len({b.location_id for b in balances}) > 1:
            return balances
        fitting = [balance for balance in balances if balance.quantity >= step.quantity]
        if len(fitting) != 1:
            raise which_lot(step, step.location or balances[0].location, balances)
        return fitting

    def _take(self, balances: Iterable[Balance]) -> Picks:
        """Take in order, as far as the reservations in each area allow."""
        step, stock = self.step, self.stock
        destination = step.to_location
        # Stock that stays usable within an area is still there for that area's reservations.
        stays_in = areas_of(destination) if destination and destination.for_sale else []
        allowed: dict[Area, Decimal] = {}
        picks, left = [], step.quantity
        for balance in balances:
            areas = areas_of(balance.location) if stock.is_usable(balance) else []
            areas = [area for area in areas if area not in stays_in and stock.reserved_in(area)]
            for area in areas:
                if area not in allowed:
                    allowed[area] = stock.allowance(area, step.hold)
            if part := min(left, balance.quantity, *(allowed[area] for area in areas)):
                picks.append((balance, part))
                for area in areas:
                    allowed[area] -= part
                if not (left := left - part):
                    break
        return picks

    def _reserved(self, free: Decimal) -> LedgerError:
        item = self.step.item
        holds = [h for h in self.work.open_holds(item, Hold.Kind.RESERVED) if h != self.step.hold]
        message = _(
            "Only %(free)s of %(sku)s is available; the rest is reserved: %(holds)s."
            " Issue it against its hold, or reduce or release the hold first."
        )
        shown = describe_holds(holds) or _("at another site")
        return refusal("quantity", message, free=free, sku=item.sku, holds=shown)

    def _shortage(self) -> LedgerError:
        step, there = self.step, total(self._candidates())
        stock = sorted(self.work.in_stock(step.item), key=self.stock.leaving_order)
        lot = self.work.visible(self.stock.of_lot(step.lot)) if step.lot else None
        if lot and lot[0].blocked and step.action in _BY_EXPIRY:
            message = _(
                "Lot %(lot)s of %(sku)s is blocked. It can only be discarded or returned to the"
                " supplier, until it is unblocked."
            )
            return refusal("lot", message, lot=lot[0].lot, sku=step.item.sku)
        if step.location:
            parts = [_("%(wanted)s of %(sku)s asked for, but %(location)s has %(there)s to take.")]
        elif there >= step.quantity:
            parts = [_("No one location has %(wanted)s of %(sku)s: give a line for each location.")]
        else:
            parts = [_("%(wanted)s of %(sku)s asked for, but there is %(there)s to take.")]
        if lot == []:
            parts.append(_("%(sku)s has no lot %(lot)s."))
        if stock:
            parts.append(_("On hand: %(stock)s."))
        if any(balance.expired or not balance.location.for_sale for balance in stock):
            parts.append(_("Expired lots and unsellable locations are used only when named."))
        if self.stock.today < self.work.today:
            parts.append(
                _(
                    "This is the stock of %(day)s, less what later days need of it."
                    " Check the date, or first book the receipt that is missing."
                )
            )
        if step.min_days_left:
            parts.append(_("Lots with less than %(days)s days left are skipped."))
        return refusal(
            "quantity",
            " ".join(parts),
            wanted=step.quantity,
            sku=step.item.sku,
            location=step.location,
            there=there,
            lot=step.lot,
            days=step.min_days_left,
            day=self.stock.today,
            stock=listing(map(describe_balance, stock)),
        )


def _expiry(balance: Balance) -> date:
    return balance.expires_on or date.max
