"""A food wholesaler's requests. Each takes one call, and a write also its confirmation."""

import json

import pytest

from inventory import ledger
from inventory.models import Balance, Change, Item, Location
from mcp_endpoint.testing import MCPClient
from tests.inventory.api.conftest import columns, line
from tests.inventory.mcp.asking import applied, previewed, report
from tests.inventory.stockroom import SYSTEM, day, move, stock
from tests.inventory.wholesaler import open_wholesaler, order


@pytest.fixture(autouse=True)
def wholesaler(stockroom):
    open_wholesaler()


def tea(action, quantity, location=None, **more):
    return line(action, quantity, location, sku="TEA", **more)


def test_stop_a_lot_everywhere(host):
    move("transfer", 16, "O-1", sku="TEA", to_location="TK-1", lot="T2")
    order("reserve", "SO-1", 100, location="OSAKA", party="Sato")
    result = applied(
        host, "update_inventory", lines=[{"action": "block", "sku": "TEA", "lot": "T2"}]
    )
    assert {each["location"] for each in result["lines"]} == {"O-1", "TK-1"}
    assert columns(result["short"], "reference", "party", "quantity") == [("SO-1", "Sato", 40)]
    item = host.call("get_item", sku="TEA").data
    assert columns([item], "on_hand", "blocked", "available") == [(776, 216, 460)]
    assert {each["lot"] for each in item["balances"] if each.get("blocked")} == {"T2"}
    assert host.call("search_inventory", query="green").data["results"][0]["blocked"] == 216


@pytest.mark.parametrize("item", [{"sku": "TEA"}, {}])
def test_who_got_a_lot_repacked_goods_included(host, item):
    def book(*lines, **about):
        return ledger.apply(lines, SYSTEM, **about).change.pk

    hold = order("reserve", "SO-1", 10, party="Sato")
    book(ledger.Line("issue", "TEA", 10, lot="T1", hold_id=hold.pk), reference="DN-9")
    ledger.undo(book(ledger.Line("issue", "TEA", 1, lot="T1"), party="Mistake"), SYSTEM)
    book(ledger.Line("issue", "TEA", 7, lot="T2"), party="Another lot")
    book(
        ledger.Line("consume", "TEA", 30, lot="T1"),
        ledger.Line("produce", "GIFT", 10, "O-1", lot="G1"),
    )
    book(ledger.Line("issue", "GIFT", 4), party="Suzuki", reference="SO-2")

    trail = report(host, "trace", lot="t1", **item)
    assert [
        (*each[:4], row.get("party") or row.get("location"), row.get("reference"))
        for row in trail["results"]
        for each in columns([row], "relation", "action", "lot", "quantity")
    ] == [
        ("lot", "receive", "T1", 60, "Uji Foods", "DN-1"),
        ("lot", "issue", "T1", 10, "Sato", "SO-1"),
        ("lot", "consume", "T1", 30, None, None),
        ("lot", "on_hand", "T1", 20, "O-2", None),
        ("product", "produce", "G1", 10, None, None),
        ("product", "issue", "G1", 4, "Suzuki", "SO-2"),
        ("product", "on_hand", "G1", 6, "O-1", None),
    ]
    assert trail["totals"] == {"received": 60, "issued": 10, "quantity": 20}
    back = report(host, "trace", sku="GIFT", lot="G1")["results"]
    assert columns(back[:1], "relation", "lot", "party") == [("source", "T1", "Uji Foods")]


def test_what_to_pick_for_an_order_in_osaka(host):
    order("reserve", "SO-1", 100, party="Sato")
    picks = report(host, "pick", reference="so-1", location="大阪")
    assert columns(picks["results"], "location", "lot", "quantity") == [
        ("O-1", "T2", 40),
        ("O-2", "T1", 60),
    ]
    assert columns([picks], "reference", "party", "short") == [("SO-1", "Sato", [])]


def test_a_pick_list_says_what_is_short(host):
    order("reserve", "SO-1", 300)
    picks = report(host, "pick", reference="SO-1", location="OSAKA")
    assert (picks["totals"]["quantity"], columns(picks["short"], "quantity")) == (276, [(24,)])


def test_an_order_has_shipped(host):
    order("reserve", "SO-1", 100, location="OSAKA", party="Sato")
    result = applied(host, "update_inventory", fulfil="SO-1")
    assert (result["value"], stock("TEA")) == (32400, {"O-1/T2": 176, "TK-1/T3": 500})
    moved = host.call("list_movements", party="sato", reference="SO-1").data["results"]
    assert columns(moved, "quantity", "party", "order") == [
        (-40, "Sato", "SO-1"),
        (-60, "Sato", "SO-1"),
    ]
    again = host.call("update_inventory", fulfil="SO-1")
    assert again.is_error
    assert "already" in again.text


def test_three_cases_and_two_balls_arrived(host):
    lines = [tea("receive", 3, unit="case", lot="T4"), tea("receive", 2, unit="ball", lot="T4")]
    result = applied(host, "update_inventory", lines=lines, location="O-1")
    assert columns(result["lines"], "pack", "difference") == [("case", 36), ("ball", 12)]
    assert stock("TEA")["O-1/T4"] == 48
    [latest] = host.call("list_movements", limit=1).data["results"]
    assert columns([latest], "quantity", "unit", "pack", "pack_size") == [(12, "pcs", "ball", 6)]


def test_thirty_prices_changed(host):
    skus = [f"RICE-{number}" for number in range(30)]
    new = [{"sku": sku, "name": f"米 {sku}", "unit_cost": 100, "create": True} for sku in skus]
    applied(host, "save_item", items=new)
    move("receive", 3, "O-1", sku="RICE-0")
    result = applied(host, "save_item", items=[{"sku": sku, "unit_cost": 110} for sku in skus])
    assert result["value"] == 30
    assert result["items"][29]["changes"] == [{"field": "unit_cost", "old": 100, "new": 110}]
    assert Item.objects.filter(unit_cost=110).count() == 30
    applied(host, "undo_change", change_id=result["change_id"])
    assert Item.objects.filter(unit_cost=100).count() == 30


def test_fifty_new_items_fit_in_one_preview(host):
    values = {"supplier": "かもめ産業", "unit_cost": 120, "category": "菓子", "create": True}
    new = [{"sku": f"SNACK-{n}", "name": f"えびせんべい {n}枚入", **values} for n in range(50)]
    assert len(applied(host, "save_item", items=new)["items"]) == 50


def test_one_bad_item_stops_them_all_and_is_named(host):
    items = [{"sku": "TEA", "unit_cost": 1}, {"sku": "TEE", "unit_cost": 2}]
    assert "items[1].sku: No item is called" in host.call("save_item", items=items).text
    assert "inside each" in host.call("save_item", items=items[:1], supplier="X").text
    assert Item.objects.get(sku="TEA").unit_cost == 324


def test_add_a_shelf(host):
    result = applied(host, "save_location", code="C1", parent="大阪", create=True)
    assert result["location"] == {"code": "C1", "name": "", "parent": "OSAKA", "sellable": True}
    applied(host, "save_location", code="C1", clear=["parent"])
    assert Location.objects.get(code="C1").parent is None


def test_what_is_still_due_on_a_purchase_order(host):
    lines = [{"sku": "TEA", "quantity": 10, "unit": "case", "unit_cost": 300}]
    asked = {"action": "expect", "reference": "PO-311", "party": "Uji Foods", "lines": lines}
    [hold] = applied(host, "hold_stock", **asked)["holds"]
    move("receive", 48, "O-1", sku="TEA", lot="T4", hold_id=hold["hold_id"])
    due = report(host, "order", reference="PO-311")
    assert columns(due["results"], "ordered", "fulfilled", "remaining") == [(120, 48, 72)]
    assert (due["party"], due["totals"]["value"]) == ("Uji Foods", 36000)


def test_what_to_order_from_a_supplier_and_how_long_it_will_last(host):
    applied(host, "save_item", sku="TEA", lead_days=30, min_order=500)
    move("issue", 450, "TK-1", sku="TEA")
    [row] = report(host, "reorder", supplier="uji foods")["results"]
    assert columns([row], "available", "days_of_cover", "suggested_quantity") == [(326, 21, 504)]
    [row] = report(host, "items", supplier="uji foods")["results"]
    assert (row["days_of_cover"], row["packs"][0]) == (21, {"name": "case", "size": 12})


def test_a_customer_returned_four(host):
    lines = [tea("return_in", 4, "RETURNS", lot="T1")]
    result = applied(host, "update_inventory", lines=lines, party="Sato")
    assert (result["party"], stock("TEA")["RETURNS/T1"]) == ("Sato", 4)


def test_who_changed_this_cost_and_what_was_it(host, api):
    api.patch("/api/v1/items/TEA/", {"unit_cost": 350})
    latest = report(host, "changes", sku="TEA")["results"][0]
    assert columns([latest], "user", "via", "kind") == [("manager", "rest", "item")]
    assert columns(latest["edits"], "field", "old", "new") == [("unit_cost", "324", "350")]


def test_list_all_that_you_changed_for_me_today(host, manager):
    applied(MCPClient(manager), "save_item", sku="GIFT", notes="Through another connection")
    mine = [
        applied(host, "save_item", sku="TEA", active=False),
        applied(host, "hold_stock", action="reserve", lines=[{"sku": "TEA", "quantity": 1}]),
        applied(host, "save_location", code="O-1", name="By the door"),
        applied(host, "update_inventory", lines=[tea("discard", 1, "O-1")]),
    ][::-1]
    listed = report(host, "changes", mine=True, since=str(day(0)))["results"]
    assert columns(listed, "change_id") == columns(mine, "change_id")
    assert columns(listed, "kind") == [("stock",), ("location",), ("hold",), ("item",)]
    for change in listed:
        applied(host, "undo_change", change_id=change["change_id"])
    item = host.call("get_item", sku="TEA").data
    assert columns([item], "active", "on_hand", "reserved") == [(True, 776, 0)]
    assert Location.objects.get(code="O-1").name == ""


def test_released_lists_have_stock_changes_only(host, api):
    edit = applied(host, "save_item", sku="TEA", notes="Keep dry")["change_id"]
    assert {each["kind"] for each in api.get("/api/v1/changes/").json()["results"]} == {"stock"}
    assert api.get(f"/api/v1/changes/{edit}/").json()["kind"] == "item"


def test_the_second_of_two_people_with_one_delivery_note_gets_a_new_preview(host, clerk):
    note = {"reference": "DN-77", "lines": [tea("receive", 24, "O-1", lot="T4")]}
    other = MCPClient(clerk)
    code = other.call("update_inventory", **note).data["confirmation"]
    applied(host, "update_inventory", **note)
    second = other.call("update_inventory", **note, confirmation=code).data
    assert (second["status"], second["outdated"]) == ("preview", True)
    assert "already booked" in second["result"]["warnings"][0]
    assert stock("TEA")["O-1/T4"] == 24


def test_expired_stock_is_not_available_and_is_reordered(host):
    ledger.save_item("MILK", {"reorder_point": 3})
    move("receive", 7, "O-1", sku="MILK", lot="M", expires_on=day(-1))
    for row in (
        host.call("get_item", sku="MILK").data,
        host.call("search_inventory", query="milk").data["results"][0],
        report(host, "reorder")["results"][0],
        report(host, "items", sku="MILK")["results"][0],
    ):
        assert columns([row], "sku", "available", "expired") == [("MILK", 0, 7)]


def test_expired_stock_covers_no_reservation_and_can_be_discarded(host):
    move("receive", 40, "O-1", sku="MILK", lot="OLD", expires_on=day(-1))
    move("receive", 10, "O-1", sku="MILK", lot="NEW", expires_on=day(9))
    order("reserve", "A", 10, sku="MILK")
    assert host.call("update_inventory", lines=[line("issue", 10, sku="MILK")]).is_error
    applied(host, "update_inventory", lines=[line("discard", 40, sku="MILK", lot="OLD")])


@pytest.mark.parametrize(
    ("asked", "taken"),
    [
        (tea("issue", 100, "OSAKA"), [("O-2", -60), ("O-1", -40)]),
        (tea("issue", 5, "OSAKA", min_days_left=30), [("O-1", -5)]),
        (line("receive", 5, "O-1", sku="14901234567891", lot="T2"), [("O-1", 60)]),
    ],
)
def test_sites_shelf_life_and_a_cases_barcode(host, asked, taken):
    assert columns(previewed(host, lines=[asked])["lines"], "location", "difference") == taken


def test_likely_mistakes_are_warned_of(host):
    hold = order("reserve", "SO-3", 5)
    move("issue", 9, "O-1", sku="TEA", reference="SO-8")
    for asked, expected in [
        ({"reference": "SO-99", "lines": [tea("issue", 5, "O-1", hold_id=hold.pk)]}, "SO-3"),
        ({"reference": "SO-8", "lines": [tea("issue", 9, "O-1")]}, "SO-8"),
        ({"lines": [tea("count", 60, "O-2", lot="T9")]}, "T1"),
        ({"lines": [tea("receive", 100_000, "O-1", lot="T2")]}, "100000"),
    ]:
        assert expected in " ".join(previewed(host, **asked)["warnings"])
    assert "32400" in previewed(host, "save_item", sku="TEA", unit_cost=32400)["warnings"][0]


def test_a_part_delivery_into_quarantine_says_what_remains_and_is_not_available(host):
    hold = order("expect", "PO-1", 100)
    lines = [tea("receive", 60, "RETURNS", lot="T4", hold_id=hold.pk)]
    result = previewed(host, lines=lines)
    assert "40" in " ".join(result["notes"])
    assert "not available" in " ".join(result["warnings"])


def test_a_backorder_says_what_waits(host):
    asked = {"action": "reserve", "reference": "SO-1", "lines": [{"sku": "TEA", "quantity": 800}]}
    assert "backorder" in host.call("hold_stock", **asked).text
    result = applied(host, "hold_stock", **asked, backorder=True)
    assert columns(result["short"], "quantity") == [(24,)]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("save_location", {"code": "OSAKA", "parent": "O-1"}, "lies inside it"),
        ("save_location", {"code": "C1"}, "send create: true"),
        ("save_location", {"code": "C1", "create": True, "parent": "OSAKO"}, "parent: No location"),
        ("update_inventory", {"lines": [tea("receive", 1, "O-1", unit="pallet")]}, "case"),
        ("update_inventory", {"lines": [{"action": "block", "sku": "TEA", "lot": "T9"}]}, "T1"),
        ("update_inventory", {"lines": [{"action": "issue", "sku": "TEA"}]}, "quantity"),
        ("update_inventory", {}, "fulfil"),
        ("save_item", {"sku": "GIFT", "add_barcodes": ["14901234567891"]}, "barcode of TEA"),
        ("save_item", {"name": "Nameless"}, "SKU"),
        ("stock_report", {"kind": "trace", "sku": "TEA", "lot": "T9"}, "T1"),
        ("stock_report", {"kind": "trace", "sku": "TEA"}, "lot: The trace report needs this"),
        ("stock_report", {"kind": "order", "reference": "1041"}, "Order 1041"),
        ("stock_report", {"kind": "pick", "reference": "SO-404"}, "No order has"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(host, tool, arguments, cause):
    order("reserve", "Order 1041", 1)
    changes = Change.log.count()
    result = host.call(tool, **arguments)
    assert result.is_error
    assert cause in result.text
    assert Change.log.count() == changes


def test_a_mistyped_party_gets_near_matches(host):
    for result in (
        host.call("list_movements", party="Uji").data,
        report(host, "top_movers", party="uji food"),
    ):
        assert result["results"] == []
        assert "Near: Uji Foods." in result["note"]


def test_a_mistyped_category_gets_near_matches(host, api):
    ledger.save_item("TEA", {"category": "Drinks"})
    assert "Near: Drinks." in report(host, "items", category="Drinsk")["note"]
    assert "Near: Drinks." in api.get("/api/v1/items/?category=Drinsk").json()["note"]
    assert columns(api.get("/api/v1/items/?category=drinks").json()["results"], "sku") == [("TEA",)]


def test_lists_may_come_as_json_text(host):
    applied(host, "update_inventory", lines=json.dumps([tea("receive", 2, "O-1", lot="T2")]))
    assert stock("TEA")["O-1/T2"] == 218
    applied(host, "save_item", items=json.dumps([{"sku": "TEA", "clear": '["supplier"]'}]))
    assert Item.objects.get(sku="TEA").supplier == ""


@pytest.mark.parametrize("nothing", ["", "null"])
def test_a_placeholder_is_no_filter(host, nothing):
    unused = dict.fromkeys(["sku", "location", "lot", "party", "since", "limit"], nothing)
    assert len(host.call("list_movements", **unused).data["results"]) == 3
    assert report(host, "valuation", **unused)["totals"]["quantity"] == 776


def test_a_tool_leaves_out_empty_arguments_and_rest_keeps_them(host, api):
    unused = {"supplier": "", "unit_cost": "", "name": "", "packs": [], "clear": [""], "items": []}
    result = applied(host, "save_item", sku="TEA", notes="Keep dry", create="", **unused)
    assert columns(result["changes"], "field") == [("notes",)]
    applied(host, "save_location", code="O-1", parent="", name="")
    assert Location.objects.get(code="O-1").parent.code == "OSAKA"
    assert api.post("/api/v1/save-item/", {"sku": "TEA", "supplier": ""}).status_code == 200
    assert Item.objects.get(sku="TEA").supplier == ""


@pytest.mark.parametrize("nothing", ["", "null"])
def test_a_placeholder_makes_no_lot(host, nothing):
    unused = dict.fromkeys(["lot", "expires_on", "hold_id", "pack_size", "to_location"], nothing)
    applied(host, "update_inventory", lines=[line("receive", 1, "O-1", **unused)], fulfil=nothing)
    assert Balance.objects.get(item__sku="BOLT").lot == ""
