"""Stock changes by tool: what a preview promises, and how a refusal reads."""

import json

import pytest
from mcp_types import ElicitResult

from inventory import ledger
from inventory.models import Change, Item, Movement
from mcp_endpoint.models import AuditEntry
from tests.inventory.api.conftest import columns, line
from tests.inventory.stockroom import day, hold, move, stock, totals
from tests.sdk_client import SDKClient


def confirm_after(host, meanwhile, tool, **arguments):
    code = host.call(tool, **arguments).data["confirmation"]
    meanwhile()
    return host.call(tool, **arguments, confirmation=code)


def test_a_repeated_confirmation_moves_stock_once(host):
    move("receive", 100, "A-3")
    lines = [line("issue", 5)]
    code = host.call("update_inventory", lines=lines).data["confirmation"]
    first, second = (host.call("update_inventory", lines=lines, confirmation=code) for _ in "12")
    assert second.data == {**first.data, "replayed": True}
    assert stock() == {"A-3": 95}
    assert json.loads(AuditEntry.objects.get(outcome="applied").change) == first.data["result"]


def test_a_transfer_of_more_than_is_there_says_how_much_is(host):
    move("receive", 3, "A-3")
    result = host.apply("update_inventory", lines=[line("transfer", 5, "A-3", to_location="SHOP")])
    assert result.is_error
    assert "A-3 has 3" in result.text
    assert stock() == {"A-3": 3}


def test_three_tenths_less_a_tenth_three_times_is_exactly_nothing(host):
    host.apply("update_inventory", lines=[line("receive", 0.3, "A-3")])
    for _ in range(3):
        host.apply("update_inventory", lines=[line("issue", 0.1)])
    assert host.call("get_item", sku="BOLT").data["on_hand"] == 0
    for past in ({}, {"as_of": str(day(0))}):
        report = host.call("stock_report", kind="valuation", **past).data
        assert (report["count"], report["totals"]["quantity"]) == (0, 0)
    assert host.call("stock_report", kind="top_movers").data["totals"]["quantity"] == 0.3


def test_the_largest_quantity_comes_back_to_the_last_digit(host):
    host.apply("update_inventory", lines=[line("receive", "99999999999.9999", "A-3")])
    assert "on_hand: 99999999999.9999" in host.call("get_item", sku="BOLT").text


def test_the_error_names_every_bad_line_and_nothing_is_applied(host):
    lines = [
        line("receive", 5, "A-3"),
        line("receive", "five", "A-3"),
        line("receive", 1, "A-3", sku="BOLTT"),
        line("receive", 1, "A-4"),
        line("receive", 1, "A-3", expires_on="31 March"),
        line("issue", 6),
    ]
    problems = host.call("update_inventory", lines=lines).text.splitlines()
    assert [problem.partition(":")[0] for problem in problems] == [
        "lines[1].quantity",
        "lines[2].sku",
        "lines[3].location",
        "lines[4].expires_on",
        "lines[5].quantity",
    ]
    assert "Near matches: BOLT (Hex bolt M6)" in problems[1]
    assert "Nearest: A-3" in problems[2]
    assert not Movement.objects.exists()


def test_a_malformed_line_keeps_the_sound_ones_from_being_applied(api):
    lines = [line("receive", 5, "A-3"), line("receive", "five", "A-3")]
    assert list(api.post("/api/v1/changes/", {"lines": lines}).json()["lines"]) == ["1"]
    assert not Change.objects.exists()


def test_a_tool_takes_fifty_lines_and_rest_a_thousand(host, api):
    one = [line("receive", 1, "A-3")]
    assert not host.call("update_inventory", lines=one * 50).is_error
    assert "at most 50 lines" in host.call("update_inventory", lines=one * 51).text
    assert api.post("/api/v1/changes/", {"lines": one * 1001}).status_code == 400
    assert api.post("/api/v1/changes/", {"lines": one * 1000}).status_code == 201
    assert stock() == {"A-3": 1000}


def test_other_peoples_issues_do_not_spoil_a_preview(host):
    move("receive", 100, "A-3")
    result = confirm_after(
        host, lambda: move("issue", 3), "update_inventory", lines=[line("issue", 5)]
    )
    assert columns(result.data["result"]["lines"], "before", "after") == [(97, 92)]


@pytest.mark.parametrize(
    ("asked", "meanwhile"),
    [
        (line("count", 47), lambda: move("issue", 1)),
        (line("issue", 5), lambda: move("receive", 9, "A-3", lot="SOON", expires_on=day(1))),
        (line("issue", 5), lambda: move("transfer", 50, to_location="SHOP")),
    ],
    ids=["a count's starting figure", "the lot", "the location"],
)
def test_a_broken_promise_gives_a_new_preview(host, asked, meanwhile):
    move("receive", 50, "A-3")
    result = confirm_after(host, meanwhile, "update_inventory", lines=[asked])
    assert (result.data["status"], result.data["outdated"]) == ("preview", True)
    assert not Change.objects.filter(via="mcp").exists()


def test_an_edit_is_previewed_again_only_if_its_own_fields_changed(host):
    def edit(**values):
        return lambda: ledger.save_item("BOLT", values)

    other = confirm_after(host, edit(supplier="Alpha"), "save_item", sku="BOLT", unit_cost=3)
    assert other.data["result"]["changes"] == [{"field": "unit_cost", "old": None, "new": 3}]
    same = confirm_after(host, edit(unit_cost=9), "save_item", sku="BOLT", unit_cost=4)
    assert (same.data["status"], Item.objects.get(sku="BOLT").unit_cost) == ("preview", 9)


def test_a_release_by_reference_does_not_take_a_hold_made_since(host):
    move("receive", 9, "A-3")
    hold("reserve", 2, reference="1042")
    result = confirm_after(
        host,
        lambda: hold("reserve", 3, reference="1042"),
        "hold_stock",
        action="release",
        reference="1042",
    )
    assert (result.data["status"], totals()) == ("preview", (9, 4, 0))


def test_a_new_hold_is_confirmed_though_others_were_made_since(host):
    lines = [{"sku": "BOLT", "quantity": 1}]
    result = confirm_after(
        host, lambda: hold("expect", 3), "hold_stock", action="expect", lines=lines
    )
    assert (result.data["status"], totals()) == ("applied", (0, 0, 4))


@pytest.mark.parametrize(
    ("asked", "warning"),
    [
        (line("receive", 1, pack_size=12), "The pack size of BOLT is 24, not 12."),
        (line("count", 4), "BOLT now has 4, less than the 6 reserved."),
    ],
)
def test_a_preview_warns_in_both_forms(host, asked, warning):
    move("receive", 10, "A-3")
    hold("reserve", 6)
    preview = host.call("update_inventory", lines=[asked])
    assert preview.data["result"]["warnings"] == [warning]
    assert warning in preview.text


def test_an_item_is_created_then_edited(host):
    new = {"sku": "CB/2.5", "name": "USBケーブル", "add_barcodes": ["004217"], "notes": "Blue"}
    assert "No item is called" in host.call("save_item", **new).text
    assert host.apply("save_item", create=True, **new).data["result"]["created"]
    edit = {"add_aliases": ["でんせん"], "clear": ["notes"], "unit_cost": None, "name": None}
    saved = host.apply("save_item", sku="004217", **edit).data["result"]
    assert columns(saved["changes"], "field", "old", "new") == [
        ("notes", "Blue", ""),
        ("aliases", [], ["でんせん"]),
    ]
    assert host.call("search_inventory", query="デンセン").data["results"][0]["sku"] == "CB/2.5"
    assert "not both" in host.call("save_item", sku="BOLT", notes="x", clear=["notes"]).text


@pytest.mark.parametrize(("answer", "left"), [("accept", 8), ("decline", 10), ("cancel", 10)])
def test_a_host_that_can_ask_puts_the_preview_to_the_person(clerk, answer, left):
    move("receive", 10, "A-3")
    asked = []

    async def person(context, question):
        asked.append(question.message)
        return ElicitResult(
            action=answer, content={"confirm": True} if answer == "accept" else None
        )

    host = SDKClient(clerk, elicitation_callback=person)
    result = host.call("update_inventory", lines=[line("issue", 2)])
    [question] = asked
    assert "issue | BOLT | Hex bolt M6 | pcs | A-3 | 10 | 8 | -2" in question
    assert "confirmation" not in result.text + question
    assert (result.is_error, stock()) == (answer != "accept", {"A-3": left})


@pytest.mark.parametrize(
    ("reference", "warned"), [("order 1042", True), ("1042", True), ("1043", False), ("", False)]
)
def test_an_issue_for_a_held_order_warns_if_it_leaves_the_hold_open(host, reference, warned):
    move("receive", 20, "A-3")
    held = hold("reserve", 6, reference="Order 1042")
    preview = host.call("update_inventory", lines=[line("issue", 6)], reference=reference)
    warning = (
        f"BOLT stays reserved, since this issue names no hold: hold {held.pk} (6; Order 1042)."
    )
    assert preview.data["result"]["warnings"] == [warning] * warned


def test_the_holds_report_says_what_a_mistaken_reference_may_have_meant(host):
    for reference in ("Order 1042", "PO-7"):
        hold("expect", 1, reference=reference)

    def note(reference):
        return host.call("stock_report", kind="holds", reference=reference).data["note"]

    assert "open: Order 1042. " in note("1042")
    assert "open: PO-7, Order 1042. " in note("#1042")
    assert "No open hold" not in note("po-7")


def test_a_hold_error_names_every_bad_line_too(host):
    lines = [{"sku": "BOLT", "quantity": q} for q in (1, "two")] + [{"sku": "NUT", "quantity": 3}]
    result = host.call("hold_stock", action="expect", lines=lines)
    places = [problem.split(":")[0] for problem in result.text.splitlines()]
    assert places == ["lines[1].quantity", "lines[2].sku"]


def test_a_malformed_line_stops_the_sound_ones_over_rest(api):
    lines = [{"sku": "BOLT", "quantity": q} for q in (1, "two")]
    assert api.post("/api/v1/holds/", {"action": "expect", "lines": lines}).status_code == 400
    assert totals() == (0, 0, 0)


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("save_item", {"sku": "NUT", "name": "Nut"}, "To add it, send create: true."),
        ("save_item", {"sku": "BOLT", "name": "\u200b"}, "name: Use at least one visible"),
        ("save_item", {"sku": "BOLT", "clear": ["name"]}, "Use one of: category, notes"),
        ("update_inventory", {"lines": [line("sell", 1)]}, "Use one of: receive, issue"),
        ("hold_stock", {"action": "cancel", "reference": "1"}, "Use one of: reserve, expect"),
        ("list_movements", {"since": "2030-01-02", "until": "2030-01-01"}, "Swap them"),
    ],
)
def test_an_ordinary_mistake_is_told_what_to_send(host, tool, arguments, advice):
    result = host.call(tool, **arguments)
    assert result.is_error
    assert advice in result.text
