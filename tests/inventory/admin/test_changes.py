"""A change's page, and undoing one change or all those of a connection."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from inventory import ledger
from inventory.models import Change, Hold, Item
from tests.inventory.admin.pages import filled, item_page, listed, messages_of, send, signed_in, url
from tests.inventory.stockroom import SYSTEM, day, hold, move, stock

pytestmark = pytest.mark.usefixtures("stockroom")


def edits_on(response):
    """The field, old value and new value of each row."""
    rows = re.findall(r"<td>(.*)</td><td>(.*)</td><td>(.*)</td>\s*</tr>", response.text)
    return [tuple(unescape(strip_tags(cell)) for cell in row) for row in rows]


def last_change():
    return url("change_change", Change.log.latest("id").pk)


@pytest.fixture
def host(clerk):
    return ledger.Actor(clerk, "mcp", "Desk assistant", "desk")


def undo_page(host, **query):
    query = {"connection": f"{host.user.pk}:{host.connection}", "day": day(0)} | query
    return url("undo_connection") + "?" + "&".join(f"{name}={each}" for name, each in query.items())


def test_an_item_edit_shows_its_old_and_new_values_and_is_undone(manager):
    ledger.save_item("BOLT", {"unit_cost": 1200})
    values = {"unit_cost": "1500.5", "active": False, "packs": [{"name": "box", "size": 50}]}
    change = ledger.save_item("BOLT", values, add_aliases=["ボルト"], actor=SYSTEM).change
    client = signed_in(manager)

    page = client.get(last_change())

    assert sorted(edits_on(page)) == [
        ("Active", "on", "off"),
        ("Aliases", "", "ボルト"),
        ("Packs", "", "box (50)"),
        ("Unit cost", "1,200", "1,500.5"),
    ]
    assert sorted(edits_on(client.get(item_page()))[:4]) == sorted(edits_on(page))
    assert url("undo", change.pk) in page.text
    assert ("Unit cost", "1,500.5", "1,200") in edits_on(send(client, url("undo", change.pk)))
    assert Item.objects.get(sku="BOLT").unit_cost == 1200


def test_holds_locations_and_deletions_are_shown_in_the_readers_language(manager):
    client = signed_in(manager, accept_language="ja")

    hold("reserve", 2, reference="SO-1")
    assert {("種別", "", "引当"), ("参照番号", "", "SO-1")} <= set(
        edits_on(client.get(last_change()))
    )
    ledger.save_location("SHOP", {"parent": "A-3"}, SYSTEM)
    assert edits_on(client.get(last_change())) == [("上位の保管場所", "", "A-3")]
    ledger.record_deletion(Item.objects.get(sku="MILK"), SYSTEM)
    assert ("名前", "Oat milk", "") in edits_on(client.get(last_change()))


def test_the_list_has_stock_changes_unless_asked_and_finds_a_number_or_a_reference(viewer):
    moved = move("issue", 1, reference="Order 1042").change
    edited = ledger.save_item("BOLT", {"name": "Bolt"}, actor=SYSTEM).change
    client = signed_in(viewer)

    def found(**query):
        return listed(client.get(url("change_changelist"), query))

    assert found()[0] == moved and found(kind="all")[0] == found(kind="item")[0] == edited
    assert found(q=f"#{moved.pk}") == found(q="ＯＲＤＥＲ 1042") == found(q="der 104") == [moved]


def test_a_manager_previews_and_undoes_all_that_a_connection_did(manager, host):
    earlier = timezone.now() - timedelta(2)
    ledger.apply([ledger.Line("receive", "BOLT", 1, "RETURNS")], host, at=earlier)
    move("discard", 4, "A-3", actor=host)
    ledger.save_item("BOLT", {"name": "Wrong"}, actor=host)
    ledger.hold("reserve", [ledger.HoldLine("BOLT", 1)], host)
    stuck = move("receive", 5, "SHOP", sku="MILK", actor=host).change
    move("issue", 5, sku="MILK")
    move("issue", 1, "A-3", actor=ledger.Actor(host.user, "mcp", "Other", "other"))
    client, changes = signed_in(manager), Change.log.count()

    preview = client.get(undo_page(host))

    assert len(preview.context["undone"]) == 3
    assert [change for change, _reason in preview.context["left"]] == [stuck]
    assert ("Name", "Wrong", "Hex bolt M6") in edits_on(preview)
    assert Change.log.count() == changes

    done = send(client, undo_page(host), reason="Misled")

    assert messages_of(done)[0] == "3 changes are undone."
    assert [change for change, _reason in done.context["left"]] == [stuck]
    assert stock() == {"A-3": 9, "RETURNS": 1}
    assert Item.objects.get(sku="BOLT").name == "Hex bolt M6"
    assert Hold.objects.get().status == "released"
    assert "There is nothing to undo" in done.text


def test_a_change_made_after_the_preview_is_not_undone_unseen(manager, host):
    move("issue", 1, actor=host)
    client = signed_in(manager)
    form = filled(client, undo_page(host))
    move("issue", 2, actor=host)

    client.post(undo_page(host), form)
    again = client.post(undo_page(host), form, follow=True)

    assert stock() == {"A-3": 8}
    assert len(again.context["undone"]) == 1


def test_a_changes_page_leads_to_undoing_it_and_what_came_after(manager, host):
    before = timezone.now() - timedelta(seconds=2)
    ledger.apply([ledger.Line("receive", "BOLT", 1, "SHOP")], host, at=before)
    move("issue", 2, "A-3", actor=host)
    client = signed_in(manager)

    preview = client.get(client.get(last_change()).context["undo_connection_url"])

    assert len(preview.context["undone"]) == 1


def test_only_a_manager_undoes_a_connection_and_a_bad_choice_is_named(manager, host):
    move("issue", 1, actor=host)

    assert signed_in(host.user).get(undo_page(host)).status_code == 403
    for field, value in {"connection": "9:gone", "day": "06/31", "time": "25:00"}.items():
        address = undo_page(host, **{field: value})
        response = signed_in(manager).post(address, {"token": "t", "previewed": "1 2"})
        assert list(response.context["chooser"].errors) == [field]
    assert stock() == {"A-3": 9}
