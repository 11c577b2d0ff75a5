"""A food wholesaler with two sites, for tests of sites, lots, packs and orders."""

from inventory import ledger
from inventory.models import Location
from tests.inventory.stockroom import SYSTEM, day


def open_wholesaler():
    """Osaka has 60 TEA of lot T1 in O-2, and 216 of T2 in O-1. Tokyo has 500 of T3."""
    for code, name, bins in [("OSAKA", "大阪", ["O-1", "O-2"]), ("TOKYO", "東京", ["TK-1"])]:
        site = Location.objects.create(code=code, name=name)
        for each in bins:
            Location.objects.create(code=each, parent=site)
    packs = [{"name": "case", "size": 12, "barcode": "14901234567891"}, {"name": "ball", "size": 6}]
    tea = {"name": "Green tea", "supplier": "Uji Foods", "unit_cost": 324, "packs": packs}
    ledger.save_item("TEA", tea, create=True)
    ledger.save_item("GIFT", {"name": "Tea gift set", "unit_cost": 1000}, create=True)
    for reference, location, lot, quantity, days in [
        ("DN-1", "O-2", "T1", 60, 20),
        ("DN-2", "O-1", "T2", 216, 90),
        ("DN-TK", "TK-1", "T3", 500, 200),
    ]:
        line = ledger.Line("receive", "TEA", quantity, location, lot=lot, expires_on=day(days))
        ledger.apply([line], SYSTEM, reference=reference, party="Uji Foods")


def order(action, reference, quantity, *, sku="TEA", **options):
    lines = [ledger.HoldLine(sku, quantity)]
    return ledger.hold(action, lines, SYSTEM, reference=reference, **options).holds[0]
