"""Which events each write leaves."""

import pytest
from django.db import transaction

from inventory import ledger
from inventory.models import Item, Location
from inventory.spreadsheets.apply import apply_import
from inventory.spreadsheets.options import Options
from mcp_endpoint.testing import MCPClient
from tests.inventory.api.conftest import line
from tests.inventory.stockroom import SYSTEM, day, hold, move, pass_days


def bolts(on_hand, available):
    return [{"sku": "BOLT", "on_hand": on_hand, "available": available}]


def imported(text):
    apply_import(text.encode(), Options(), SYSTEM)


def test_a_movement_gives_the_new_totals(news):
    change = move("receive", "10.5", "A-3").change
    assert news() == {"stock.changed": {"change_id": change.pk, "items": bolts(10.5, 10.5)}}
    move("transfer", 4, "A-3", to_location="RETURNS")
    assert news()["stock.changed"]["items"] == bolts(10.5, 6.5)
    assert news() == {}


def test_previews_and_rolled_back_writes_leave_none(news, manager):
    preview = MCPClient(manager).call("update_inventory", lines=[line("receive", 5, "A-3")])
    assert not preview.is_error
    with transaction.atomic():
        move("receive", 1, "A-3")
        transaction.set_rollback(True)
    with pytest.raises(ledger.LedgerError):
        move("issue", 1, "A-3")
    assert news() == {}


def test_a_hold_is_told_when_made_fulfilled_and_put_back(news):
    move("receive", 10, "A-3")
    reserved = hold("reserve", 4, reference="SO-1")
    told = news()
    assert told["stock.changed"]["items"] == bolts(10, 6)
    assert told["hold.changed"]["holds"] == [
        {"hold_id": reserved.pk, "sku": "BOLT", "kind": "reserved", "status": "open"}
        | {"quantity": 4, "fulfilled": 0, "reference": "SO-1", "due_on": None}
    ]
    issued = move("issue", 4, hold_id=reserved.pk)
    assert news()["hold.changed"]["holds"][0]["status"] == "fulfilled"
    ledger.undo(issued.change.pk, SYSTEM)
    assert news()["hold.changed"]["holds"][0]["status"] == "open"


def test_items_are_told_when_added_renamed_and_deleted(news):
    ledger.save_item("NUT", {"name": "Nut"}, create=True)
    assert news()["item.changed"]["items"] == [{"sku": "NUT", "action": "created"}]
    ledger.save_item("NUT", {"sku": "NUT-2"})
    told = news()
    assert told["stock.changed"]["items"] == [{"sku": "NUT-2", "on_hand": 0, "available": 0}]
    assert told["item.changed"]["items"] == [
        {"sku": "NUT-2", "action": "updated", "fields": ["sku"], "previous_sku": "NUT"}
    ]
    ledger.record_deletion(Item.objects.get(sku="NUT-2"), SYSTEM)
    assert news()["item.changed"]["items"] == [{"sku": "NUT-2", "action": "deleted"}]


def test_low_stock_is_told_only_on_crossing(news):
    move("receive", 10, "A-3")
    ledger.save_item("BOLT", {"reorder_point": 5})
    move("issue", 4)
    assert "stock.low" not in news()
    move("issue", 1)
    assert news()["stock.low"]["items"] == [bolts(5, 5)[0] | {"on_order": 0, "reorder_point": 5}]
    move("issue", 1)
    expected = hold("expect", 20)
    assert "stock.low" not in news()
    ledger.hold("release", [ledger.HoldLine(hold_id=expected.pk)], SYSTEM)
    assert "stock.low" in news()


def test_an_edit_or_its_undoing_can_cross_too(news):
    move("receive", 10, "A-3")
    ledger.save_item("BOLT", {"reorder_point": 10})
    assert "stock.low" in news()
    ledger.save_item("BOLT", {"reorder_point": 11})
    lowered = ledger.save_item("BOLT", {"reorder_point": 1})
    assert "stock.low" not in news()
    ledger.undo(lowered.change.pk, SYSTEM)
    assert [event["type"] for event in news.events()] == ["item.changed", "stock.low"]


def test_an_import_judges_its_counts_and_reorder_points_together(news):
    move("receive", 10, "A-3")
    move("receive", 10, "A-3", sku="MILK")
    imported("sku,location,quantity,reorder point\nBOLT,A-3,50,20\nMILK,A-3,10,20\n")
    assert [row["sku"] for row in news()["stock.low"]["items"]] == ["MILK"]
    imported("sku,location,quantity\nBOLT,A-3,2\nMILK,A-3,2\n")
    assert [row["sku"] for row in news()["stock.low"]["items"]] == ["BOLT"]


def test_a_large_import_makes_a_few_events(news, monkeypatch):
    monkeypatch.setattr("inventory.events.outbox.ROWS_IN_EVENT", 200)
    imported("sku,name,location,quantity\n" + "".join(f"W{n},W{n},A-3,1.25\n" for n in range(300)))
    events = news.events()
    assert [(event["type"], len(event["data"]["items"])) for event in events] == [
        *[("item.changed", 200), ("item.changed", 100)],
        *[("stock.changed", 200), ("stock.changed", 100)],
    ]
    told = {item.pop("sku"): item for event in events[2:] for item in event["data"]["items"]}
    assert told == {f"W{n}": {"on_hand": 1.25, "available": 1.25} for n in range(300)}


def test_blocking_a_lot(news):
    move("receive", 10, "A-3", lot="L1")
    move("block", None, lot="l1")
    told = news()
    assert told["lot.blocked"]["lots"] == [{"sku": "BOLT", "lot": "L1"}]
    assert told["stock.changed"]["items"] == bolts(10, 0)
    move("unblock", None, lot="L1")
    assert news().keys() == {"lot.unblocked", "stock.changed"}


@pytest.mark.parametrize("written_first", [False, True])
def test_expiry_is_told_once_with_no_worker(news, monkeypatch, written_first):
    expires_on = day(1)
    for location in ("A-3", "SHOP"):
        move("receive", 5, location, lot="L1", expires_on=expires_on)
    ledger.save_item("BOLT", {"reorder_point": 3})
    news()
    pass_days(monkeypatch, 2)
    if written_first:
        move("transfer", 1, "A-3", to_location="RETURNS", lot="L1")
    told = news()
    lot = {"sku": "BOLT", "lot": "L1", "expires_on": str(expires_on)}
    assert told["lot.expired"]["lots"] == [lot]
    assert told["stock.changed"]["items"] == bolts(10, 0)
    assert "stock.low" in told
    move("discard", 1, "SHOP", lot="L1")
    assert news().keys() == {"stock.changed"}


def test_a_location_that_stops_selling_changes_what_is_available(news):
    move("receive", 10, "A-3")
    news()
    ledger.save_location(Location.objects.get(code="A-3"), {"sellable": False}, SYSTEM)
    assert news()["stock.changed"]["items"] == bolts(10, 0)
