from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.utils import translation

from inventory import ledger
from inventory.access import Scope
from inventory.ledger import Line, books
from inventory.ledger.books import checkpoints
from inventory.models import Item, Location
from inventory.money import format_money
from tests.inventory.books.days import DECEMBER, NOVEMBER, book, dec, figures, nov, set_cost, undo
from tests.inventory.stockroom import SYSTEM, limit_to

pytestmark = pytest.mark.usefixtures("shop")


def test_each_method_gives_its_own_figures(method):
    book(nov(1), "receive", 10, unit_cost=100)
    book(nov(2), "receive", 10, unit_cost=130)
    book(nov(3), "issue", 15)
    book(nov(4), "receive", 5, unit_cost=160)
    expected = {
        "standard": (1500, 1000, -600),
        "moving_average": (1725, 1375, 0),
        "fifo": (1650, 1450, 0),
        "last_purchase": (1500, 1600, 0),
    }
    assert figures(NOVEMBER, "issued_value", "closing_value", "revalued_value") == expected[method]


@pytest.mark.parametrize(
    ("name", "expected"), [("fifo", (1600, 600)), ("moving_average", (1650, 550))]
)
def test_the_example_in_erpnexts_manual(settings, name, expected):
    """Version 13, "FIFO/LIFO and Moving Average calculation difference"."""
    settings.COSTING = name
    book(nov(1), "receive", 10, unit_cost=100)
    book(nov(6), "receive", 10, unit_cost=120)
    book(nov(10), "issue", 15)
    assert figures(NOVEMBER, "issued_value", "closing_value") == expected


def test_the_example_in_odoos_manual(settings):
    """ "Average price on returned goods": tables are bought twice, sold, and one is sent back."""
    settings.COSTING = "moving_average"
    book(nov(1), "receive", 8, unit_cost=10)
    book(nov(2), "receive", 4, unit_cost=16)
    book(nov(3), "issue", 10)
    book(nov(4), "return_out", 1)
    stock = [books.stock_on(nov(day))[0] for day in (1, 2, 3, 4)]
    assert [(s.value, s.unit_cost) for s in stock] == [(80, 10), (144, 12), (24, 12), (12, 12)]


def test_a_new_cost_revalues_from_its_own_day():
    book(nov(1), "receive", 10)
    raised = set_cost(120)
    assert figures(NOVEMBER, "closing_value") == (1000,)
    assert figures(DECEMBER, "revalued_value", "closing_value") == (200, 1200)
    assert raised.worth.value == 200


def test_a_cost_that_a_program_saves_has_history_too():
    book(nov(1), "receive", 10)
    item = Item.objects.get()
    item.unit_cost = 120
    item.save()
    assert [value for _month, value in books.value_by_month(3)] == [0, 1000, 1200]


def test_undoing_a_cost_takes_its_revaluation_out_of_an_open_month(clock):
    book(nov(1), "receive", 10)
    mistake = set_cost(1000)
    clock.shift(timedelta(30))
    undo(mistake)
    assert figures(DECEMBER, "revalued_value", "closing_value") == (0, 1000)


def test_a_first_cost_reaches_back_as_far_as_the_books_are_open(method):
    ledger.save_item("CUP", {"name": "Cup"}, create=True)
    ledger.save_item("POT", {"name": "Pot"}, create=True)
    assert book(nov(1), "receive", 10, sku="CUP").movements[0].value is None
    book(nov(1), "receive", 10, sku="POT")
    assert books.flow(*NOVEMBER).uncosted_items == 2
    set_cost(5, "CUP")
    ledger.close_month(nov(1))
    set_cost(7, "POT")
    assert [stock.value for stock in books.stock_on(nov(30))] == [50, None]
    assert [stock.value for stock in books.stock_on(dec(15))] == [50, 70]


@pytest.mark.parametrize("closed", [False, True])
def test_an_undone_first_cost_leaves_no_trace(closed):
    ledger.save_item("CUP", {"name": "Cup"}, create=True)
    book(date(2025, 10, 1), "receive", 10, sku="CUP")
    if closed:
        ledger.close_month(date(2025, 10, 1))
    for wrong in (5000, 500):
        first = set_cost(wrong, "CUP")
        undo(set_cost(1, "CUP"))
        checkpoints.catch_up()
        undo(first)
        assert books.stock_on(nov(30))[0].value is None
    set_cost(50, "CUP")
    assert books.stock_on(nov(30))[0].value == 500


def test_undoing_a_cost_keeps_what_came_before_it_or_was_closed():
    ledger.save_item("CUP", {"name": "Cup"}, create=True)
    book(nov(1), "receive", 10, sku="CUP")
    book(nov(1), "receive", 10)
    set_cost(None)
    undo(set_cost(100))
    first = set_cost(5, "CUP")
    ledger.close_month(nov(1))
    undo(first)
    assert [stock.value for stock in books.stock_on(nov(30))] == [50, 1000]


def test_a_first_cost_reaches_into_the_months_that_are_reopened(method):
    october = date(2025, 10, 31)
    ledger.save_item("CUP", {"name": "Cup"}, create=True)
    book(october, "receive", 10, sku="CUP")
    book(nov(2), "issue", 4, sku="CUP")
    ledger.close_month(nov(1))
    set_cost(50, "CUP")
    set_cost(60, "CUP")
    ledger.reopen_month(nov(1))
    assert figures(NOVEMBER, "opening_value", "closing_value") == (0, 300)
    ledger.reopen_month(october)
    assert figures(NOVEMBER, "opening_value", "issued_value", "closing_value") == (500, 200, 300)


def test_a_receipt_costs_what_its_order_says_else_what_the_item_did_on_that_day():
    set_cost(120)
    [hold] = ledger.hold("expect", [ledger.HoldLine("TEA", 2, unit_cost=90)], SYSTEM).holds
    assert book(None, "receive", 2, hold_id=hold.pk).movements[0].value == 180
    assert book(nov(1), "receive", 2).movements[0].value == 200
    assert book(None, "receive", 2).movements[0].value == 240


def test_nothing_stays_on_an_item_without_stock(settings):
    settings.COSTING = "moving_average"
    book(nov(1), "receive", 1, unit_cost=100)
    book(nov(1), "receive", 2, unit_cost=0)
    values = [book(nov(2), "issue", 1).movements[0].value for _ in range(3)]
    assert values == [Decimal("-33.3333"), Decimal("-33.33335"), Decimal("-33.33335")]
    assert figures(NOVEMBER, "closing_value", "revalued_value") == (0, 0)


def test_a_reprice_corrects_the_receipt_and_what_was_issued_of_it(settings):
    settings.COSTING = "fifo"
    receipt = book(nov(1), "receive", 10, party="Uji Farm")
    book(nov(2), "issue", 4)
    invoice = book(None, "reprice", change_id=receipt.change.pk, unit_cost=110)
    assert (invoice.change.occurred_on, invoice.movements[0].value) == (nov(1), 100)
    assert figures(NOVEMBER, "issued_value", "closing_value") == (440, 660)
    assert figures(NOVEMBER, "received_value", party="uji farm") == (1100,)
    undo(invoice)
    assert figures(NOVEMBER, "issued_value", "closing_value") == (400, 600)


@pytest.mark.parametrize("name", ["fifo", "moving_average"])
def test_after_a_close_a_reprice_changes_only_what_is_left(settings, name):
    settings.COSTING = name
    receipt = book(nov(1), "receive", 10)
    book(nov(2), "issue", 4)
    ledger.close_month(nov(1))
    invoice = book(None, "reprice", change_id=receipt.change.pk, unit_cost=110)
    assert "closed month" in invoice.warnings[0]
    assert figures(NOVEMBER, "closing_value") == (600,)
    assert figures(DECEMBER, "received_value", "revalued_value", "closing_value") == (100, -40, 660)


@pytest.mark.parametrize("closed", [False, True])
def test_a_reprice_leaves_out_what_went_back_to_the_supplier(method, closed):
    def check(quantity, cost):
        paid, worth = figures((nov(1), dec(31)), "received_value", "closing_value")
        assert paid == quantity * cost
        assert worth == quantity * (100 if method == "standard" else cost)

    receipt = book(nov(1), "receive", 10, party="Uji")
    sent_back = book(nov(2), "return_out", 3, party="Uji")
    undo(book(nov(3), "return_out", 1, party="Uji"))
    if closed:
        ledger.close_month(nov(1))
    book(None, "reprice", change_id=receipt.change.pk, unit_cost=90)
    check(7, 90)
    book(None, "return_out", 2, party="Uji")
    check(5, 90)
    second = book(None, "reprice", change_id=receipt.change.pk, unit_cost=120)
    check(5, 120)
    undo(second)
    check(5, 90)
    undo(sent_back)
    check(8, 90)


def test_a_late_reprice_of_a_receipt_that_all_went_back_is_worth_nothing(method):
    receipt = book(nov(1), "receive", 10, party="Uji")
    book(nov(1), "receive", 5, party="Yame")
    book(nov(2), "return_out", 10, party="Uji")
    ledger.close_month(nov(1))
    book(None, "reprice", change_id=receipt.change.pk, unit_cost=90)
    assert figures(DECEMBER, "received_value", "closing_value") == (0, 500)


def test_returns_go_back_at_the_cost_of_their_order_or_party(settings):
    settings.COSTING = "fifo"
    book(nov(1), "receive", 10, unit_cost=100, party="Uji")
    book(nov(2), "receive", 10, unit_cost=130, party="Yame")
    book(nov(3), "issue", 10, reference="SO-1")
    book(nov(4), "issue", 2)
    book(nov(5), "receive", 5, unit_cost=160)
    assert book(dec(1), "return_in", 1, reference="SO-1").movements[0].value == 100
    assert book(dec(2), "return_in", 1).movements[0].value == 130
    assert book(dec(3), "return_out", 2, party="Yame").movements[0].value == -260
    assert figures(DECEMBER, "issued_value", "received_value", "revalued_value") == (-230, -260, 0)


def test_a_product_follows_a_later_correction_of_what_it_was_made_of(settings):
    settings.COSTING = "fifo"
    ledger.save_item("BAG", {"name": "Tea bag"}, create=True)
    receipt = book(nov(1), "receive", 10)
    repack = [Line("consume", "TEA", 2), Line("produce", "BAG", 50)]
    ledger.apply(repack, SYSTEM, occurred_on=nov(2))
    assert figures(DECEMBER, "opening_value", sku="BAG") == (200,)
    book(None, "reprice", change_id=receipt.change.pk, unit_cost=150)
    assert figures(DECEMBER, "opening_value", sku="BAG") == (300,)
    assert figures(NOVEMBER, "moved_value") == (0,)


def test_a_user_with_sites_gets_their_share_of_the_value(settings, clerk):
    settings.COSTING = "moving_average"
    Location.objects.create(code="SHOP")
    book(nov(1), "receive", 10, location="MAIN")
    book(nov(2), "transfer", 4, location="MAIN", to_location="SHOP")
    limit_to(clerk, "SHOP")
    names = "received", "moved_value", "closing", "closing_value"
    assert figures(NOVEMBER, *names, scope=Scope(clerk)) == (0, 400, 4, 400)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (Line("receive", "TEA", 1, unit_cost=-1), "0 or more"),
        (Line("issue", "TEA", 1, unit_cost=1), "Only a receipt or a reprice"),
        (Line("reprice", "TEA", unit_cost=1), "needs the receipt's change"),
        (Line("reprice", "TEA", unit_cost=1, change_id=999), "has no receipt of TEA"),
    ],
)
def test_a_bad_cost_is_refused(line, said):
    with pytest.raises(ledger.LedgerError, match=said):
        ledger.apply([line], SYSTEM)


def test_a_cost_takes_the_right_to_see_costs(outsider):
    with pytest.raises(ledger.LedgerError, match="view_cost"):
        book(None, "receive", 1, unit_cost=1, actor=ledger.Actor(outsider))


@pytest.mark.parametrize(
    ("code", "shown"),
    [("JPY", "¥1,235"), ("USD", "$1,234.50"), ("KWD", "KWD1,234.500"), ("", "1,234.50")],
)
def test_money_is_shown_as_its_currency_is_written(settings, code, shown):
    settings.CURRENCY = code
    with translation.override("en"):
        assert format_money(Decimal("1234.5")) == shown
