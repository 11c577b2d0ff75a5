"""Whatever is tried, in whatever order, the books balance and the rules hold."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from inventory import ledger
from inventory.ledger import Count, HoldLine, LedgerError, Line
from inventory.models import Balance, Change, Hold, Item, Location, Movement
from tests.inventory.stockroom import SYSTEM, day

SKUS, PLACES = ["BOLT", "MILK"], ["A-3", "SHOP", "RETURNS"]
LOTS = {"": None, "OLD": -3, "NEW": 9}


def amount(rng):
    return Decimal(rng.choice(["0.1", "0.3", "1", "2.5", "7"]))


def line(rng):
    action = rng.choice(["receive", *ledger.LINE_ACTIONS])
    sku, lot = rng.choice(SKUS), rng.choice(list(LOTS))
    kind = {"receive": "expected", "issue": "reserved"}.get(action)
    holds = Hold.objects.filter(item__sku=sku, kind=kind, status="open").order_by("pk")
    return Line(
        action,
        sku,
        amount(rng),
        rng.choice([None, *PLACES]),
        rng.choice(PLACES) if action == "transfer" else None,
        lot,
        day(LOTS[lot]) if lot else None,
        hold_id=rng.choice([None, *holds.values_list("pk", flat=True)]),
    )


def change(rng):
    lines = [line(rng) for _ in range(rng.choice([1, 1, 3]))]
    ledger.apply(lines, SYSTEM)
    return any(each.action == "count" for each in lines)


def undo(rng):
    ledger.undo(
        rng.choice([0, *Change.objects.order_by("-pk").values_list("pk", flat=True)[:4]]), SYSTEM
    )


def hold(rng):
    lines = [HoldLine(rng.choice(SKUS), amount(rng))]
    ledger.hold(rng.choice(ledger.HOLD_ACTIONS), lines, SYSTEM, reference=rng.choice("abc"))


def load_counts(rng):
    item, place = Item.objects.get(sku=rng.choice(SKUS)), ledger.find_location(rng.choice(PLACES))
    ledger.record_counts([Count(item.pk, place.pk, quantity=amount(rng))], SYSTEM)
    return True


def flip_sellable(rng):
    shop = Location.objects.get(code="SHOP")
    shop.sellable = not shop.sellable
    shop.save()
    return True


def state():
    balances = Balance.objects.filter(quantity__gt=0)
    return (
        {row[:3]: row[3] for row in balances.values_list("item", "location", "lot", "quantity")},
        {item.sku: item.available for item in Item.objects.all()},
        set(Hold.objects.values_list("pk", "status", "quantity")),
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_operations_keep_balances_equal_to_movements(seed):
    rng, done = random.Random(seed), Counter()
    before = state()
    for _ in range(200):
        operation = rng.choices([change, undo, hold, load_counts, flip_sellable], [14, 4, 6, 1, 1])[
            0
        ]
        try:
            may_leave_a_shortage = operation(rng)
        except LedgerError:
            assert state() == before
            continue
        done[operation] += 1
        after = state()
        if not may_leave_a_shortage:
            assert all(after[1][sku] >= min(0, before[1][sku]) for sku in SKUS)
        assert list(ledger.discrepancies()) == []
        before = after

    replayed = Counter()
    for movement in Movement.objects.order_by("pk"):
        key = movement.item_id, movement.location_id, movement.lot
        replayed[key] += movement.quantity
        assert replayed[key] == movement.after >= 0
    assert +replayed == before[0]
    assert len(done) == 5, "every kind of operation should have succeeded at least once"
