"""Recalls, sites, packs, returns, repacking and orders, in the forms."""

import pytest
from django.contrib.auth.models import Permission

from inventory import ledger
from inventory.models import Change, Hold, Item, Location, Movement, Pack, UserSite
from tests.inventory.admin.pages import fields_of, item_page, messages_of, send, signed_in, url
from tests.inventory.stockroom import SYSTEM, day, hold, limit_to, move, stock, totals

pytestmark = pytest.mark.usefixtures("stockroom")
CASE = {"name": "case", "size": 12, "barcode": "14901234567891"}


@pytest.fixture
def client(manager):
    return signed_in(manager)


@pytest.fixture
def osaka():
    """A site whose two bins hold 60 and 216 of MILK."""
    site = Location.objects.create(code="OSAKA")
    for code, quantity, days in (("O-1", 60, 10), ("O-2", 216, 90)):
        Location.objects.create(code=code, parent=site)
        move("receive", quantity, code, sku="MILK", lot=f"L{days}", expires_on=day(days))
    return site


def milk(quantity, **more):
    return {"sku": "MILK", "quantity": quantity, **more}


def bolt():
    return Item.objects.get(sku="BOLT")


def test_a_lot_is_blocked_naming_the_orders_left_short_and_unblocked(client, osaka):
    hold("reserve", 100, sku="MILK", reference="SO-1")
    lot = {"sku": "MILK", "lot": "L90"}

    preview = send(client, url("block"), lot, _preview="1")
    done = client.post(url("block"), fields_of(preview), follow=True)
    assert "SO-1 is short of 40 of MILK." in messages_of(done)
    assert Item.objects.get(sku="MILK").blocked == 216

    send(client, url("unblock"), lot)
    assert totals("MILK") == (276, 176, 0)


def test_a_lot_that_another_site_has_too_stays_blocked(client, manager, osaka):
    move("receive", 4, "SHOP", sku="MILK", lot="L90")
    blocked = move("block", None, sku="MILK", lot="L90", actor=limit_to(manager, "OSAKA")).change

    unblocked = send(client, url("unblock"), {"sku": "MILK", "lot": "L90"})
    undone = send(client, url("undo", blocked.pk))

    assert "has stock outside your sites" in unblocked.text
    assert "has stock outside your sites" in undone.text
    assert Item.objects.get(sku="MILK").blocked == 220


def test_an_issue_from_a_site_spans_its_bins_and_can_ask_for_shelf_life(client, osaka):
    send(client, url("issue"), milk(6, location="OSAKA"), min_days_left="30", party="Cafe")
    assert stock("MILK") == {"O-1/L10": 60, "O-2/L90": 210}
    assert Change.objects.latest("id").party == "Cafe"

    send(client, url("issue"), milk(100, location="OSAKA"))
    assert stock("MILK") == {"O-2/L90": 170}


def test_an_order_is_reserved_and_then_issued_as_it_is_picked(client, osaka):
    lines = [milk(100, location="OSAKA"), {"sku": "BOLT", "quantity": 4}]
    send(client, url("reserve"), *lines, reference="SO-1", party="Cafe")
    [order] = client.get(url("pick_reserved_order"), {"term": "cafe"}).json()["results"]

    send(client, f"{url('issue')}?order={order['id']}")

    assert (stock("MILK"), stock()) == ({"O-2/L90": 176}, {"A-3": 6})
    assert set(Hold.objects.values_list("status", flat=True)) == {"fulfilled"}
    assert "Nothing is open" in client.get(url("issue"), {"order": "SO-1"}).text


def test_a_backorder_reserves_more_than_there_is(client):
    line = {"sku": "BOLT", "quantity": 15}
    assert "Only 10" in send(client, url("reserve"), line).text

    warned = send(client, url("reserve"), line, backorder="on")
    assert "not in stock" in warned.context["warnings"][0]
    client.post(url("reserve"), fields_of(warned))

    assert Hold.objects.get().quantity == 15


def test_packs_are_saved_with_the_item_and_then_ordered_and_received(client):
    send(client, item_page(), **{f"pack_list-0-{name}": value for name, value in CASE.items()})
    assert bolt().pack_list == [Pack(**CASE)]
    send(client, item_page(), lead_days="7", min_order="1,200")
    assert (bolt().pack_list, bolt().lead_days, bolt().min_order) == ([Pack(**CASE)], 7, 1200)
    cases = {"sku": "BOLT", "quantity": 3, "unit": "case"}

    send(client, url("receive"), cases)
    send(client, url("expect"), cases | {"unit_cost": "2.5"})

    assert totals() == (46, 46, 36)
    assert (Movement.objects.latest("id").pack, Hold.objects.get().unit_cost) == ("case", 2.5)


@pytest.mark.parametrize(
    "row", [{"name": "case"}, CASE | {"size": "0"}, CASE | {"barcode": "MILK"}]
)
def test_a_bad_pack_is_refused_and_stays_in_the_form(client, row):
    response = send(client, item_page(), **{f"pack_list-1-{name}": row[name] for name in row})

    assert response.context["adminform"].form.errors
    assert fields_of(response)["pack_list-0-name"] == "case"
    assert bolt().pack_list == []


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("4006381333931, 4006381333948", ["4006381333931", "4006381333948"]),
        ("a; b", ["a", "b"]),
        ("4 006381 333979", ["4006381333979"]),
        ("010490123456789410LOT\x1d17350131", ["04901234567894"]),
        ("a-3", []),
    ],
)
def test_barcodes_are_split_cleaned_or_refused(client, typed, saved):
    response = send(client, item_page(), barcode_list=typed)

    assert bolt().barcode_list == saved
    assert saved or "barcode_list" in response.context["adminform"].form.errors


def test_returns_and_repacking_are_recorded_as_such(client):
    two_bolts = {"sku": "BOLT", "quantity": 2}
    send(client, url("issue"), two_bolts, party="Cafe")
    send(client, url("return_in"), two_bolts, party="Cafe")
    send(client, url("return_out"), two_bolts, party="Acme")
    made = milk(1, action="produce", location="SHOP")
    send(client, url("repack"), two_bolts | {"action": "consume"}, made)

    latest = Movement.objects.order_by("id").values_list("action", "quantity")[2:]
    assert list(latest) == [("return_in", 2), ("return_out", -2), ("consume", -2), ("produce", 1)]


def test_a_holds_party_location_and_cost_are_changed(client):
    order = hold("expect", 5)
    page = f"{url('hold_update')}?hold={order.pk}"

    send(client, page, party="Acme", location="SHOP", unit_cost="3")

    order.refresh_from_db()
    assert (order.party, order.location.code, order.unit_cost) == ("Acme", "SHOP", 3)
    assert "not removed" in send(client, page, party="").text


def test_a_shelf_is_added_to_a_site_as_a_change_and_a_circle_is_refused(client, manager, osaka):
    send(client, url("location_add"), code="C1", parent_code="O-1")
    circle = send(client, url("location_change", osaka.pk), parent_code="C1")

    assert Location.objects.get(code="C1").parent.code == "O-1"
    assert Change.log.latest("id").user == manager
    assert list(circle.context["adminform"].form.errors) == ["parent_code"]


def test_a_user_of_one_site_is_shown_and_allowed_no_other(client, manager, osaka):
    UserSite.objects.create(user=manager, location=osaka)
    shelf = Location.objects.get(code="A-3")
    elsewhere = ledger.hold(
        "reserve", [ledger.HoldLine("BOLT", 1)], SYSTEM, reference="SO-9", location="A-3"
    ).holds[0]
    pages = [url(name) for name in ("pick_location", "pick_reserved_order", "location_changelist")]
    pages += [
        f"{url('pick_reserved')}?sku=BOLT",
        f"{url('scan')}?term=BOLT&lots_in=A-3",
        f"{url('count')}?location={shelf.pk}",
        f"{url('count')}?item={bolt().pk}",
        f"{url('discard')}?balance={shelf.balances.get().pk}",
        f"{url('issue')}?hold={elsewhere.pk}",
        f"{url('labels')}?location={shelf.pk}",
    ]

    for page in pages:
        text = client.get(page).text
        assert "A-3" not in text and "SO-9" not in text, page
    assert "error" in client.get(url("scan"), {"term": "A-3"}).json()
    assert client.get(f"{url('hold_update')}?hold={elsewhere.pk}").status_code == 404
    assert client.get(url("location_change", shelf.pk)).status_code == 302
    line = {"sku": "BOLT", "quantity": 1, "location": "A-3", "hold_id": elsewhere.pk}
    refused = send(client, url("issue"), line).text
    assert "Shelf three" not in refused and "SO-9" not in refused
    assert stock() == {"A-3": 10}


def test_without_view_cost_no_form_shows_or_changes_a_cost(client, manager):
    ledger.save_item("BOLT", {"unit_cost": 7654})
    order = ledger.hold("expect", [ledger.HoldLine("BOLT", 1, unit_cost=7654)], SYSTEM).holds[0]
    manager.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))

    for page in (item_page(), url("expect"), f"{url('hold_update')}?hold={order.pk}"):
        assert "unit_cost" not in client.get(page).text
        send(client, page, name="Bolt", unit_cost="1")

    order.refresh_from_db()
    assert (bolt().name, bolt().unit_cost, order.unit_cost) == ("Bolt", 7654, 7654)
