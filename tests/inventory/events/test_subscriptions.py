from urllib.parse import quote

import pytest

from inventory import ledger
from inventory.events.subscriptions import ITEM, LOCATION, SUMMARY
from mcp_endpoint.calls.local import local_caller, local_request
from mcp_endpoint.calls.subscriptions.watching import Watch
from mcp_endpoint.core.call import Call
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


class Listener:
    """Each call gives the watched URIs that it would be told of since the last."""

    def __init__(self, user, *uris):
        caller = local_caller(user, ["inventory:read"], local_request(), "http")
        self.watch = Watch(Call(caller, "subscriptions/listen", {}))
        for uri in uris:
            self.watch.add(uri)
        assert self.watch.uris == list(uris)
        ResourceUpdate.objects.all().delete()

    def __call__(self):
        self.watch.announce(uri for each in ResourceUpdate.objects.all() for uri in each.uris)
        ResourceUpdate.objects.all().delete()
        return [uri for uri in sorted(self.watch.due) if self.watch.has_changed(uri)]


@pytest.mark.parametrize("name", ["4901234567894", "Hex bolt M6", "六角ボルト", "ｂｏｌｔ"])
def test_an_item_and_a_location_are_heard_of_under_any_of_their_names(viewer, name):
    ledger.save_item("BOLT", {"barcodes": ["4901234567894"], "aliases": ["六角ボルト"]})
    item, location = ITEM.format(sku=quote(name)), LOCATION.format(code="Shelf%20three")
    news = Listener(viewer, item, location)
    move("receive", 1, "A-3")
    assert news() == [item, location]
    move("receive", 1, "SHOP", sku="MILK")
    assert news() == []


def test_a_barcode_is_followed_to_another_item(viewer):
    ledger.save_item("BOLT", {"barcodes": ["4901234567894"]})
    news = Listener(viewer, uri := ITEM.format(sku="4901234567894"))
    ledger.save_item("BOLT", {"barcodes": []})
    assert news() == [uri]
    ledger.save_item("MILK", {"barcodes": ["4901234567894"]})
    assert news() == [uri]
    move("receive", 1, "A-3", sku="MILK")
    assert news() == [uri]


def test_a_resource_that_has_grown_too_large_is_told_of_once(viewer, endpoint_options):
    news = Listener(viewer, uri := ITEM.format(sku="BOLT"))
    endpoint_options(RESULT_BUDGET_BYTES=50)
    for expected in ([uri], []):
        move("receive", 1, "A-3")
        assert news() == expected
