"""Seeded random histories, for every method."""

import random
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

import pytest
from django.db import transaction

from inventory import ledger
from inventory.access import Scope
from inventory.costing import Replay
from inventory.ledger import Line, books
from inventory.ledger.books import checkpoints
from inventory.models import Change, Checkpoint, Item, Location, Movement
from tests.inventory.books.days import DECEMBER, NOVEMBER, dec, nov, set_cost
from tests.inventory.stockroom import SYSTEM, limit_to

OCTOBER = date(2025, 10, 1), date(2025, 10, 31)
QUARTER = OCTOBER[0], dec(31)
DAYS = [OCTOBER[0] + timedelta(n) for n in range(76)]
SKUS, PLACES = ("TEA", "BAG", "BOX"), ("MAIN", "SHOP")


@pytest.fixture
def chance(shop, method):
    Location.objects.create(code="SHOP")
    ledger.save_item("BAG", {"name": "Bag", "category": "Packed", "unit_cost": 7}, create=True)
    ledger.save_item("BOX", {"name": "Box", "category": "Packed"}, create=True)
    return random.Random(method)


def random_lines(chance):
    sku, other = chance.sample(SKUS, 2)
    here, there = chance.sample(PLACES, 2)
    quantity = Decimal(chance.randint(1, 30)) / chance.choice([1, 1, 4])
    cost = Decimal(chance.randint(0, 99999)) / 100
    return chance.choice(
        [
            *[[Line("receive", sku, quantity * 3, here, unit_cost=cost)]] * 3,
            [Line("receive", sku, quantity, here)],
            *[[Line("issue", sku, quantity, here)]] * 2,
            *(
                [Line(action, sku, quantity, here)]
                for action in ("discard", "return_in", "return_out")
            ),
            [Line("count", sku, quantity * 4, here)],
            [Line("transfer", sku, quantity, here, there)],
            [Line("consume", sku, quantity, here), Line("produce", other, 7, here)],
        ]
    )


def random_write(chance, days):
    """A function that makes one write, the same each time."""
    roll = chance.random()
    receipts = list(Movement.objects.filter(action="receive").order_by("pk"))
    if roll < 0.15 and receipts:
        change = chance.choice(list(Change.log.order_by("pk")))
        return lambda: ledger.undo(change.pk, SYSTEM)
    if roll < 0.25 and receipts:
        receipt, cost = chance.choice(receipts), chance.randint(0, 900)
        line = Line("reprice", receipt.item, change_id=receipt.change_id, unit_cost=cost)
        return lambda: ledger.apply([line], SYSTEM)
    lines, day, party = (
        random_lines(chance),
        chance.choice(days),
        chance.choice(["", "Uji", "Yame"]),
    )
    return lambda: ledger.apply(lines, SYSTEM, occurred_on=day, party=party)


def live(chance, writes, days):
    """Each write is previewed first, and then has the values that the preview showed."""
    for _ in range(writes):
        write = random_write(chance, days)
        with suppress(ledger.LedgerError):
            with transaction.atomic():
                shown = [movement.value for movement in write().movements]
                transaction.set_rollback(True)
            stored = list(write().change.movements.order_by("pk"))
            books.set_values(stored)
            assert [movement.value for movement in stored] == shown


def everything(*periods):
    return [books.flow(*period, group_by=by) for period in periods for by in books.GROUPINGS]


def check_flows(period):
    flows = {by: books.flow(*period, group_by=by) for by in books.GROUPINGS}
    whole = flows["item"].totals
    for by, flow in flows.items():
        assert flow.totals == {name: whole[name] for name in flow.totals}, by
        for row in [*flow.rows, flow.totals] if by != "party" else []:
            for end in ("", "_value"):
                came = sum(row[name + end] for name in ("opening", "received", "counted", "moved"))
                went = row["issued" + end] + row["discarded" + end]
                assert came - went + row.get("revalued" + end, 0) == row["closing" + end]
            assert row["closing"] >= 0
            assert row["closing_value"] >= 0
            assert row["closing"] or not row["closing_value"]
    assert sum(stock.value or 0 for stock in books.stock_on(period[1])) == whole["closing_value"]
    assert whole["moved_value"] == 0
    return whole


def test_the_books_add_up_whatever_is_done(chance, clock):
    opening = [Line("receive", sku, 60, place) for sku in SKUS for place in PLACES]
    ledger.apply(opening, SYSTEM, occurred_on=DAYS[0])
    # Few days, so that much happens on each.
    live(chance, 50, DAYS[::9])
    ledger.close_month(nov(1))
    closed = everything(OCTOBER, NOVEMBER)
    set_cost(120)
    set_cost(3, "BOX")
    live(chance, 25, DAYS[55::4])
    clock.shift(timedelta(30))
    live(chance, 10, DAYS[62::4])

    assert Movement.objects.values("action").distinct().count() >= 10
    assert everything(OCTOBER, NOVEMBER) == closed
    months = [check_flows(period) for period in (OCTOBER, NOVEMBER, DECEMBER)]
    for month, following in pairwise(months):
        assert month["closing"] == following["opening"]
        assert month["closing_value"] == following["opening_value"]
    check_flows(QUARTER)
    today = {stock.sku: stock.quantity for stock in books.stock_on(date(2026, 1, 14))}
    assert today == dict(Item.objects.filter(on_hand__gt=0).values_list("sku", "on_hand"))

    checkpoints.catch_up()
    assert list(ledger.discrepancies()) == []
    periods = NOVEMBER, (dec(3), dec(20))
    with_checkpoints = everything(*periods)
    moved = Movement.objects.filter(occurred_on__lte=dec(31)).values_list("item", "occurred_on")
    due = {(item, books.month_end(day)) for item, day in moved}
    assert set(Checkpoint.objects.values_list("item", "day")) == due
    Checkpoint.objects.all().delete()
    assert everything(*periods) == with_checkpoints


def test_the_value_by_month_is_that_of_the_stock_at_each_months_end(chance, clock, clerk):
    def check():
        for scope in (Scope(), Scope(clerk)):
            for months in (3, 8):
                for month, value in books.value_by_month(months, scope=scope):
                    stock = books.stock_on(books.month_end(month), scope=scope)
                    assert value == sum(each.value or 0 for each in stock), month
                assert value > 0

    limit_to(clerk, "SHOP")
    opening = [Line("receive", sku, 60, place) for sku in SKUS for place in PLACES]
    ledger.apply(opening, SYSTEM, occurred_on=DAYS[0])
    live(chance, 15, DAYS[:60:9])
    ledger.close_month(nov(1))
    set_cost(120)
    set_cost(3, "BOX")
    clock.shift(timedelta(60))
    live(chance, 8, [date(2026, 1, 10), date(2026, 2, 10)])
    clock.shift(timedelta(30))
    check()
    checkpoints.catch_up()
    check()
    Checkpoint.objects.all().delete()
    check()


def test_a_month_that_has_its_checkpoints_is_not_replayed_for_its_value(shop, monkeypatch):
    ledger.apply([Line("receive", "TEA", 10)], SYSTEM, occurred_on=DAYS[0])
    ledger.apply([Line("issue", "TEA", 4)], SYSTEM, occurred_on=nov(1))
    checkpoints.catch_up()
    with monkeypatch.context() as patch:
        patch.delattr(Replay, "_run_day")
        assert [value for _month, value in books.value_by_month(4)] == [0, 1000, 600, 600]


def test_the_order_of_booking_does_not_matter(chance, method):
    def book(day, lines):
        with suppress(ledger.LedgerError):
            return ledger.apply(lines, SYSTEM, occurred_on=day)

    def booked_in(facts):
        """What cannot be booked yet is tried again after the rest."""
        with transaction.atomic():
            while facts and (waiting := [fact for fact in facts if not book(*fact)]) != facts:
                facts = waiting
            flows = everything(QUARTER)
            transaction.set_rollback(True)
        return facts, flows

    with transaction.atomic():
        facts = [fact for day in DAYS[::2] if book(*(fact := (day, random_lines(chance))))]
        in_order = everything(QUARTER)
        transaction.set_rollback(True)
    assert len(facts) > 20
    for _ in range(2):
        assert booked_in(chance.sample(facts, len(facts))) == ([], in_order)
    if method != "standard":
        assert in_order[0].totals["revalued_value"] == 0
