from datetime import timedelta

import pytest
from django.utils import timezone

from inventory import ledger
from inventory.models import Item, Location


class Shop:
    """Writes through the ledger in few words."""

    def __init__(self, user):
        self.actor = ledger.Actor(user)
        self.today = timezone.localdate()
        Location.objects.create(code="MAIN")
        Location.objects.create(code="A-3", name="Front shelf")
        Location.objects.create(code="RET", name="Returns", sellable=False)

    def day(self, offset):
        return self.today + timedelta(offset)

    def item(self, sku, stock=None, **fields):
        Item.objects.create(sku=sku, name=f"Item {sku}", **fields)
        if stock:
            self.move("receive", sku, stock)

    def move(self, action, sku, quantity, location="MAIN", *, at=None, reference="", **line):
        if isinstance(at, int):
            at = timezone.now() + timedelta(at)
        lines = [ledger.Line(action, sku, quantity, location, **line)]
        return ledger.apply(lines, self.actor, at=at, reference=reference).change

    def hold(self, action, sku, quantity, **details):
        return ledger.hold(action, [ledger.HoldLine(sku, quantity)], self.actor, **details).holds[0]


@pytest.fixture
def shop(manager):
    return Shop(manager)
