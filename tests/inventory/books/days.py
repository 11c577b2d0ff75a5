"""Short ways to book and read in November and December 2025."""

from datetime import date

from inventory import ledger
from inventory.ledger import books
from inventory.models import Item
from tests.inventory.stockroom import SYSTEM


def nov(day):
    return date(2025, 11, day)


def dec(day):
    return date(2025, 12, day)


NOVEMBER, DECEMBER = (nov(1), nov(30)), (dec(1), dec(31))


def book(day, action, quantity=None, *, sku="TEA", party="", reference="", actor=SYSTEM, **line):
    lines = [ledger.Line(action, sku, quantity, **line)]
    return ledger.apply(lines, actor, occurred_on=day, party=party, reference=reference)


def figures(period, *names, sku=None, **options):
    items = sku and Item.objects.filter(sku=sku)
    totals = books.flow(*period, items=items, **options).totals
    return tuple(totals[name] for name in names)


def on_hand(sku="TEA"):
    return Item.objects.get(sku=sku).on_hand


def set_cost(cost, sku="TEA"):
    return ledger.save_item(sku, {"unit_cost": cost})


def undo(applied):
    return ledger.undo(applied.change.pk, SYSTEM)
