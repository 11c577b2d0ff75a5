from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from inventory import ledger
from inventory.access import Scope
from inventory.admin.items.overview import closing_stock
from inventory.admin.widgets.charts import last_days
from inventory.models import Item, Location
from tests.inventory.admin.pages import fields_of, filled, item_page, listed, send, signed_in, url
from tests.inventory.stockroom import SYSTEM, hold, move, totals

pytestmark = pytest.mark.usefixtures("stockroom")


@pytest.fixture
def client(manager):
    return signed_in(manager)


def bolt():
    return Item.objects.get(sku="BOLT")


def skus(client, **query):
    return [item.sku for item in listed(client.get(url("item_changelist"), query))]


def test_a_new_item_with_barcodes_and_aliases_is_added_once_and_can_be_found(client):
    new = {
        "sku": "004217",
        "name": "軍手",
        "barcode_list": "111\r\n\r\n222",
        "alias_list": "ぐんて",
    }
    values = filled(client, url("item_add"), unit_cost="0.25", **new)

    answers = [client.post(url("item_add"), values).status_code for _ in range(2)]

    assert answers == [302, 302]
    item = Item.objects.get(sku="004217")
    assert (item.barcode_list, item.unit_cost) == (["111", "222"], Decimal("0.25"))
    assert skus(client, q="ｸﾞﾝﾃ") == ["004217"]


@pytest.mark.parametrize(
    ("field", "value"), [("sku", "ｍｉｌｋ"), ("barcode_list", "MILK"), ("unit_cost", "-1")]
)
@pytest.mark.parametrize("adding", [True, False])
def test_a_refused_value_is_shown_at_its_field(client, adding, field, value):
    page = url("item_add") if adding else item_page()
    response = send(client, page, **{"sku": "NEW", "name": "New", field: value})

    assert list(response.context["adminform"].form.errors) == [field]
    assert not Item.objects.filter(name="New").exists()


def test_saving_keeps_the_stock_and_the_fields_that_others_changed_meanwhile(client):
    values = filled(client, item_page(), name="Bolt")
    move("issue", 4)
    ledger.save_item("BOLT", {"supplier": "Acme", "notes": "a\nb"}, add_barcodes=["111"])

    assert client.post(item_page(), values).status_code == 302

    assert (bolt().name, bolt().supplier, bolt().barcode_list) == ("Bolt", "Acme", ["111"])
    assert totals() == (6, 6, 0)
    assert LogEntry.objects.get().get_change_message() == "Changed Name."


def test_saving_untouched_values_changes_nothing(client):
    ledger.save_item("BOLT", {"notes": "a\nb", "unit_cost": "1.50"}, add_aliases=["z", "a"])

    send(client, item_page())

    assert (bolt().notes, bolt().alias_list) == ("a\nb", ["z", "a"])
    assert LogEntry.objects.get().get_change_message() == "No fields changed."


def test_two_edits_of_one_field_ask_before_the_later_replaces_the_earlier(client):
    values = filled(client, item_page(), supplier="Mine", name="Bolt")
    ledger.save_item("BOLT", {"supplier": "Theirs"})

    response = client.post(item_page(), values)
    assert "Theirs" in response.context["adminform"].form.errors["supplier"][0]
    assert (bolt().supplier, bolt().name) == ("Theirs", "Hex bolt M6")

    client.post(item_page(), fields_of(response))
    assert (bolt().supplier, bolt().name) == ("Mine", "Bolt")


def test_search_puts_an_exact_code_first_as_the_tools_do(client):
    ledger.save_item("A-1", {"name": "Frother for milk"}, create=True)
    ledger.save_item("MILK", {"name": "Oat drink"})

    assert skus(client, q="milk") == ["MILK", "A-1"]
    assert skus(client, q="milk", o="1") == ["A-1", "MILK"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"stock": "reorder"}, ["MILK"]),
        ({"stock": "in"}, ["BOLT"]),
        ({"stock": "out"}, ["MILK"]),
        ({"stock": "reserved"}, ["BOLT"]),
        ({"stock": "ordered"}, []),
        ({"category": "drinks"}, ["MILK"]),
        ({"supplier": "Nobody"}, []),
        ({"location": "ａ-3"}, ["BOLT"]),
        ({"location": "SHOP"}, []),
    ],
)
def test_the_list_is_filtered(client, query, found):
    ledger.save_item("MILK", {"category": "Drinks", "reorder_point": 2})
    hold("reserve", 1)

    assert skus(client, **query) == found


def test_the_page_of_an_item_shows_all_about_it_to_a_viewer(viewer):
    esa_url = "https://team.esa.io/posts/1"
    ledger.save_item("BOLT", {"esa_url": esa_url}, add_barcodes=["4901234567894"])
    hold("reserve", 2, reference="SO-1042")
    move("receive", 1, "SHOP", lot="L12", reference="DN-7")

    page = signed_in(viewer).get(item_page()).text

    for fact in ("4901234567894", "SO-1042", "L12", "DN-7", f'href="{esa_url}"', "<rect"):
        assert fact in page
    assert 'name="_save"' not in page


def test_the_chart_has_what_was_on_hand_at_the_end_of_each_day():
    for days_ago, action, quantity in ((9, "receive", 5), (2, "issue", "0.1"), (1, "receive", 3)):
        line = ledger.Line(action, "MILK", quantity, "SHOP")
        ledger.apply([line], SYSTEM, occurred_on=timezone.localdate() - timedelta(days_ago))
    days = last_days(4)

    closing = closing_stock(Scope().items().get(sku="MILK"), days, Scope())

    assert [str(closing[day]) for day in days] == ["5.0", "4.9", "7.9", "7.9"]


def test_whatever_has_a_history_cannot_be_deleted_even_by_a_superuser(admin_client, clerk, manager):
    move("issue", 1, actor=ledger.Actor(clerk))
    send(signed_in(manager), item_page(), name="Bolt")

    for row in (bolt(), Location.objects.get(code="A-3"), clerk, manager):
        page = reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_delete", args=[row.pk])
        assert "instead" in admin_client.post(page, {"post": "yes"}).text
        assert type(row).objects.filter(pk=row.pk).exists()

    ticked = {"action": "delete_selected", "_selected_action": [clerk.pk], "post": "yes"}
    admin_client.post(reverse("admin:auth_user_changelist"), ticked)
    assert User.objects.filter(pk=clerk.pk).exists()


def test_an_item_that_was_never_used_can_be_deleted(client):
    milk = ledger.save_item("MILK", {}, add_barcodes=["111"]).item

    client.post(url("item_delete", milk.pk), {"post": "yes"})

    assert skus(client) == ["BOLT"]
    assert skus(client, q="111") == []


def test_making_a_location_unsellable_lowers_what_is_available(client):
    page = url("location_change", Location.objects.get(code="A-3").pk)

    warned = send(client, page, sellable="")
    client.post(page, fields_of(warned))

    assert totals() == (10, 0, 0)
