"""A week of an operations lead's requests, each in at most two calls and a confirmation."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from inventory import ledger
from inventory.models import Hold, Item
from tests.inventory.api.conftest import columns, line
from tests.inventory.stockroom import SYSTEM, day, hold, move, stock, totals


def add(sku, name, **values):
    return ledger.save_item(sku, {"name": name, **values}, create=True).item


def days_ago(days, *line_parts, user=None):
    actor = ledger.Actor(user) if user else SYSTEM
    ledger.apply([ledger.Line(*line_parts)], actor, at=timezone.now() - timedelta(days))


def test_how_many_gloves_are_left_asked_in_japanese(host):
    add("GL-1", "作業用軍手 L", unit="双")
    move("receive", 36, "A-3", sku="GL-1")
    hold("reserve", 6, sku="GL-1")
    result = host.call("search_inventory", query="軍手")
    assert result.data == {
        "results": [
            {
                "sku": "GL-1",
                "name": "作業用軍手 L",
                "unit": "双",
                "on_hand": 36,
                "available": 30,
                "locations": [{"location": "A-3", "quantity": 36}],
            }
        ]
    }
    assert "GL-1 | 作業用軍手 L | 双 | 36 | 30 | location=A-3, quantity=36" in result.text


def test_what_is_this_barcode(host):
    add("JL-1", "寒天ｾﾞﾘｰ", barcodes=["4900000000016"])
    found = host.call("search_inventory", query="4900000000016").data["results"]
    assert columns(found, "name") == [("寒天ｾﾞﾘｰ",)]
    assert host.call("get_item", sku="4900000000016").data["sku"] == "JL-1"


def test_what_is_on_a_shelf(host):
    move("receive", 5, "A-3")
    move("receive", 7, "SHOP", sku="MILK")
    report = host.call("stock_report", kind="location", location="a-3").data
    assert (report["count"], columns(report["results"], "sku", "quantity")) == (1, [("BOLT", 5)])


def test_three_cases_of_24_arrived(host):
    move("receive", 24, "A-3")
    result = host.apply("update_inventory", lines=[line("receive", 3, pack_size=24)]).data["result"]
    assert columns(result["lines"], "location", "before", "after", "difference") == [
        ("A-3", 24, 96, 72)
    ]
    assert result["warnings"] == []


def test_book_a_delivery_note_that_has_names_and_no_skus(host):
    names = [add(f"W-{size}", f"Washer {size} mm").name for size in range(1, 16)]
    lines = [line("receive", 10, "A-3", sku=name.upper()) for name in names]
    result = host.apply("update_inventory", lines=lines, reference="DN-7").data["result"]
    assert columns(result["lines"], "name", "after") == [(name, 10) for name in names]
    again = host.call("update_inventory", lines=lines, reference="dn-7")
    assert f"already booked, as change {result['change_id']}" in again.text


def test_received_a_lot_with_an_expiry_date(host):
    received = line("receive", 8, "A-3", sku="MILK", lot="L12", expires_on=str(day(96)))
    host.apply("update_inventory", lines=[received])
    assert host.call("get_item", sku="Oat milk").data["balances"] == [
        {"location": "A-3", "lot": "L12", "expires_on": str(day(96)), "quantity": 8}
    ]


def test_ship_five_earliest_expiry_first(host):
    for lot, days in [("LATE", 60), ("GONE", -1), ("SOON", 5)]:
        move("receive", 3, "A-3", sku="MILK", lot=lot, expires_on=day(days))
    result = host.apply("update_inventory", lines=[line("issue", 5, sku="MILK")]).data["result"]
    assert columns(result["lines"], "lot", "difference") == [("SOON", -3), ("LATE", -2)]


def test_move_ten_to_the_shop(host):
    move("receive", 25, "A-3")
    host.apply("update_inventory", lines=[line("transfer", 10, to_location="the shop")])
    assert stock() == {"A-3": 15, "SHOP": 10}


@pytest.mark.parametrize("quantity", [0.25, "0.25"])
def test_used_a_quarter_of_a_kilogram(host, quantity):
    add("FLOUR", "Flour", unit="kg")
    move("receive", 1, "A-3", sku="FLOUR")
    in_grams = host.call("update_inventory", lines=[line("issue", 250, sku="FLOUR", unit="g")])
    assert "FLOUR is counted in kg, not g" in in_grams.text
    host.apply("update_inventory", lines=[line("issue", quantity, sku="FLOUR", unit="kg")])
    assert stock("FLOUR") == {"A-3": Decimal("0.75")}


def test_two_broke(host):
    move("receive", 9, "A-3")
    host.apply("update_inventory", lines=[line("discard", 2)], reason="Dropped")
    newest = host.call("list_movements", limit=1).data["results"]
    assert columns(newest, "action", "quantity", "reason", "user", "via", "client") == [
        ("discard", -2, "Dropped", "manager", "mcp", "Personal token")
    ]


def test_a_count_shows_its_difference_first(host):
    move("receive", 50, "A-3")
    preview = host.call("update_inventory", lines=[line("count", 47)]).data
    assert columns(preview["result"]["lines"], "before", "after", "difference") == [(50, 47, -3)]
    assert "change_id" not in preview["result"]
    assert stock() == {"A-3": 50}


def test_undo_that(host):
    move("receive", 50, "A-3")
    done = host.apply("update_inventory", lines=[line("issue", 4)]).data["result"]
    undone = host.apply("undo_change", change_id=done["change_id"]).data["result"]
    assert (undone["undoes"], stock()) == (done["change_id"], {"A-3": 50})
    assert "already undone" in host.call("undo_change", change_id=done["change_id"]).text
    history = host.call("list_movements", change_id=done["change_id"]).data["results"]
    assert columns(history, "undone_by") == [(undone["change_id"],)]


def test_hold_six_for_an_order_until_friday(host):
    move("receive", 10, "A-3")
    order = {"reference": "1042", "due_on": str(day(4)), "lines": [{"sku": "BOLT", "quantity": 6}]}
    [held] = host.apply("hold_stock", action="reserve", **order).data["result"]["holds"]
    assert (held["hold_id"], held["due_on"]) == (Hold.objects.get().pk, str(day(4)))
    assert totals() == (10, 4, 0)


def test_the_order_was_collected(host):
    move("receive", 6, "A-3")
    hold("reserve", 6, reference="1042")
    [held] = host.call("stock_report", kind="holds", reference="1042").data["results"]
    host.apply("update_inventory", lines=[line("issue", 6, hold_id=held["hold_id"])])
    assert (totals(), Hold.objects.get().status) == ((0, 0, 0), "fulfilled")


def test_the_order_was_cancelled(host):
    move("receive", 6, "A-3")
    hold("reserve", 6, reference="1042")
    host.apply("hold_stock", action="release", reference="1042")
    assert totals() == (6, 6, 0)


def test_what_to_reorder_by_supplier(host):
    add("N-1", "Nut", supplier="Zeta", reorder_point=5, reorder_quantity=100, unit_cost="0.1")
    add("N-2", "Wing nut", supplier="Alpha", reorder_point=0, reorder_quantity=20)
    report = host.call("stock_report", kind="reorder").data
    assert columns(report["results"], "supplier", "sku", "suggested_quantity") == [
        ("Alpha", "N-2", 20),
        ("Zeta", "N-1", 100),
    ]
    assert report["totals"]["estimated_cost"] == 10


def test_ordered_a_hundred_due_tuesday(host):
    Item.objects.filter(sku="BOLT").update(reorder_point=10)
    lines = [{"sku": "BOLT", "quantity": 100}]
    host.apply("hold_stock", action="expect", lines=lines, due_on=str(day(3)))
    assert host.call("get_item", sku="BOLT").data["on_order"] == 100
    assert host.call("stock_report", kind="reorder").data["count"] == 0


def test_what_expires_within_thirty_days(host):
    for days in (31, 30, -2):
        move("receive", 1, "A-3", sku="MILK", lot=f"D{days}", expires_on=day(days))
    rows = host.call("stock_report", kind="expiring", within_days=30).data["results"]
    assert columns(rows, "lot", "expired") == [("D-2", True), ("D30", False)]


def test_who_took_these_yesterday_and_what_moved_most(host, clerk, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    days_ago(9, "receive", "BOLT", 90, "A-3")
    days_ago(9, "receive", "MILK", 90, "A-3")
    days_ago(8, "issue", "BOLT", 50)
    days_ago(1, "issue", "BOLT", 2, user=clerk)
    days_ago(0, "issue", "BOLT", 1)
    days_ago(0, "issue", "MILK", 7)
    yesterday = {"since": str(day(-1)), "until": str(day(-1))}
    taken = host.call("list_movements", sku="BOLT", action="issue", **yesterday).data["results"]
    assert columns(taken, "user", "quantity") == [("clerk", -2)]
    assert taken[0]["at"].endswith("+09:00")
    most = host.call("stock_report", kind="top_movers", since=str(day(-6))).data["results"]
    assert columns(most, "sku", "quantity") == [("MILK", 7), ("BOLT", 3)]


def test_what_the_stock_is_worth_now_and_was_last_month(host):
    host.apply("save_item", sku="BOLT", unit_cost="2.5")
    days_ago(70, "receive", "BOLT", 100, "A-3")
    move("issue", 40)
    now = host.call("stock_report", kind="valuation").data
    then = host.call("stock_report", kind="valuation", as_of=str(day(-31))).data
    assert columns([now["totals"], then["totals"]], "quantity", "value") == [(60, 150), (100, 250)]
    assert "unit cost on that day" in then["note"]
