from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from inventory import ledger
from inventory.ledger import Count, LedgerError
from inventory.models import MAX_QUANTITY, Balance, Item, Location
from tests.inventory.stockroom import SYSTEM, day, hold, move, stock, totals


def count(location, quantity, lot="", expires_on=None):
    ids = Item.objects.get(sku="BOLT").pk, Location.objects.get(code=location).pk
    return Count(*ids, lot, expires_on, quantity)


def test_only_figures_that_differ_become_movements():
    move("receive", 5, "A-3", lot="L1")
    counts = [count("A-3", 5, "l1"), count("SHOP", Decimal("0.1"), "l1"), count("RETURNS", 2)]
    change = ledger.record_counts(counts, SYSTEM)
    assert change.movements.count() == 2
    assert stock() == {"A-3/L1": 5, "SHOP/L1": Decimal("0.1"), "RETURNS": 2}
    assert totals() == (Decimal("7.1"), Decimal("5.1"), 0)
    assert ledger.record_counts(counts, SYSTEM) is None
    ledger.undo(change.pk, SYSTEM)
    assert stock() == {"A-3/L1": 5}


def test_an_expiry_date_applies_to_the_lot_in_every_location():
    for location in ("A-3", "SHOP"):
        move("receive", 5, location, lot="L1")
    assert ledger.record_counts([count("A-3", None, "L1", day(3))], SYSTEM) is None
    assert list(Balance.objects.values_list("quantity", "expires_on")) == [(5, day(3))] * 2


def test_counts_past_the_largest_total_are_refused():
    with pytest.raises(LedgerError, match="BOLT past the largest total"):
        ledger.record_counts([count("A-3", MAX_QUANTITY), count("SHOP", 1)], SYSTEM)


def test_thousands_of_counts_take_few_queries(django_assert_max_num_queries):
    items = Item.objects.bulk_create(Item(sku=f"S{n}", name="S").derive() for n in range(2000))
    shop = Location.objects.get(code="SHOP").pk
    with django_assert_max_num_queries(70):
        ledger.record_counts((Count(item.pk, shop, quantity=3) for item in items), SYSTEM)
    assert Item.objects.filter(sellable=3).count() == 2000


@pytest.mark.parametrize(
    ("model", "field", "said"),
    [
        (Balance, "quantity", "BOLT in A-3: the balance is 7, but its movements add up to 10."),
        (Item, "sellable", "BOLT: sellable is 7, but its parts add up to 10."),
        (Item, "reserved", "BOLT: reserved is 7, but its parts add up to 2."),
        (Item, "on_order", "BOLT: on_order is 7, but its parts add up to 0."),
    ],
)
def test_verify_ledger_fails_on_a_figure_that_was_tampered_with(model, field, said, capsys):
    move("receive", 10, "A-3")
    hold("reserve", 2)
    call_command("verify_ledger")
    with transaction.atomic():
        rows = model.objects.filter(sku="BOLT") if model is Item else model.objects.all()
        rows.update(**{field: 7})
        with pytest.raises(CommandError):
            call_command("verify_ledger")
        transaction.set_rollback(True)
    assert said in capsys.readouterr().out
