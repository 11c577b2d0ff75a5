"""A small stockroom for tests of the ledger, the API and the tools."""

from datetime import timedelta

from django.utils import timezone

from inventory import ledger
from inventory.access import scope_of
from inventory.models import Balance, Item, Location

SYSTEM = ledger.Actor(None, "import")


def day(offset):
    return timezone.localdate() + timedelta(days=offset)


def open_stockroom():
    Location.objects.create(code="A-3", name="Shelf three")
    Location.objects.create(code="SHOP", name="The shop")
    Location.objects.create(code="RETURNS", sellable=False)
    ledger.save_item("BOLT", {"name": "Hex bolt M6", "pack_size": 24}, create=True)
    ledger.save_item("MILK", {"name": "Oat milk"}, create=True)


def move(action, quantity, location=None, *, sku="BOLT", reference="", actor=SYSTEM, **line):
    line = ledger.Line(action, sku, quantity, location, **line)
    return ledger.apply([line], actor, reference=reference)


def hold(action, quantity, *, sku="BOLT", **options):
    return ledger.hold(action, [ledger.HoldLine(sku, quantity)], SYSTEM, **options).holds[0]


def stock(sku="BOLT"):
    """Quantities by location, or by "location/lot"."""
    balances = Balance.objects.filter(item__sku=sku, quantity__gt=0).select_related("location")
    return {f"{b.location}/{b.lot}".rstrip("/"): b.quantity for b in balances}


def totals(sku="BOLT"):
    """On hand, available, on order."""
    item = Item.objects.get(sku=sku)
    return item.on_hand, item.available, item.on_order


def add_sites():
    """Osaka with the bins O-1 and O-2, and Tokyo with T-1."""
    for site, bins in {"OSAKA": ["O-1", "O-2"], "TOKYO": ["T-1"]}.items():
        parent = Location.objects.create(code=site)
        for code in bins:
            Location.objects.create(code=code, parent=parent)


def limit_to(user, *codes):
    for code in codes:
        user.inventory_sites.create(location=Location.objects.get(code=code))
    return ledger.Actor(user)


def pass_days(monkeypatch, days):
    """Move the clock forward for the rest of the test."""
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(days=days))


def seen(*fields, sku="BOLT"):
    """An item's fields, with its totals as of today."""
    item = scope_of(None).items().get(sku=sku)
    return tuple(getattr(item, field) for field in fields)
