from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connection

from inventory import ledger
from inventory.models import Balance, Change, Hold, Item, Location
from tests.inventory.admin.pages import fields_of, filled, send, signed_in, url
from tests.inventory.stockroom import day, hold, move, stock, totals

pytestmark = pytest.mark.usefixtures("stockroom")
THREE_BOLTS = {"sku": "BOLT", "quantity": "3"}


@pytest.fixture
def client(clerk):
    return signed_in(clerk)


def line_errors(response):
    return [line.errors for line in response.context["lines"]]


def test_a_delivery_of_several_lines_is_one_change_by_the_clerk(client, clerk):
    milk = {"sku": "MILK", "quantity": "6", "location": "SHOP", "lot": "L1", "expires_on": day(9)}
    send(client, url("receive"), THREE_BOLTS | {"pack_size": "24"}, milk, reference="DN-7")

    assert (stock(), stock("MILK")) == ({"A-3": 82}, {"SHOP/L1": 6})
    change = Change.objects.latest("id")
    assert (change.user, change.via, change.reference) == (clerk, "admin", "DN-7")
    assert change.movements.count() == 2


@pytest.mark.parametrize(
    ("task", "more", "after"),
    [
        ("issue", {}, {"A-3": 7}),
        ("discard", {}, {"A-3": 7}),
        ("count", {}, {"A-3": 3}),
        ("count", {"quantity": "0"}, {}),
        ("transfer", {"to_location": "SHOP"}, {"A-3": 7, "SHOP": 3}),
        ("issue", {"quantity": "０．２５"}, {"A-3": Decimal("9.75")}),
    ],
)
def test_each_form_moves_stock_through_the_ledger(client, task, more, after):
    send(client, url(task), THREE_BOLTS | more)

    assert stock() == after
    assert not list(ledger.discrepancies())


@pytest.mark.parametrize("task", ["issue", "reserve"])
def test_a_form_sent_twice_is_applied_once_and_answered_twice(client, task):
    values = filled(client, url(task), THREE_BOLTS)
    first, second = client.post(url(task), values), client.post(url(task), values)

    assert first.url == second.url
    assert totals()[1] == 7
    assert "applied only once" in client.get(second.url).text


@pytest.mark.django_db(transaction=True)
def test_a_form_sent_four_times_at_once_is_applied_once(client, clerk):
    values = filled(client, url("issue"), THREE_BOLTS)
    together = Barrier(4)

    def click(browser):
        together.wait()
        try:
            return browser.post(url("issue"), values).url
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        answers = set(pool.map(click, [signed_in(clerk) for _ in range(4)]))

    assert answers == {url("change_change", Change.objects.latest("id").pk)}
    assert stock() == {"A-3": 7}


def test_the_same_values_on_a_fresh_form_are_a_second_issue(client):
    send(client, url("issue"), THREE_BOLTS)
    send(client, url("issue"), THREE_BOLTS)

    assert stock() == {"A-3": 4}


def test_a_form_changed_after_it_was_sent_is_a_new_one_and_says_so_first(client):
    values = filled(client, url("issue"), THREE_BOLTS)
    client.post(url("issue"), values)

    warned = client.post(url("issue"), values | {"lines-0-quantity": "1"})
    assert "already sent" in warned.context["warnings"][0]
    assert stock() == {"A-3": 7}
    client.post(url("issue"), fields_of(warned))
    assert stock() == {"A-3": 6}


def test_a_refusal_stands_at_its_own_line_past_empty_ones_and_nothing_changes(client):
    too_many = {"sku": "BOLT", "quantity": "50", "location": "A-3"}
    response = send(client, url("issue"), THREE_BOLTS, {"location": "A-3"}, too_many)

    first, empty, third = line_errors(response)
    assert not first and not empty
    assert "A-3 has 7" in third["quantity"][0]
    assert stock() == {"A-3": 10}

    client.post(url("issue"), fields_of(response) | {"lines-2-quantity": "5"})
    assert stock() == {"A-3": 2}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("quantity", bad) for bad in ("", "1,20", "-1", "NaN", "0.00001", "4901234567894")),
        ("sku", "NOPE"),
        ("sku", "a\0b"),
        ("location", "NOWHERE"),
        ("hold_id", "9" * 30),
        *(("expires_on", bad) for bad in ("31 March", "06/31/2027", "06/30", "0027-06-30")),
        ("unit", "crate"),
    ],
)
def test_a_bad_value_is_refused_at_its_field(client, field, value):
    response = send(client, url("receive"), THREE_BOLTS | {field: value})

    assert list(line_errors(response)[0]) == [field]
    assert stock() == {"A-3": 10}


def test_an_empty_form_and_an_overlong_one_say_so(client):
    assert "Enter at least one item" in send(client, url("issue")).text
    assert "at most 200 lines" in send(client, url("receive"), *[THREE_BOLTS] * 201).text
    assert stock() == {"A-3": 10}


def test_a_preview_shows_the_difference_and_leaves_the_form_ready_to_send(client):
    response = send(client, url("count"), THREE_BOLTS, _preview="1")

    assert "−7" in response.text
    assert (stock(), Change.objects.count()) == ({"A-3": 10}, 1)
    client.post(url("count"), fields_of(response))
    assert stock() == {"A-3": 3}


def test_a_count_sheet_lists_a_location_and_skips_the_lines_left_blank(client):
    move("receive", 5, "A-3", lot="L1")
    move("receive", 4, "A-3", sku="MILK")
    sheet = f"{url('count')}?location={Location.objects.get(code='A-3').pk}"

    asked = send(client, sheet, {"quantity": "9"}, {}, {"quantity": "1"})
    [(_id, not_counted, _ticked)] = asked.context["uncounted"]
    assert "lot L1" in not_counted
    client.post(sheet, fields_of(asked))

    assert (stock(), stock("MILK")) == ({"A-3": 9, "A-3/L1": 5}, {"A-3": 1})


def test_rows_ticked_in_a_list_become_the_lines_of_a_form(client):
    for page, model, task in (("item", Item, "receive"), ("balance", Balance, "discard")):
        ticked = {"action": task, "_selected_action": model.objects.order_by("id").first().pk}
        response = client.post(url(f"{page}_changelist"), ticked, follow=True)

        assert response.context["stock_action"].name == task
        assert fields_of(response)["lines-0-sku"] == "BOLT"


def test_an_order_starts_from_the_suggested_quantity_of_what_needs_reordering(client):
    ledger.save_item("MILK", {"reorder_point": 5, "reorder_quantity": 12})

    values = fields_of(client.get(url("expect"), {"item": [i.pk for i in Item.objects.all()]}))

    assert (values["lines-0-quantity"], values["lines-1-quantity"]) == ("", "12")


@pytest.mark.parametrize(("task", "after"), [("reserve", (7, 7, 0)), ("expect", (13, 13, 0))])
def test_a_hold_is_made_and_then_fulfilled_from_the_list(client, task, after):
    send(client, url(task), THREE_BOLTS, reference="1042", due_on=day(3))
    ticked = {"action": "fulfil", "_selected_action": Hold.objects.get(due_on=day(3)).pk}

    send(client, client.post(url("hold_changelist"), ticked).url)

    assert totals() == after
    assert Hold.objects.get().status == "fulfilled"
    assert Change.objects.latest("id").reference == "1042"


def test_a_hold_is_changed_and_released(client):
    held = hold("reserve", 3)

    assert "Only 7" in send(client, f"{url('hold_update')}?hold={held.pk}", quantity="11").text
    send(client, f"{url('hold_update')}?hold={held.pk}", quantity="5")
    assert totals() == (10, 5, 0)
    send(client, f"{url('hold_release')}?hold={held.pk}")
    assert totals() == (10, 10, 0)


def test_moving_a_due_date_does_not_restore_what_was_issued_meanwhile(client):
    held = hold("reserve", 5)
    page = f"{url('hold_update')}?hold={held.pk}"
    values = filled(client, page, due_on=day(5))
    move("issue", 2, hold_id=held.pk)

    client.post(page, values)

    held.refresh_from_db()
    assert (held.quantity, held.due_on) == (3, day(5))


def test_an_undo_survives_a_double_click_and_a_second_one_is_refused(client):
    send(client, url("issue"), THREE_BOLTS)
    page = url("undo", Change.objects.latest("id").pk)
    values = filled(client, page, reason="Wrong item")

    assert client.post(page, values).url == client.post(page, values).url
    assert send(client, page).context["form"].non_field_errors()
    assert (stock(), Change.objects.count()) == ({"A-3": 10}, 3)


def test_only_a_manager_undoes_the_change_of_another(client, manager):
    change = Change.objects.get()
    page = url("undo", change.pk)

    assert page not in client.get(url("change_change", change.pk)).text
    assert client.get(page).status_code == client.post(page, {"token": "x"}).status_code == 403
    send(signed_in(manager), page)
    assert stock() == {}


def test_a_pack_without_a_name_is_shown_by_its_size(client):
    change = send(client, url("receive"), THREE_BOLTS | {"pack_size": "24"})

    assert "(× 24)" in change.text
    assert "(× 24)" in client.get(url("movement_changelist")).text


def test_a_shelf_that_was_scanned_and_found_empty_can_be_zeroed(client):
    move("receive", 4, "SHOP", sku="MILK")
    line = THREE_BOLTS | {"location": "A-3"}

    asked = send(client, url("count"), line, scanned_location="SHOP")
    ((balance, _text, _ticked),) = asked.context["uncounted"]
    client.post(url("count"), fields_of(asked) | {"zero": balance})

    assert stock() == {"A-3": 3}
    assert not any(stock("MILK").values())
