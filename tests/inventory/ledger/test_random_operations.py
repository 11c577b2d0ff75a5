"""Random actions, undos and passing days. After each, the ledger agrees with a simple model."""

import random
from collections import Counter
from decimal import Decimal

import pytest
from django.utils import timezone

from inventory import ledger
from inventory.access import scope_of
from inventory.ledger import Count, HoldLine, LedgerError, Line
from inventory.models import Balance, Hold, Item, Location
from inventory.search import search
from inventory.summary import totals
from inventory.tasks import warm_summary
from tests.inventory.ledger.model import Model
from tests.inventory.stockroom import SYSTEM, add_sites, day, limit_to, pass_days

SKUS = ["BOLT", "MILK"]
PLACES = ["SHOP", "RETURNS", "OSAKA", "O-1", "O-2", "TOKYO", "T-1"]
ARRIVING = ("receive", "return_in", "produce")


class Warehouse:
    """Each operation acts on the ledger, and if that accepts it, on the model."""

    def __init__(self, seed, monkeypatch):
        self.rng, self.monkeypatch = random.Random(seed), monkeypatch
        self.model = model = Model(Location.objects.values_list("code", "parent__code"), day(0))
        model.unsellable.add("RETURNS")
        self.lots = {"-": None, "OLD": day(-1), "SOON": day(2), "LATE": day(7)}
        #: For each change, what undoing it does to the model besides booking its movements.
        self.undos = {}
        for sku in SKUS:
            model.costs[sku], model.reorder_points[sku] = Decimal(3), 20
            model.expiry |= {(sku, lot): date for lot, date in self.lots.items() if date}
            ledger.save_item(sku, {"unit_cost": 3, "reorder_point": 20, "pack_size": None})

    def amount(self):
        return Decimal(self.rng.choice(["0.3", "1", "2.5", "7"]))

    def line(self, action):
        rng, sku = self.rng, self.rng.choice(SKUS)
        states_lot = action in (*ARRIVING, "count")
        lot = rng.choice(list(self.lots)) if states_lot or rng.random() < 0.4 else ""
        kind = {"receive": "expected", "issue": "reserved"}.get(action)
        holds = [pk for pk, hold in self.model.holds.items() if hold[:2] == (sku, kind) and hold[3]]
        return Line(
            action,
            sku,
            self.amount(),
            rng.choice([None, *PLACES]),
            rng.choice(PLACES) if action == "transfer" else None,
            lot,
            self.lots[lot] if states_lot else None,
            hold_id=rng.choice([None, *holds]),
            min_days_left=rng.choice([None, None, 3]) if action == "issue" else None,
        )

    def apply(self, lines, **options):
        model = self.model
        areas = [(sku, area) for sku in SKUS for area in (None, *PLACES)]
        before = {key: model.free(*key) for key in areas}
        applied = ledger.apply(lines, SYSTEM, **options)
        by_action = {line.action: line for line in lines}
        for movement in applied.movements:
            if movement.quantity < 0 and movement.action != "count":
                model.check_leaving(
                    by_action[movement.action] if lines else Line("issue", ""), movement
                )
            model.book(movement)
        for line in lines:
            own = [m for m in applied.movements if m.action == line.action]
            if line.action == "count":
                assert [m.after for m in own] == [line.quantity]
            else:
                sign = 1 if line.action in ARRIVING else -1
                assert sum(max(sign * m.quantity, 0) for m in own) == line.quantity
        # Only a count, or the order that it is reserved for, takes stock that is reserved.
        if "count" not in by_action and not any(m.hold_id for m in applied.movements):
            assert all(model.free(*key) >= min(0, before[key]) for key in areas)
        self.undos[applied.change.pk] = lambda: None
        return applied

    def arrive(self):
        self.apply([self.line(self.rng.choice(["receive", "receive", "return_in"]))])

    def leave(self):
        self.apply([self.line(self.rng.choice(["issue", "issue", "discard", "return_out"]))])

    def transfer(self):
        self.apply([self.line("transfer")])

    def count(self):
        self.apply([self.line("count")])

    def repack(self):
        self.apply([self.line("produce"), self.line("consume")])

    def fulfil(self):
        reference, place = self.rng.choice(["SO-1", "SO-2"]), self.rng.choice([None, "OSAKA"])
        listed = ledger.pick(reference, location=place)
        try:
            applied = self.apply([], fulfil=reference, location=place)
        except LedgerError:
            assert listed.short
            raise
        assert not listed.short
        assert Counter((p.location, p.lot, p.quantity) for p in listed.picks) == Counter(
            (m.location, m.lot, -m.quantity) for m in applied.movements
        )

    def block(self):
        blocked, key = (
            self.model.blocked,
            (self.rng.choice(SKUS), self.rng.choice(["SOON", "LATE"])),
        )
        action = "unblock" if key in blocked else "block"
        applied = ledger.apply([Line(action, key[0], lot=key[1])], SYSTEM)
        self.toggle(applied.change, blocked, key)

    def flip_sellable(self):
        unsellable, place = self.model.unsellable, self.rng.choice(["O-2", "TOKYO"])
        saved = ledger.save_location(place, {"sellable": place in unsellable}, SYSTEM)
        self.toggle(saved.change, unsellable, place)

    def move_bin(self):
        parents = self.model.parents
        new = "TOKYO" if parents["O-2"] == "OSAKA" else "OSAKA"
        self.set(ledger.save_location("O-2", {"parent": new}, SYSTEM).change, parents, "O-2", new)

    def reprice(self):
        sku = self.rng.choice(SKUS)
        cost = self.model.costs[sku] + self.amount()
        self.set(ledger.save_item(sku, {"unit_cost": cost}).change, self.model.costs, sku, cost)

    def hold(self):
        rng, model = self.rng, self.model
        sku, quantity, place = rng.choice(SKUS), self.amount(), rng.choice([None, "OSAKA", "T-1"])
        action, backorder = rng.choice([("reserve", False), ("reserve", True), ("expect", False)])
        areas = [area for area in (None, *PLACES) if model.within(place, area)]
        fits = all(model.free(sku, area) >= quantity for area in areas)
        about = {"reference": "PO" if action == "expect" else rng.choice(["SO-1", "SO-2"])}
        try:
            lines = [HoldLine(sku, quantity, location=place)]
            held = ledger.hold(action, lines, SYSTEM, backorder=backorder, **about)
        except LedgerError:
            assert action == "reserve" and not fits and not backorder
            raise
        assert action == "expect" or fits or backorder
        [new] = held.holds
        model.holds[new.pk] = (sku, new.kind, place, 0)
        self.set(held.change, model.holds, new.pk, (sku, new.kind, place, quantity))

    def release(self):
        holds = self.model.holds
        pk = self.rng.choice([pk for pk in holds if holds[pk][3]] or [-1])
        held = ledger.hold("release", [HoldLine(hold_id=pk)], SYSTEM)
        self.set(held.change, holds, pk, (*holds[pk][:3], 0))

    def load_counts(self):
        item = Item.objects.get(sku=self.rng.choice(SKUS))
        place, lot = ledger.find_location(self.rng.choice(PLACES)), self.rng.choice(["OLD", "LATE"])
        count = Count(item.pk, place.pk, lot, self.lots[lot], self.amount())
        if change := ledger.record_counts([count], SYSTEM):
            self.model.stock[item.sku, place.code, lot] = count.quantity
            self.undos[change.pk] = lambda: None

    def undo(self):
        pk = self.rng.choice(list(self.undos)[-5:] or [0])
        for movement in ledger.undo(pk, SYSTEM).movements:
            self.model.book(movement)
        self.undos.pop(pk)()

    def pass_a_day(self):
        pass_days(self.monkeypatch, 1)
        self.model.today = timezone.localdate()

    def run_worker(self):
        warm_summary()

    def toggle(self, change, members, key):
        members ^= {key}
        self.undos[change.pk] = lambda: members.symmetric_difference_update({key})

    def set(self, change, values, key, new):
        old, values[key] = values[key], new
        self.undos[change.pk] = lambda: values.update({key: old})


WEIGHTS = {
    **{"arrive": 14, "leave": 14, "transfer": 6, "count": 3, "repack": 5, "fulfil": 6, "hold": 6},
    **{"release": 3, "block": 2, "flip_sellable": 2, "move_bin": 2, "reprice": 2},
    **{"load_counts": 2, "undo": 9, "pass_a_day": 3, "run_worker": 2},
}


def check_rows(model):
    balances = Balance.objects.filter(quantity__gt=0)
    rows = balances.values_list("item__sku", "location__code", "lot", "quantity")
    assert {row[:3]: row[3] for row in rows} == +model.stock
    holds = Hold.objects.filter(status="open").values_list("pk", "quantity")
    assert dict(holds) == {pk: hold[3] for pk, hold in model.holds.items() if hold[3]}
    assert list(ledger.discrepancies()) == []


def check_totals(model, user, site):
    scope = scope_of(user)
    expected = {sku: model.totals(sku, site) for sku in SKUS}
    for item in scope.items():
        assert {name: getattr(item, name) for name in expected[item.sku]} == expected[item.sku]
        [row] = search(item.sku, scope=scope).rows
        for name in ("on_hand", "available", "expired", "blocked"):
            assert row.get(name, 0) == expected[item.sku][name]
    low = {sku for sku in SKUS if expected[sku]["needs_reorder"]}
    assert set(scope.to_reorder().values_list("sku", flat=True)) == low
    summary = model.summary(site)
    assert vars(totals(scope)).items() >= summary.items()


@pytest.mark.parametrize("seed", range(3))
def test_the_ledger_agrees_with_a_simple_model(seed, clerk, monkeypatch):
    add_sites()
    limit_to(clerk, "OSAKA")
    warehouse, done = Warehouse(seed, monkeypatch), Counter()
    for number in range(250):
        [name] = warehouse.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
        try:
            getattr(warehouse, name)()
        except LedgerError:
            check_rows(warehouse.model)
            continue
        done[name] += 1
        check_rows(warehouse.model)
        check_totals(warehouse.model, None, None)
        if number % 8 == 0:
            check_totals(warehouse.model, clerk, "OSAKA")
    assert done.keys() == WEIGHTS.keys(), "every operation should have succeeded at least once"
