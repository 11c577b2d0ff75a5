from inventory import ledger
from inventory.events.subscriptions import ITEM, LOCATION, SUMMARY
from mcp_endpoint.models import ResourceUpdate
from tests.inventory.stockroom import SYSTEM, add_sites, hold, move


def announced():
    return set(ResourceUpdate.objects.latest("pk").uris) - {SUMMARY}


def test_a_movement_names_its_item_and_its_location():
    add_sites()
    ledger.save_item("A/B 1", {"name": "Odd"}, create=True)
    move("receive", 1, "A-3", sku="A/B 1")
    assert announced() == {"inventory://items/A%2FB%201", "inventory://locations/A-3"}
    move("receive", 1, "O-1")
    assert announced() == {"inventory://items/BOLT", LOCATION}
    assert SUMMARY in ResourceUpdate.objects.latest("pk").uris


def test_holds_and_edits_name_what_they_can_change():
    hold("expect", 1)
    assert announced() == {"inventory://items/BOLT"}
    ledger.save_item("BOLT", {"sku": "B6"})
    assert announced() == {"inventory://items/BOLT", "inventory://items/B6", LOCATION}
    ledger.save_location("A-3", {"code": "A-4"}, SYSTEM)
    assert announced() == {ITEM, LOCATION}
