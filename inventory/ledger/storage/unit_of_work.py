"""The stock of some locked items, worked on in memory and then written in a few statements."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.errors import fill, refusal
from inventory.ledger.signals import announce
from inventory.ledger.storage.locks import lock_items
from inventory.ledger.storage.sql import update_rows
from inventory.models import (
    MAX_QUANTITY,
    Action,
    Balance,
    Change,
    Hold,
    Item,
    Location,
    Movement,
    Via,
    lookup_key,
)
from inventory.models.history import Redating

HOLD_TOTALS: dict[str, str] = {Hold.Kind.RESERVED: "reserved", Hold.Kind.EXPECTED: "on_order"}


@dataclass(frozen=True)
class Actor:
    """Who is acting, and through what."""

    user: Any
    via: str = Via.ADMIN
    client: str = ""

    def record(self, *, at: datetime | None = None, **fields: Any) -> Change:
        return Change.objects.create(
            user=self.user,
            via=self.via,
            client=self.client[:255],
            at=at or timezone.now(),
            **fields,
        )


@dataclass(frozen=True)
class Applied:
    change: Change
    movements: list[Movement]
    warnings: list[str]


def check_room(item: Item, total: Decimal) -> None:
    if total > MAX_QUANTITY:
        message = _("That would take %(sku)s past the largest total, %(most)s.")
        raise refusal("quantity", message, sku=item.sku, most=MAX_QUANTITY)


class StockUnitOfWork:
    def __init__(self, item_ids: Iterable[int]) -> None:
        self.items = lock_items(set(item_ids))
        self.balances: dict[int, list[Balance]] = defaultdict(list)
        self.holds: dict[int, list[Hold]] = defaultdict(list)
        self.movements: list[Movement] = []
        self.warnings: list[str] = []
        # By `id()`, since a new balance has no key yet.
        self._changed_balances: dict[int, Balance] = {}
        self._changed_holds: dict[int, Hold] = {}
        self._counted: set[int] = set()
        self._redatings: dict[tuple[int, str], Redating] = {}
        # Read only now that the items are locked.
        for ids in chunks(self.items):
            for balance in Balance.objects.filter(item__in=ids).select_related("location"):
                balance.item = self.items[balance.item_id]
                self.balances[balance.item_id].append(balance)
        held = [item.pk for item in self.items.values() if item.reserved or item.on_order]
        for ids in chunks(held):
            for hold in Hold.objects.filter(item__in=ids, status=Hold.Status.OPEN).order_by("pk"):
                hold.item = self.items[hold.item_id]
                self.holds[hold.item_id].append(hold)

    def locked(self, item: Item) -> Item:
        if item.pk not in self.items:
            raise refusal("sku", _("%(sku)s has just been deleted."), sku=item.sku)
        return self.items[item.pk]

    def warn(self, message: str, /, **values: Any) -> None:
        if (text := fill(message, **values)) not in self.warnings:
            self.warnings.append(text)

    def in_stock(self, item: Item) -> list[Balance]:
        return [balance for balance in self.balances[item.pk] if balance.quantity]

    def of_lot(self, item: Item, lot: str) -> list[Balance]:
        key = lookup_key(lot)
        return [balance for balance in self.balances[item.pk] if lookup_key(balance.lot) == key]

    def balance(self, item: Item, location: Location, lot: str) -> Balance:
        """Found or started. A lot keeps its spelling and its expiry date wherever it goes."""
        siblings = self.of_lot(item, lot)
        for balance in siblings:
            if balance.location_id == location.pk:
                return balance
        balance = Balance(item=item, location=location, lot=lot)
        if siblings:
            balance.lot, balance.expires_on = siblings[0].lot, siblings[0].expires_on
        self.balances[item.pk].append(balance)
        return balance

    def was_counted(self, balance: Balance) -> bool:
        return id(balance) in self._counted

    def set_expiry(self, item: Item, lot: str, expires_on: date | None) -> None:
        for balance in self.of_lot(item, lot):
            if balance.pk and balance.expires_on != expires_on:
                first = Redating(item=item, lot=balance.lot, old=balance.expires_on)
                self._redatings.setdefault((item.pk, balance.lot), first).new = expires_on
            balance.expires_on = expires_on
            self._changed_balances[id(balance)] = balance

    def move(self, action: str, balance: Balance, quantity: Decimal) -> Movement:
        item = balance.item
        check_room(item, item.on_hand + quantity)
        balance.quantity += quantity
        item.on_hand += quantity
        if balance.location.sellable:
            item.sellable += quantity
        movement = Movement(
            action=action,
            item=item,
            location=balance.location,
            lot=balance.lot,
            lot_key=lookup_key(balance.lot) or None,
            quantity=quantity,
            after=balance.quantity,
        )
        movement.expires_on = balance.expires_on  # type: ignore[attr-defined]
        self.movements.append(movement)
        self._changed_balances[id(balance)] = balance
        if action == Action.COUNT:
            self._counted.add(id(balance))
        return movement

    def fulfil(self, hold: Hold, quantity: Decimal) -> None:
        """Take `quantity` off a hold, or with a negative one, put it back."""
        total = HOLD_TOTALS[hold.kind]
        check_room(hold.item, getattr(hold.item, total) - quantity)
        setattr(hold.item, total, getattr(hold.item, total) - quantity)
        hold.quantity -= quantity
        hold.fulfilled += quantity
        hold.status = Hold.Status.OPEN if hold.quantity else Hold.Status.FULFILLED
        self._changed_holds[hold.pk] = hold

    def write(self, change: Change) -> Applied:
        reference_key = lookup_key(change.reference) or None
        for movement in self.movements:
            movement.change, movement.at, movement.user = change, change.at, change.user
            movement.reference_key = reference_key
        balances = self._changed_balances.values()
        for balance in balances:
            balance.moved_at = change.at
        update_rows(Balance, [b for b in balances if b.pk], ["quantity", "expires_on", "moved_at"])
        Balance.objects.bulk_create([b for b in balances if not b.pk], batch_size=1000)
        Movement.objects.bulk_create(self.movements, batch_size=1000)
        for redating in self._redatings.values():
            redating.change = change
        Redating.objects.bulk_create(self._redatings.values(), batch_size=1000)
        update_rows(Hold, self._changed_holds.values(), ["quantity", "fulfilled", "status"])
        update_rows(Item, self.items.values(), Item.TOTALS)
        announce()
        return Applied(change, self.movements, self.warnings)
