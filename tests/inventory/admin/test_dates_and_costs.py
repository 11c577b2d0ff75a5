"""The stock forms' part of the books: the date, the time of a count, and what was paid."""

from datetime import datetime, time

import pytest
from django.contrib.auth.models import Permission
from django.utils import timezone

from inventory import ledger
from inventory.models import Change, Movement
from tests.inventory.admin.pages import fields_of, filled, send, signed_in, url
from tests.inventory.stockroom import SYSTEM, day, move, stock

pytestmark = pytest.mark.usefixtures("stockroom")
THREE_BOLTS = {"sku": "BOLT", "quantity": "3", "location": "A-3"}


@pytest.fixture
def client(manager):
    return signed_in(manager)


def yesterday_at(hour):
    return timezone.make_aware(datetime.combine(day(-1), time(hour)))


def test_a_receipt_takes_its_day_and_cost_and_its_preview_shows_the_value(client, settings):
    settings.COSTING = "fifo"
    line = THREE_BOLTS | {"unit_cost": "1,200"}
    preview = send(client, url("receive"), line, occurred_on=day(-2), _preview="1")
    assert "3,600" in preview.text

    client.post(url("receive"), fields_of(preview))

    movement = Movement.objects.latest("id")
    assert (movement.occurred_on, movement.unit_cost) == (day(-2), 1200)


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"occurred_on": "2999-01-01"}, "occurred_on"),
        ({"occurred_on": "2999-01-01", "counted_at": "9:00"}, "counted_at"),
        ({"counted_at": "24:00"}, "counted_at"),
        ({"counted_at": "6:30 pm"}, "counted_at"),
    ],
)
def test_a_day_or_time_that_cannot_be_is_refused_at_its_field(client, typed, field):
    changes = Change.objects.count()

    refused = send(client, url("count"), THREE_BOLTS, **typed)

    assert list(refused.context["form"].errors) == [field]
    assert Change.objects.count() == changes


@pytest.mark.parametrize("typed", ["9:00", "0900", "９：００", "9時00分"])
def test_what_moved_after_the_time_of_a_count_stays_on_top_of_it(client, typed):
    ledger.apply([ledger.Line("receive", "MILK", 30, "SHOP")], SYSTEM, at=yesterday_at(8))
    line = {"sku": "MILK", "quantity": "25", "location": "SHOP"}
    values = filled(client, url("count"), line, occurred_on=day(-1), counted_at=typed)
    ledger.apply([ledger.Line("issue", "MILK", 10)], SYSTEM, at=yesterday_at(10))

    preview = client.post(url("count"), values | {"_preview": "1"})
    assert "Stock moved while" not in preview.text
    client.post(url("count"), fields_of(preview))

    assert stock("MILK") == {"SHOP": 15}


def test_a_receipts_price_is_corrected_for_the_lines_that_are_given_one(client):
    lines = [ledger.Line("receive", sku, 4, "A-3", unit_cost=100) for sku in ("BOLT", "MILK")]
    receipt = ledger.apply(lines, SYSTEM).change
    address = f"{url('reprice')}?change={receipt.pk}"
    assert address in client.get(url("change_change", receipt.pk)).text

    send(client, address, {}, {"unit_cost": "120"})

    corrected = Movement.objects.get(action="reprice")
    assert (corrected.item.sku, corrected.unit_cost) == ("MILK", 120)
    assert corrected.origin.change == receipt


def test_any_change_with_a_receipt_offers_to_correct_its_price(client):
    issue = ledger.Line("issue", "BOLT", 1)
    mixed = ledger.apply([issue, ledger.Line("receive", "MILK", 4, "A-3")], SYSTEM).change
    plain = ledger.apply([issue], SYSTEM).change

    assert f"{url('reprice')}?change=" in client.get(url("change_change", mixed.pk)).text
    assert f"{url('reprice')}?change=" not in client.get(url("change_change", plain.pk)).text


def test_a_wrong_number_is_answered_with_the_items_receipts(client):
    receipt = move("receive", 4, "A-3", sku="MILK").change

    refused = send(client, url("reprice"), {"sku": "MILK", "unit_cost": "9"}, change_id="9999")

    assert f"The latest are: {receipt.pk} (" in refused.text


def test_without_view_cost_there_is_no_cost_value_or_correction(client, manager):
    ledger.save_item("BOLT", {"unit_cost": 1200})
    manager.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))

    preview = send(client, url("receive"), THREE_BOLTS | {"unit_cost": "7"}, _preview="1")
    client.post(url("receive"), fields_of(preview) | {"lines-0-unit_cost": "7"})

    assert "3,600" not in preview.text
    assert "unit_cost" not in preview.text
    assert url("reprice") not in preview.text
    assert Movement.objects.latest("id").unit_cost != 7
    assert client.get(url("reprice")).status_code == 403
