"""The stock of some locked items, worked on in memory and then written in a few statements."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.ledger.errors import fill, refusal
from inventory.ledger.signals import stock_written
from inventory.ledger.storage import periods
from inventory.ledger.storage.item_stock import HOLD_TOTALS, ItemStock, Shortfall
from inventory.ledger.storage.locks import lock_items
from inventory.ledger.storage.sql import update_rows
from inventory.ledger.storage.timeline import Place, Timeline, moment_of
from inventory.models import (
    MAX_QUANTITY,
    Action,
    Balance,
    Change,
    Edit,
    Hold,
    Item,
    Location,
    Movement,
    day_of,
    lookup_key,
)
from inventory.models.history import Redating

_BALANCE_FIELDS = ("quantity", "expires_on", "moved_at", "blocked", "counted_expired")
_HOLD_FIELDS = [each.name for each in Hold._meta.fields if not each.primary_key]


def check_room(item: Item, total: Decimal) -> None:
    if total > MAX_QUANTITY:
        message = _("That would take %(sku)s past the largest total, %(most)s.")
        raise refusal("quantity", message, sku=item.sku, most=MAX_QUANTITY)


def place_of(row: Balance | Movement) -> Place:
    return row.item_id, row.location_id, row.lot


class StockUnitOfWork:
    """It holds the stock of every site. What it tells a user must go through `scope`."""

    def __init__(self, item_ids: Iterable[int], scope: Scope, *, lock: bool = True) -> None:
        ids = set(item_ids)
        self.scope = scope
        self.items = lock_items(ids) if lock else Item.objects.in_bulk(ids)
        # After the lock, so that a write which waited past midnight is not dated yesterday.
        self.today = periods.today()
        #: The day of the movements that have none of their own.
        self.day = self.today
        #: What has happened since, if anything in this unit is dated back.
        self.timeline: Timeline | None = None
        #: While the balances are set back to a past day, how much more each has today.
        self.hidden: dict[Place, Decimal] = {}
        self.movements: list[Movement] = []
        self.edits: list[Edit] = []
        self.changed_holds: dict[int, Hold] = {}
        #: New holds too, by `id()`, each with the id of the location that it was stored with.
        self.touched_holds: dict[int, tuple[Hold, list[int | None]]] = {}
        self._warnings: dict[str, None] = {}
        self._moved: dict[int, Balance] = {}
        self._own_quantity: dict[Place, Decimal] = defaultdict(Decimal)
        self._has_bins: dict[int, bool] = {}
        self._counted: set[int] = set()
        self._redatings: dict[tuple[int, str], Redating] = {}
        # Balances and holds are read after the lock, so that no other writer changes them.
        balances, holds = defaultdict(list), defaultdict(list)
        for part in chunks(self.items):
            for row in (
                Balance.objects.filter(item__in=part).select_related("location").order_by("pk")
            ):
                balances[row.item_id].append(row)
        for part in chunks(pk for pk, item in self.items.items() if item.reserved or item.on_order):
            open_holds = Hold.objects.filter(status=Hold.Status.OPEN, item__in=part)
            for hold in open_holds.select_related("location").order_by("pk"):
                holds[hold.item_id].append(hold)
        self.stock = {
            pk: ItemStock(item, balances[pk], holds[pk], self.today)
            for pk, item in self.items.items()
        }
        month = self.today.replace(day=1)
        #: The items that had not moved this month.
        self.idle = {
            pk
            for pk, rows in balances.items()
            if rows and day_of(max(row.moved_at for row in rows)) < month
        }

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    def warn(self, message: str, /, **values: Any) -> None:
        self._warnings[fill(message, **values)] = None

    def locked(self, item: Item) -> Item:
        if item.pk not in self.items:
            raise refusal("sku", _("%(sku)s has just been deleted."), sku=item.sku)
        return self.items[item.pk]

    def visible(self, rows: Iterable[Any]) -> list[Any]:
        """The balances, holds or movements that are in the user's sites."""
        return [row for row in rows if self.scope.covers(row.location)]

    def in_stock(self, item: Item) -> list[Balance]:
        return self.visible(self.stock[item.pk].in_stock())

    def open_holds(self, item: Item, kind: str) -> list[Hold]:
        return self.visible(self.stock[item.pk].open_holds(kind))

    def shortfalls(self, item: Item) -> list[Shortfall]:
        short = self.stock[item.pk].shortfalls()
        return [each for each in short if self.scope.covers(each.hold.location)]

    def hold(self, stored: Hold) -> Hold:
        """This unit's own copy of a hold of a locked item, which may be closed."""
        stock = self.stock[stored.item_id]
        if own := next((hold for hold in stock.holds if hold.pk == stored.pk), None):
            return own
        stock.add_hold(stored)
        return stored

    def has_bins(self, location: Location) -> bool:
        if location.pk not in self._has_bins:
            self._has_bins[location.pk] = location.children.exists()
        return self._has_bins[location.pk]

    def held_when_counted(self, balance: Balance, counted_at: datetime | None) -> Decimal:
        """What the books say that a count should have found."""
        if self.timeline is None:
            return balance.quantity
        place = place_of(balance)
        since = self.timeline.since(place, moment_of(self.day, counted_at))
        if counted_at:
            since += self._own_quantity[place]
        return balance.quantity + self.hidden.get(place, 0) - since

    def was_counted(self, balance: Balance) -> bool:
        return id(balance) in self._counted

    def set_expiry(self, item: Item, lot: str, expires_on: date | None) -> None:
        stock = self.stock[item.pk]
        for balance in stock.of_lot(lot):
            if balance.expires_on == expires_on:
                continue
            if balance.pk:
                first = Redating(item=item, lot=balance.lot, old=balance.expires_on)
                self._redatings.setdefault((item.pk, balance.lot), first).new = expires_on
            stock.update(balance, expires_on=expires_on)
            self._moved[id(balance)] = balance

    def set_blocked(self, item: Item, lot: str, blocked: bool, field: str = "lot") -> None:
        """Any site may stop a lot everywhere, but none may put another's stock back on sale."""
        stock = self.stock[item.pk]
        balances = stock.of_lot(lot)
        if balances[0].blocked and not blocked and self._has_stock_elsewhere(balances):
            message = _(
                "Lot %(lot)s of %(sku)s has stock outside your sites."
                " Ask a manager of all sites to unblock it."
            )
            raise refusal(field, message, lot=balances[0].lot or "-", sku=item.sku)
        if balances[0].blocked != blocked:
            about = {"subject": Edit.Subject.LOT, "item": item, "label": item.sku}
            edit = Edit(**about, lot=balances[0].lot, field="blocked", old=not blocked, new=blocked)
            self.edits.append(edit)
        for balance in balances:
            stock.update(balance, blocked=blocked)

    def _has_stock_elsewhere(self, balances: list[Balance]) -> bool:
        # With what is hidden, since an unblock that is dated back frees today's stock too.
        stocked = (row for row in balances if row.quantity + self.hidden.get(place_of(row), 0))
        return not all(self.scope.covers(row.location) for row in stocked)

    def move(self, action: str, balance: Balance, quantity: Decimal) -> Movement:
        item = balance.item
        check_room(item, item.on_hand + quantity)
        self.stock[item.pk].update(balance, quantity=balance.quantity + quantity)
        movement = Movement(
            action=action,
            item=item,
            item_unit=item.unit,
            location=balance.location,
            lot=balance.lot,
            lot_key=lookup_key(balance.lot) or None,
            quantity=quantity,
            after=balance.quantity,
            occurred_on=self.day,
        )
        movement.expires_on = balance.expires_on
        self._own_quantity[place_of(balance)] += quantity
        self.movements.append(movement)
        if action not in (Action.BLOCK, Action.UNBLOCK, Action.REPRICE):
            self._moved[id(balance)] = balance
        if action == Action.COUNT:
            self._counted.add(id(balance))
        return movement

    def update_hold(self, hold: Hold, **values: Any) -> None:
        self.touched_holds.setdefault(id(hold), (hold, [hold.location_id] if hold.pk else []))
        self.stock[hold.item_id].update_hold(hold, **values)
        check_room(hold.item, getattr(hold.item, HOLD_TOTALS[hold.kind]))
        if hold.pk:
            self.changed_holds[hold.pk] = hold

    def fulfil(self, hold: Hold, quantity: Decimal) -> None:
        """Take `quantity` off a hold, or with a negative one, put it back."""
        left = hold.quantity - quantity
        status = Hold.Status.OPEN if left else Hold.Status.FULFILLED
        self.update_hold(hold, quantity=left, fulfilled=hold.fulfilled + quantity, status=status)

    def write(self, change: Change) -> None:
        """Store everything but `edits`, which are recorded with the change."""
        reference_key = lookup_key(change.reference) or None
        for movement in self.movements:
            movement.change, movement.at, movement.user = change, change.at, change.user
            movement.reference_key = reference_key
            if not movement.is_restatement:
                movement.party = movement.party or change.party or None
            movement.party_key = lookup_key(movement.party or "") or None
        for balance in self._moved.values():
            balance.moved_at = change.at
        balances = [row for stock in self.stock.values() for row in stock.changed.values()]
        update_rows(Balance, [row for row in balances if row.pk], _BALANCE_FIELDS)
        Balance.objects.bulk_create([row for row in balances if not row.pk], batch_size=1000)
        Movement.objects.bulk_create(self.movements, batch_size=1000)
        for redating in self._redatings.values():
            redating.change = change
        Redating.objects.bulk_create(self._redatings.values(), batch_size=1000)
        update_rows(Hold, self.changed_holds.values(), _HOLD_FIELDS)
        update_rows(Item, self.items.values(), Item.TOTALS)
        stock_written.send(Change, change=change, work=self)
        if self.scope.limited:
            self.scope.refresh_all(self.items.values())
