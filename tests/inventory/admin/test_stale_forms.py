"""Nobody overwrites a colleague, and a warning comes before anything is saved."""

import pytest
from django.contrib.auth.models import Group, Permission
from django.urls import reverse
from oauth2_provider.models import Application

from inventory import ledger
from inventory.models import Change, Item, Location
from mcp_endpoint.models import ApprovalRule
from tests.inventory.admin.pages import fields_of, filled, item_page, send, signed_in, url
from tests.inventory.stockroom import SYSTEM, day, hold, move, stock, totals

pytestmark = pytest.mark.usefixtures("stockroom")
THREE_BOLTS = {"sku": "BOLT", "quantity": "3"}


@pytest.fixture
def client(manager):
    return signed_in(manager)


def shelf():
    return Location.objects.get(code="A-3")


@pytest.mark.parametrize("previewed", [True, False])
def test_a_count_is_told_that_stock_moved_since_the_form_was_opened(client, previewed):
    move("receive", 15, "A-3")
    values = filled(client, url("count"), {"sku": "BOLT", "quantity": "25"})
    if previewed:
        values = fields_of(client.post(url("count"), values | {"_preview": "1"}))
    move("issue", 10)

    told = client.post(url("count"), values)
    assert "went from 25 to 15" in told.context["warnings"][0]
    move("issue", 1)
    told = client.post(url("count"), fields_of(told))
    assert "went from 25 to 14" in told.context["warnings"][0]
    assert stock() == {"A-3": 14}

    client.post(url("count"), fields_of(told))
    assert stock() == {"A-3": 25}


def test_a_count_is_not_stopped_by_movements_of_other_stock(client):
    values = filled(client, url("count"), THREE_BOLTS | {"location": "A-3"})
    move("receive", 5, "SHOP")

    assert client.post(url("count"), values).status_code == 302


def test_ticks_on_uncounted_stock_are_asked_for_again_after_a_refusal(client):
    move("receive", 4, "A-3", sku="MILK")
    asked = send(client, url("count"), THREE_BOLTS | {"location": "A-3"})
    ticked = fields_of(asked) | {"zero": asked.context["uncounted"][0][0]}
    refused = client.post(url("count"), ticked | {"lines-0-quantity": "x"})

    again = client.post(url("count"), fields_of(refused) | {"lines-0-quantity": "3"})

    assert "MILK" in again.context["uncounted"][0][1]


def test_a_holds_quantity_is_not_replaced_unseen_after_a_delivery(client):
    order = hold("expect", 60)
    page = f"{url('hold_update')}?hold={order.pk}"
    values = filled(client, page, quantity="50")
    move("receive", 40, hold_id=order.pk)

    told = client.post(page, values)
    assert "“20”" in told.context["form"].errors["quantity"][0]
    assert totals()[2] == 20

    client.post(page, fields_of(told))
    assert totals()[2] == 50


def test_saving_a_location_keeps_what_a_colleague_changed_meanwhile(client):
    page = url("location_change", shelf().pk)
    values = filled(client, page, name="Top shelf")
    ledger.save_location("A-3", {"sellable": False, "parent": "SHOP"}, SYSTEM)

    assert client.post(page, values).status_code == 302

    assert (shelf().name, shelf().sellable, shelf().parent.code) == ("Top shelf", False, "SHOP")


def test_two_edits_of_one_field_of_a_location_ask_first(client):
    page = url("location_change", shelf().pk)
    values = filled(client, page, name="Mine")
    ledger.save_location("A-3", {"name": "Theirs"}, SYSTEM)

    assert "Theirs" in client.post(page, values).context["adminform"].form.errors["name"][0]
    assert shelf().name == "Theirs"


def test_renaming_a_role_does_not_give_back_a_permission_that_was_taken_away(admin_client):
    role = Group.objects.get(name="Clerk")
    page = reverse("admin:auth_group_change", args=[role.pk])
    shown = list(role.permissions.values_list("pk", flat=True))
    values = filled(admin_client, page, name="Picker", permissions=shown)
    role.permissions.remove(Permission.objects.get(codename="view_cost"))

    admin_client.post(page, values)

    assert Group.objects.get(name="Picker").permissions.count() == len(shown) - 1


def test_saving_an_approval_rule_keeps_a_limit_that_was_lowered_meanwhile(admin_client):
    rule = ApprovalRule.objects.create(measure="writes", limit=50)
    page = reverse("admin:mcp_endpoint_approvalrule_change", args=[rule.pk])
    values = filled(admin_client, page, period="day")
    ApprovalRule.objects.update(limit=5)

    admin_client.post(page, values)

    assert ApprovalRule.objects.values_list("period", "limit").get() == ("day", 5)


def test_renaming_an_app_keeps_an_address_that_was_replaced_meanwhile(admin_client):
    app = Application.objects.create(
        name="Old",
        client_type="public",
        authorization_grant_type="authorization-code",
        redirect_uris="https://old.example/back",
    )
    page = reverse("admin:oauth2_provider_application_change", args=[app.pk])
    values = filled(admin_client, page, name="New")
    Application.objects.update(redirect_uris="https://new.example/back")

    admin_client.post(page, values)

    assert Application.objects.get(name="New").redirect_uris == "https://new.example/back"


def test_a_warning_stops_the_first_submission_and_a_new_one_stops_the_second(client):
    hold("expect", 5, reference="PO-1")

    first = send(client, url("receive"), THREE_BOLTS)
    assert "stays on order" in first.context["warnings"][0]
    expired = {"lines-0-lot": "L1", "lines-0-expires_on": day(-1)}
    second = client.post(url("receive"), fields_of(first) | expired)
    assert "expired" in second.text
    assert Change.objects.count() == 1

    client.post(url("receive"), fields_of(second))
    assert stock() == {"A-3": 10, "A-3/L1": 3}


def test_a_warning_stops_an_item_and_a_hold_too(client):
    item = send(client, item_page(), unit="box")
    order = send(client, url("expect"), THREE_BOLTS, due_on=day(-1))
    assert "not converted" in item.text
    assert "has passed" in order.text
    assert (Item.objects.get(sku="BOLT").unit, totals()[2]) == ("pcs", 0)

    client.post(item_page(), fields_of(item))
    client.post(url("expect"), fields_of(order))
    assert (Item.objects.get(sku="BOLT").unit, totals()[2]) == ("box", 3)


def test_the_rest_of_a_part_delivered_order_is_received_without_a_warning(client):
    hold("expect", 10, reference="PO-1")
    page = f"{url('receive')}?order=PO-1"

    send(client, page, {"quantity": "6"})
    assert totals() == (16, 16, 4)
    send(client, page)
    assert totals() == (20, 20, 0)


def test_a_preview_and_the_change_show_the_expiry(client):
    line = THREE_BOLTS | {"lot": "L1", "expires_on": "2099/1/31"}

    preview = send(client, url("receive"), line, _preview="1")
    change = client.post(url("receive"), fields_of(preview), follow=True)

    assert "<time>2099-01-31</time>" in preview.text
    assert "<time>2099-01-31</time>" in change.text
