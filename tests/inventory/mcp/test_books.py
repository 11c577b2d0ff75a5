"""Dates, costs and the flow report, through the tools and REST. Today is 15 December."""

from datetime import UTC, date, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
import time_machine

from inventory import ledger
from inventory.ledger.books import GROUPINGS
from inventory.models import Change, Location
from tests.inventory.api.conftest import columns, line
from tests.inventory.mcp.asking import applied, previewed, report
from tests.inventory.stockroom import SYSTEM, stock

NOVEMBER = {"since": "2026-11-01", "until": "2026-11-30"}


@pytest.fixture(autouse=True)
def clock(settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    with time_machine.travel(datetime(2026, 12, 15, 2, tzinfo=UTC)) as clock:
        yield clock


@pytest.fixture(autouse=True)
def costs(clock, stockroom):
    ledger.save_item("BOLT", {"unit_cost": 100, "category": "Fasteners"})
    ledger.save_item("MILK", {"unit_cost": 200, "category": "Drinks"})


def book(host, day, action, quantity, party=None, **more):
    lines = [line(action, quantity, "A-3", **more)]
    return applied(host, "update_inventory", lines=lines, occurred_on=day, party=party)


@pytest.fixture
def november(host):
    """The changes' ids."""
    changes = [
        book(host, "2026-11-02", "receive", 10, "Kamome", unit_cost=100),
        book(host, "2026-11-03", "receive", 10, "Tsubame", unit_cost=130),
        book(host, "2026-11-04", "issue", 15, "Sato"),
        book(host, "2026-11-05", "receive", 5, "Kamome", unit_cost=160),
    ]
    return [change["change_id"] for change in changes]


@pytest.mark.parametrize(
    ("method", "issued", "closing", "revalued"),
    [
        ("standard", 1500, 1000, -600),
        ("moving_average", 1725, 1375, 0),
        ("fifo", 1650, 1450, 0),
        ("last_purchase", 1500, 1600, 0),
    ],
)
def test_cost_of_goods_sold_last_month(host, november, settings, method, issued, closing, revalued):
    settings.COSTING = method
    flow = report(host, "flow", **NOVEMBER)
    figures = columns([flow["totals"]], "issued_value", "closing_value", "revalued_value")
    assert (flow["costing"], figures) == (method, [(issued, closing, revalued)])
    for kind in ("valuation", "location"):
        for when in ({}, {"as_of": "2026-11-30"}, {"as_of": "2030-01-01"}):
            assert report(host, kind, location="A-3", **when)["totals"]["value"] == closing


def test_purchases_by_supplier(host, november):
    flow = report(host, "flow", group_by="party", sort="received_value", **NOVEMBER)
    assert columns(flow["results"][:2], "party", "received", "received_value") == [
        ("Kamome", 15, 1800),
        ("Tsubame", 10, 1300),
    ]
    assert columns(flow["results"][:2], "cumulative_percent") == [(58.1,), (100,)]
    assert "opening" not in flow["totals"]


def test_receipts_without_a_party_can_be_grouped_by_the_items_supplier(host):
    ledger.save_item("BOLT", {"supplier": "Kamome"})
    book(host, None, "receive", 3)
    rows = report(host, "flow", group_by="supplier")["results"]
    assert columns(rows, "supplier", "received_value") == [("Kamome", 300)]


def test_what_did_we_throw_away_in_yen(host, november, settings):
    settings.CURRENCY = "JPY"
    book(host, None, "receive", 9, sku="MILK")
    book(host, None, "discard", 3, sku="MILK")
    book(host, None, "discard", 1)
    flow = report(host, "flow", sort="discarded_value")
    assert columns([flow], "since", "until", "currency") == [("2026-12-01", "2026-12-15", "JPY")]
    assert flow["totals"]["discarded_value"] == 700
    assert columns(flow["results"], "sku", "discarded_value") == [("MILK", 600), ("BOLT", 100)]


def test_every_grouping_adds_up_and_rest_agrees(host, api, november):
    applied(host, "update_inventory", lines=[line("transfer", 4, "A-3", to_location="SHOP")])
    assert book(host, None, "count", 4)["lines"][0]["value"] == -200
    for group_by in GROUPINGS:
        asked = {"group_by": group_by, "since": "2026-11-01"}
        flow = report(host, "flow", **asked)
        assert flow == api.get("/api/v1/reports/flow/", asked).json()
        assert sum(row["counted_value"] for row in flow["results"]) == -200
        for row in [] if group_by == "party" else [*flow["results"], flow["totals"]]:
            for end, revalued in [("", 0), ("_value", row["revalued_value"])]:
                added = sum(row[f + end] for f in ("opening", "received", "counted", "moved"))
                left = row["issued" + end] + row["discarded" + end]
                assert added - left + revalued == row["closing" + end]


def test_a_cost_raised_in_december_leaves_november_alone(host, november):
    applied(host, "save_item", sku="BOLT", unit_cost=150)
    past = report(host, "valuation", as_of="2026-11-30")
    assert columns(past["results"], "quantity", "unit_cost", "value") == [(10, 100, 1000)]
    assert report(host, "valuation")["totals"]["value"] == 1500
    assert report(host, "flow")["totals"]["revalued_value"] == 500


@pytest.mark.parametrize(("closed", "in_november", "in_december"), [(False, 0, 0), (True, 15, -15)])
def test_an_undo_keeps_issues_and_stock_in_step(host, november, closed, in_november, in_december):
    if closed:
        ledger.close_month(date(2026, 11, 1), SYSTEM)
    applied(host, "undo_change", change_id=november[2])
    for period, issued in [(NOVEMBER, in_november), ({"since": "2026-12-01"}, in_december)]:
        assert report(host, "flow", **period)["totals"]["issued"] == issued
        assert report(host, "top_movers", **period)["totals"]["quantity"] == issued
    assert report(host, "location", as_of="2026-11-30")["totals"]["quantity"] == 25 - in_november
    assert report(host, "flow", **NOVEMBER).get("closed", False) == closed


def test_an_undo_is_listed_under_the_day_of_its_booking(host, november):
    undo = applied(host, "undo_change", change_id=november[2])["change_id"]

    def listed(**period):
        return [row["change_id"] for row in host.call("list_movements", **period).data["results"]]

    assert listed(since="2026-12-15") == listed(since="2026-12-15", until="2026-12-15") == [undo]
    assert listed(**NOVEMBER) == november[::-1]
    assert listed(since="2026-12-01", until="2026-12-14") == listed(since="2026-12-16") == []


def test_reports_and_movements_go_by_the_day_it_happened(host, november):
    book(host, "2026-11-01", "receive", 1, lot="L")
    rows = host.call("list_movements", since="2026-11-01", until="2026-11-03").data["results"]
    assert columns(rows, "occurred_on", "value") == [
        ("2026-11-03", 1300),
        ("2026-11-02", 1000),
        ("2026-11-01", 100),
    ]
    assert (rows[0]["unit_cost"], rows[0]["at"][:10]) == (130, "2026-12-15")
    assert report(host, "top_movers")["count"] == 0
    assert columns(report(host, "idle", within_days=30)["results"], "last_issued_on") == [
        ("2026-11-04",)
    ]
    assert report(host, "trace", lot="L")["results"][0]["last_on"] == "2026-11-01"
    booked_today = report(host, "changes", mine=True, within_days=0)["results"]
    assert booked_today[0]["occurred_on"] == "2026-11-01"


def test_the_invoice_differs(host, november, settings):
    settings.COSTING = "fifo"
    lines = [{"action": "reprice", "sku": "BOLT", "change_id": november[0], "unit_cost": 120}]
    preview = previewed(host, lines=lines, location="A-3")
    assert columns(preview["lines"], "difference", "unit_cost", "value") == [(0, 120, 200)]
    assert applied(host, "update_inventory", lines=lines)["lines"] == preview["lines"]
    totals = report(host, "flow", **NOVEMBER)["totals"]
    assert columns([totals], "received_value", "issued_value") == [(3300, 1850)]


def test_a_reprice_gets_a_new_preview_if_the_receipt_was_repriced_meanwhile(host, november):
    reprice = {"action": "reprice", "sku": "BOLT", "change_id": november[0], "unit_cost": 120}
    code = host.call("update_inventory", lines=[reprice]).data["confirmation"]
    ledger.apply([ledger.Line(**reprice | {"unit_cost": 500})], SYSTEM)
    assert host.call("update_inventory", lines=[reprice], confirmation=code).data["outdated"]


def test_free_goods_show_their_cost_of_nothing(host):
    result = book(host, None, "receive", 5, unit_cost=0)
    assert columns(result["lines"], "unit_cost", "value") == [(0, 0)]


@pytest.mark.parametrize(
    ("on_change", "on_line"),
    [("9:00", None), (None, "2026-12-15T09:00"), (None, "2026-12-15T00:00Z")],
)
def test_what_was_shipped_after_a_count_stays_on_top(host, on_change, on_line):
    book(host, "2026-12-01", "receive", 100)
    book(host, None, "issue", 20)
    lines = [line("count", 98, "A-3", counted_at=on_line)]
    result = applied(host, "update_inventory", lines=lines, counted_at=on_change)
    assert columns(result["lines"], "counted_at", "value") == [("2026-12-15T09:00:00+09:00", -200)]
    assert stock() == {"A-3": 78}


def test_a_time_alone_is_on_the_day_of_the_change(host):
    lines = [line("count", 5, "A-3", counted_at="17:00")]
    preview = previewed(host, lines=lines, occurred_on="2026-12-14")
    assert preview["lines"][0]["counted_at"] == "2026-12-14T17:00:00+09:00"


def test_a_later_count_stands_and_the_preview_says_so(host):
    book(host, "2026-12-10", "count", 50)
    preview = previewed(host, lines=[line("receive", 8, "A-3")], occurred_on="2026-12-05")
    assert "That count stands" in preview["warnings"][0]
    assert [(each["difference"], "restated" in each) for each in preview["lines"]] == [
        (8, False),
        (-8, True),
    ]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"lines": [line("receive", 1, "A-3")], "occurred_on": "2026-12-16"}, "use a hold"),
        ({"lines": [line("receive", 1, "A-3")], "occurred_on": "2026-11-30"}, "reopen 2026-11"),
        ({"lines": [line("receive", 1, "A-3", unit_cost=-1)]}, "unit_cost"),
        ({"lines": [line("issue", 1, "A-3", unit_cost=5)]}, "Leave this out"),
        ({"lines": [line("count", 1, "A-3")], "counted_at": "2026-12-14"}, "as occurred_on"),
        ({"lines": [line("count", 1, "A-3")], "counted_at": "23:00"}, "in the future"),
        ({"lines": [{"action": "reprice", "sku": "BOLT", "unit_cost": 5}]}, "receipt's change"),
    ],
)
def test_a_bad_date_or_cost_says_what_to_do(host, november, arguments, advice):
    ledger.close_month(date(2026, 11, 1), SYSTEM)
    changes = Change.log.count()
    result = host.apply("update_inventory", **arguments)
    assert (result.is_error, Change.log.count()) == (True, changes)
    assert advice in result.text


@pytest.mark.parametrize(
    "arguments", [{"sort": "price"}, {"sort": "closing", "group_by": "party"}, {"group_by": "week"}]
)
def test_a_flow_that_cannot_be_made_lists_the_choices(api, arguments):
    assert "Use one of" in api.get("/api/v1/reports/flow/", arguments).text


def test_a_report_links_to_its_page_with_the_same_filters(host, client, manager, november):
    Location.objects.create(code="棚 1/2")
    url = report(host, "flow", group_by="category", location="棚 1/2")["url"]
    assert parse_qs(urlsplit(url).query) == {
        "group_by": ["category"],
        "location": ["棚 1/2"],
        "since": ["2026-12-01"],
        "until": ["2026-12-15"],
    }
    client.force_login(manager)
    for kind, arguments, shown in [
        ("flow", {"group_by": "party", "sort": "issued_value", **NOVEMBER}, "Sato"),
        ("flow", {"group_by": "supplier", **NOVEMBER}, "3,100"),
        ("top_movers", {"party": "Sato", **NOVEMBER}, "Hex bolt"),
        ("changes", {"mine": True, "within_days": 0}, "BOLT"),
        ("valuation", {"as_of": "2026-11-03"}, "2,000"),
    ]:
        assert shown in client.get(report(host, kind, **arguments)["url"]).text, arguments


def test_the_summary_says_that_it_stays_at_unit_cost(api, november, settings):
    settings.COSTING = "fifo"
    summary = api.get("/api/v1/summary/").json()
    assert summary["value"] == 1000
    assert "current unit cost. The books are by fifo" in summary["costing"]
