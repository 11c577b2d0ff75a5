"""The audit log's list, and an entry's page."""

import pytest

from inventory.models import Location, UserSite
from mcp_endpoint.models import AuditEntry
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, words
from tests.inventory.admin.pages import url

pytestmark = pytest.mark.usefixtures("stockroom")
LOG = "/admin/mcp_endpoint/auditentry/"


def receive(user, quantity=7):
    lines = [{"action": "receive", "sku": "bolt", "quantity": quantity, "location": "A-3"}]
    applied = MCPClient(user).apply("update_inventory", lines=lines, reason="Late delivery")
    return applied.data["result"]["change_id"]


def page_of(**conditions):
    return f"{LOG}{AuditEntry.objects.filter(**conditions).earliest('pk').pk}/change/"


def rows(user, query=""):
    return list(Browser(user).get(LOG + query).context["cl"].result_list)


def test_an_entry_reads_as_its_change_and_says_when_that_is_undone(manager, clerk):
    change_id, browser = receive(clerk), Browser(manager)
    entry, undo = page_of(outcome="applied"), url("undo", change_id)

    page = browser.get(entry)
    readable = words(page).partition("as it was recorded")[0]
    assert all(text in readable for text in ("Hex bolt M6", "A-3", "+7", "Late delivery", "clerk"))
    assert "{" not in readable and "Undone" not in readable
    assert url("change_change", change_id) in page.text and undo in page.text

    undone = MCPClient(manager).apply("undo_change", change_id=change_id).data["result"]
    page = browser.get(entry)
    assert "Undone by" in words(page) and undo not in page.text
    assert url("change_change", undone["change_id"]) in page.text
    assert "Receive: Hex bolt M6 undone" in browser.read(LOG)


def test_an_item_edit_shows_old_and_new_values(manager):
    MCPClient(manager).apply("save_item", sku="BOLT", supplier="Acme")

    readable = Browser(manager).read(page_of(outcome="applied")).partition("as it was recorded")[0]
    assert "Supplier" in readable and "Acme" in readable


def test_calls_that_changed_nothing_name_their_items_as_text(manager):
    host = MCPClient(manager)
    host.call("get_item", sku="bolt")
    host.call("get_item", sku='<marquee>"')

    page = Browser(manager).get(LOG)
    assert "Hex bolt M6" in words(page) and '“<marquee>"”' in words(page)
    assert "<marquee" not in page.text


def test_a_result_that_was_stored_cut_short_still_leads_to_its_change(manager):
    change_id = receive(manager)
    entry = AuditEntry.objects.get(outcome="applied")
    AuditEntry.objects.update(change=entry.change[:-40], arguments=entry.arguments[:40])

    assert url("undo", change_id) in Browser(manager).get(page_of(pk=entry.pk)).text


def test_the_list_filters_by_user_and_by_host(manager, clerk):
    receive(clerk)
    receive(manager, 8)
    AuditEntry.objects.filter(user=clerk).update(client_name="Claude")

    assert {each.username for each in rows(manager, "?user=MANAGER")} == {"manager"}
    assert {each.username for each in rows(manager, "?host=Claude")} == {"clerk"}
    assert "?host=Claude" in Browser(manager).get(LOG).text


def test_someone_with_sites_sees_only_their_own_calls(manager, clerk):
    receive(clerk)
    MCPClient(manager).call("get_item", sku="BOLT")
    UserSite.objects.create(user=manager, location=Location.objects.get(code="A-3"))

    assert [each.username for each in rows(manager)] == ["manager"]
    assert Browser(manager).get(page_of(outcome="applied")).status_code == 302


def test_someone_without_view_cost_sees_no_entry_that_names_money(manager):
    MCPClient(manager).apply("save_item", sku="BOLT", unit_cost=4321)
    receive(manager)
    group = manager.groups.get()
    group.permissions.remove(group.permissions.get(codename="view_cost"))

    assert [(each.name, each.outcome) for each in rows(manager)] == [
        ("update_inventory", "previewed")
    ]
