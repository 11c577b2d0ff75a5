from datetime import UTC, date, datetime
from decimal import Decimal as D
from fractions import Fraction

import pytest

from inventory import ledger
from inventory.models import MAX_QUANTITY
from inventory.reports import KINDS, ReportError, report


def column(result, *names):
    return [tuple(row[name] for name in names) for row in result.rows]


def test_reorder_counts_what_is_available_and_on_order(shop):
    shop.item("no-row", reorder_point=0)
    shop.item("at-point", 5, reorder_point=5)
    shop.item("above", 6, reorder_point=5)
    shop.item("no-point")
    shop.item("inactive", reorder_point=5, active=False)
    shop.item("reserved", 6, reorder_point=5)
    shop.hold("reserve", "reserved", 1)
    shop.item("ordered", reorder_point=5)
    shop.hold("expect", "ordered", 6)
    shop.item("returned", reorder_point=5)
    shop.move("receive", "returned", 9, "RET")
    assert {sku for (sku,) in column(report("reorder"), "sku")} == {
        *("no-row", "at-point", "reserved", "returned")
    }


@pytest.mark.parametrize(
    ("fields", "suggested"),
    [
        ({"reorder_quantity": 50}, 50),
        ({"reorder_quantity": 4}, 12),
        ({"pack_size": 24}, 24),
        ({"reorder_quantity": 0, "pack_size": D("2.5")}, 10),
        ({}, 9),
    ],
)
def test_the_suggested_quantity_lifts_the_item_above_its_point(shop, fields, suggested):
    shop.item("A", 2, reorder_point=10, **fields)
    assert column(report("reorder"), "suggested_quantity") == [(suggested,)]
    shop.hold("expect", "A", suggested)
    assert report("reorder").count == 0


def test_reorder_goes_by_supplier_and_totals_every_page(shop):
    shop.item("A", reorder_point=1, supplier="Zenith", unit_cost=D("0.1"), category="Tools")
    shop.item("B", reorder_point=1, supplier="Acme", category="Tools")
    shop.item("C", reorder_point=2, supplier="Acme", unit_cost=D("0.7"), category="tools")
    whole, filtered = report("reorder", limit=2), report("reorder", category="ＴＯＯＬＳ")
    assert column(whole, "sku", "estimated_cost") == [("B", None), ("C", D("2.1"))]
    totals = {"suggested_quantity": 7, "estimated_cost": D("2.3"), "uncosted_items": 1}
    assert (whole.count, whole.totals) == (filtered.count, filtered.totals) == (3, totals)
    assert report("reorder", supplier="acme").count == 2


def test_an_unknown_supplier_is_an_empty_report_that_names_near_ones(shop):
    shop.item("A", reorder_point=1, supplier="Acme Trading")
    result = report("reorder", supplier="acme")
    assert (result.count, result.rows, result.totals["estimated_cost"]) == (0, [], 0)
    assert "No item has this supplier. Near: Acme Trading." in result.note


def test_expiring_lists_lots_in_stock_earliest_first_with_expired_ones(shop):
    shop.item("A", 9, unit_cost=2)
    for lot, days in [("edge", 30), ("late", 31), ("old", -1), ("today", 0), ("gone", 3)]:
        shop.move("receive", "A", 2, lot=lot, expires_on=shop.day(days))
    shop.move("issue", "A", 2, lot="gone")
    result = report("expiring")
    assert column(result, "lot", "expired") == [("old", True), ("today", False), ("edge", False)]
    assert result.totals == {"quantity": 6, "expired_quantity": 2, "value": 12}
    assert report("expiring", within_days=0).count == 2
    assert report("expiring", until=shop.day(31)).count == 4
    assert report("expiring", location="A-3").count == 0


def test_location_lists_the_locations_or_what_is_in_one(shop):
    shop.item("A", 5, unit_cost=3)
    shop.item("B")
    shop.move("transfer", "A", 2, to_location="A-3")
    shop.move("receive", "B", 1, "A-3", lot="L1", expires_on=date(2040, 3, 31))
    places = report("location")
    assert column(places, "location", "quantity") == [("A-3", 3), ("MAIN", 3), ("RET", 0)]
    assert (places.count, places.totals) == (3, {"quantity": 6})
    assert column(report("location", sku="B"), "location", "quantity") == [("A-3", 1)]
    shelf = report("location", location="front shelf")
    assert column(shelf, "sku", "lot", "expires_on", "quantity") == [
        ("A", "", None, 2),
        ("B", "L1", date(2040, 3, 31), 1),
    ]
    assert shelf.totals == {"quantity": 3, "value": 6}


def test_holds_lists_open_ones_and_flags_the_overdue(shop):
    shop.item("A", 20)
    shop.hold("reserve", "A", 1, reference="undated")
    shop.hold("expect", "A", 7, reference="PO-9", due_on=shop.day(4))
    late = shop.hold("reserve", "A", 6, reference="1042", due_on=shop.day(-1))
    shop.move("issue", "A", 2, hold_id=late.pk)
    shop.move("issue", "A", 3, hold_id=shop.hold("reserve", "A", 3).pk)
    result = report("holds")
    assert column(result, "reference", "quantity", "overdue") == [
        ("1042", 4, True),
        ("PO-9", 7, False),
        ("undated", 1, False),
    ]
    assert result.totals == {"reserved": 5, "expected": 7, "overdue": 1}
    assert column(report("holds", reference="po-9"), "kind") == [("expected",)]
    assert column(report("holds", within_days=3), "hold_id") == [(late.pk,)]
    assert report("holds", since=shop.today, until=shop.day(4)).count == 1


def test_valuation_says_which_cost_it_uses_and_what_has_none(shop):
    shop.item("cheap", 3, unit_cost=D("0.1"))
    shop.item("dear", 2, unit_cost=D("19.99"))
    shop.item("uncosted", 4)
    shop.item("none-left", unit_cost=5)
    totals = {"quantity": 9, "value": D("40.28"), "uncosted_items": 1}
    for filters in ({}, {"location": "MAIN"}, {"as_of": shop.today}):
        result = report("valuation", **filters)
        assert column(result, "value") == [(D("39.98"),), (D("0.3"),), (None,)]
        assert (result.count, result.totals) == (3, totals)
        assert "current unit cost" in result.note


def test_the_largest_quantity_at_the_largest_cost_is_valued_exactly(shop):
    shop.item("A", MAX_QUANTITY, unit_cost=MAX_QUANTITY)
    for result in (report("valuation"), report("valuation", sku="A")):
        assert result.totals["value"] == result.rows[0]["value"] == Fraction(MAX_QUANTITY) ** 2


def test_days_end_at_midnight_in_the_time_zone(shop, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    shop.item("A", unit_cost=10)
    shop.move("receive", "A", 8, at=datetime(2024, 3, 31, 14, 59, 59, tzinfo=UTC))
    shop.move("issue", "A", 3, at=datetime(2024, 3, 31, 15, tzinfo=UTC))
    before, march, april = date(2024, 3, 30), date(2024, 3, 31), date(2024, 4, 1)
    for filters in ({"kind": "valuation"}, {"kind": "location", "location": "MAIN"}):
        values = [report(**filters, as_of=day).totals["value"] for day in (before, march, april)]
        assert values == [0, 80, 50]
    assert column(report("location", as_of=march, sku="A"), "quantity") == [(8,)]
    assert report("top_movers", until=march).count == 0
    assert report("top_movers", since=april, until=april).count == 1
    assert column(report("idle"), "last_issued_on") == [(april,)]


def test_top_movers_counts_only_issues_that_stand(shop):
    for sku in "ABC":
        shop.item(sku, 100)
    shop.move("issue", "A", 50, at=-31)
    shop.move("issue", "A", 2)
    shop.move("issue", "B", 1, reference="Job 7")
    shop.move("issue", "B", D("2.5"), at=-8)
    shop.move("discard", "C", 9)
    shop.move("transfer", "C", 9, to_location="A-3")
    ledger.undo(shop.move("issue", "C", 40).pk, shop.actor)
    result = report("top_movers")
    assert column(result, "sku", "quantity") == [("B", D("3.5")), ("A", 2)]
    assert result.totals["quantity"] == D("5.5")
    assert column(report("top_movers", within_days=7), "sku") == [("A",), ("B",)]
    assert column(report("top_movers", reference="job 7"), "quantity") == [(1,)]


def test_idle_is_what_is_in_stock_and_was_not_issued(shop):
    for sku in ("busy", "once", "undone"):
        shop.item(sku)
        shop.move("receive", sku, 10, at=-200)
    shop.item("empty")
    shop.move("issue", "busy", 1)
    shop.move("issue", "once", 1, at=-100)
    ledger.undo(shop.move("issue", "undone", 1).pk, shop.actor)
    result = report("idle")
    assert column(result, "sku", "last_issued_on") == [("once", shop.day(-100)), ("undone", None)]
    assert (result.count, result.totals["quantity"]) == (2, 19)
    assert column(report("idle", since=shop.day(-100)), "sku") == [("undone",)]
    shop.move("transfer", "busy", 4, to_location="A-3", at=-95)
    assert column(report("idle", location="A-3"), "sku", "quantity") == [("busy", 4)]
    assert report("idle", location="MAIN").totals["quantity"] == 19


def test_top_movers_nets_returns_and_finds_an_old_order(shop):
    shop.item("A", 500)
    shop.move("issue", "A", 130)
    shop.move("return_in", "A", 20)
    shop.move("return_out", "A", 70)
    order = shop.hold("reserve", "A", 9, reference="SO-1", party="Sato")
    shop.move("issue", "A", 9, hold_id=order.pk, reference="DN-5", at=-60)
    assert column(report("top_movers"), "quantity") == [(110,)]
    for filters in ({"reference": "SO-1"}, {"party": "ＳＡＴＯ", "within_days": 90}):
        assert column(report("top_movers", **filters), "quantity") == [(9,)]
    assert report("top_movers", reference="SO-1", within_days=30).count == 0


def test_goods_that_have_just_arrived_or_are_being_repacked_are_not_idle(shop):
    shop.item("new", 5)
    for sku in ("restocked", "bulk", "old"):
        shop.item(sku)
        shop.move("receive", sku, 5, at=-200)
    shop.move("issue", "restocked", 5, at=-150)
    shop.move("receive", "restocked", 5)
    shop.move("receive", "old", 1)
    repack = [ledger.Line("consume", "bulk", 1), ledger.Line("produce", "new", 4)]
    ledger.apply(repack, shop.actor)
    assert column(report("idle"), "sku", "quantity") == [("old", 6)]


def test_a_parent_stands_for_the_locations_below_it(shop):
    for code, parent in [("SITE", None), ("AREA", "SITE"), ("BIN-1", "AREA"), ("BIN-2", "AREA")]:
        ledger.save_location(code, {"parent": parent}, shop.actor, create=True)
    shop.item("A", 1)
    shop.move("receive", "A", 2, "BIN-1")
    shop.move("receive", "A", 3, "BIN-2")
    inside = report("location", location="SITE")
    assert column(inside, "location", "quantity") == [("BIN-1", 2), ("BIN-2", 3)]
    assert report("valuation", location="SITE").totals["quantity"] == 5
    places = report("location", sku="A")
    assert column(places, "location", "quantity") == [
        *(("AREA", 5), ("BIN-1", 2), ("BIN-2", 3), ("MAIN", 1), ("SITE", 5))
    ]
    assert (places.rows[0]["parent"], places.totals) == ("SITE", {"quantity": 6})


def test_a_large_change_shows_its_first_lines_or_those_of_one_item(shop):
    skus = [f"W-{number}" for number in range(9)]
    for sku in skus:
        shop.item(sku)
    ledger.apply([ledger.Line("receive", sku, 1, "MAIN") for sku in skus], shop.actor)
    [whole], [part] = report("changes").rows, report("changes", sku="W-8").rows
    assert (len(whole["lines"]), whole["more"]) == (5, True)
    assert ([line["sku"] for line in part["lines"]], "more" in part) == (["W-8"], False)
    assert report("changes", until=shop.day(-1)).count == 0


def test_three_tenths_less_a_tenth_three_times_is_nothing_in_every_report(shop):
    shop.item("A", unit_cost=3, reorder_point=0)
    shop.move("receive", "A", D("0.3"), lot="L", expires_on=shop.day(5), at=-200)
    for _ in range(3):
        shop.move("issue", "A", D("0.1"))
    assert column(report("reorder"), "available") == [(0,)]
    assert column(report("top_movers"), "quantity", "value") == [(D("0.3"), D("0.9"))]
    assert report("location").totals == {"quantity": 0}
    for result in (
        *map(report, ("valuation", "expiring", "idle")),
        report("valuation", as_of=shop.today),
        report("location", location="MAIN"),
    ):
        assert (result.count, result.totals["quantity"], result.totals["value"]) == (0, 0, 0)


@pytest.mark.parametrize("kind", sorted({*KINDS} - {"pick", "trace", "changes"}))
def test_every_report_can_be_narrowed_to_an_item(shop, kind):
    for sku in "AB":
        shop.item(sku, reorder_point=50)
        shop.move("receive", sku, 9, lot="L", expires_on=shop.day(1), at=-200)
        shop.move("issue", sku, 1, at=-100 if kind == "idle" else None)
        shop.hold("expect", sku, 1)
    assert report(kind).count > report(kind, sku="Item A").count == 1


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("everything", {}, "kind: Use one of: reorder, expiring"),
        ("reorder", {"as_of": date.min}, "as_of: The reorder report does not take this. It takes:"),
        ("idle", {"since": date.min, "within_days": 0}, "within_days: Give this or since, not"),
        ("holds", {"since": date.max, "until": date.min}, "since: This is later than until."),
    ],
)
def test_an_argument_that_cannot_apply_is_refused(kind, arguments, message):
    with pytest.raises(ReportError, match=message):
        report(kind, **arguments)
