"""Reports as pages, downloads and printed documents, and the search box that leads to them."""

import csv
from io import BytesIO

import pytest
from openpyxl import load_workbook

from inventory import ledger, reports
from inventory.admin.reports import views
from inventory.admin.reports.pages import PAGES
from inventory.models import Change, Location
from tests.inventory.admin.pages import (
    fields_of,
    item_page,
    listed,
    messages_of,
    rows_of,
    signed_in,
    url,
)
from tests.inventory.stockroom import SYSTEM, day, move, pass_days
from tests.inventory.wholesaler import open_wholesaler, order


@pytest.fixture
def client(clerk):
    open_wholesaler()
    order("reserve", "SO-1", 100, location="OSAKA", party="Umeda Café")
    return signed_in(clerk)


def step(response, label):
    return dict(response.context["next_steps"])[label]


def test_every_kind_of_report_has_a_page():
    assert set(PAGES) == set(reports.KINDS)


def test_an_order_leads_to_its_pick_list_and_once_shipped_its_delivery_note_has_the_lots(client):
    page = client.get(url("report", "order"), {"reference": "so-1"})
    pick = client.get(step(page, "Pick list"))

    assert rows_of(client.get(step(pick, "Print the pick list"))) == [
        f"O-1|TEA Green tea|T2|{day(90)}|40|pcs|☐",
        f"O-2|TEA Green tea|T1|{day(20)}|60|pcs|☐",
    ]
    assert fields_of(client.get(step(pick, "Issue this")))["lines-0-quantity"] == "40"

    ledger.apply([], SYSTEM, fulfil="SO-1")
    note = client.get(step(page, "Print the delivery note"))

    assert rows_of(note) == ["TEA Green tea|T1 × 60T2 × 40|100|100|0|pcs"]
    assert "To: Umeda Café" in note.text


def test_a_purchase_order_has_its_costs_and_leaves_out_a_released_line(client):
    lines = [ledger.HoldLine("TEA", 2, unit="case", unit_cost=300), ledger.HoldLine("GIFT", 1)]
    held = ledger.hold("expect", lines, SYSTEM, reference="PO-1", location="OSAKA")
    ledger.hold("release", [ledger.HoldLine(hold_id=held.holds[1].pk)], SYSTEM)

    page = client.get(url("print_order"), {"reference": "PO-1"})

    assert rows_of(page) == ["TEA Green tea|OSAKA||24|pcs|300|7,200.00"]
    assert "Total <b>7,200.00</b>" in page.text


@pytest.mark.parametrize("page", ["print_order", "print_pick"])
def test_printing_an_unknown_order_names_those_that_exist(client, page):
    response = client.get(url(page), {"reference": "SO-9"}, follow=True)

    assert "Some that exist: SO-1" in response.context["form"].errors["reference"][0]


def test_the_reorder_report_orders_its_rows_from_each_supplier(client):
    ledger.save_item("GIFT", {"reorder_point": 5, "reorder_quantity": 8, "supplier": "Boxes Ltd"})
    # Tea is above its reorder point, but will run out within its lead time.
    ledger.save_item("TEA", {"lead_days": 60})
    move("issue", 400, "TOKYO", sku="TEA")

    page = client.get(url("report", "reorder"))

    assert [row.split("|")[1] for row in rows_of(page)] == ["Boxes Ltd", "Uji Foods"]
    for row in reports.report("reorder").rows:
        form = fields_of(client.get(step(page, f"Order from {row['supplier']} (1)")))
        assert (form["party"], form["lines-0-sku"]) == (row["supplier"], row["sku"])
        assert form["lines-0-quantity"] == str(row["suggested_quantity"])


def test_a_lot_is_traced_to_its_customers_and_blocked_from_there(client):
    ledger.apply([], SYSTEM, fulfil="SO-1")

    page = client.get(url("report", "trace"), {"lot": "t2"})

    assert f"TEA Green tea|This lot|T2|Issue|Umeda Café|SO-1||{day(0)}|40|pcs" in rows_of(page)
    assert fields_of(client.get(step(page, "Block this lot")))["lines-0-lot"] == "T2"


def test_stock_that_expired_overnight_shows_in_the_lists_and_on_its_page(
    client, clerk, monkeypatch
):
    ledger.apply([ledger.Line("block", "TEA", lot="T2")], SYSTEM)
    pass_days(monkeypatch, 21)
    client.force_login(clerk)

    (tea,) = listed(page := client.get(url("item_changelist"), {"stock": "expired"}))

    assert tea.available == 400 and "expired 60" in page.text and "blocked 216" in page.text
    assert "<span>Expired</span><b>60</b>" in client.get(item_page("TEA")).text
    assert "<span>Blocked lots</span><b>1</b>" in client.get("/admin/").text


def test_a_site_stands_for_its_bins_on_its_page_and_in_filters(client):
    osaka = client.get(url("location_change", Location.objects.get(code="OSAKA").pk))

    assert [balance.lot for balance in osaka.context["balances"]] == ["T2", "T1"]
    for model, count in {"balance": 2, "movement": 2, "location": 3, "hold": 1, "item": 1}.items():
        assert len(listed(client.get(url(f"{model}_changelist"), {"location": "大阪"}))) == count


@pytest.mark.parametrize("page", [("item_changelist",), ("report", "valuation")])
def test_a_mistyped_category_gets_near_matches(client, page):
    ledger.save_item("TEA", {"category": "Beverages"})

    response = client.get(url(*page), {"category": "bevrages"})

    assert "No item has “bevrages”. Near matches: Beverages." in response.text
    assert not messages_of(client.get(url(*page), {"category": "ＢＥＶＥＲＡＧＥＳ"}))


def test_a_download_has_every_page_with_numbers_as_numbers_and_text_as_text(client, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 1)
    ledger.save_item("007", {"name": "=1+1", "unit_cost": "0.5"}, create=True)
    move("receive", 3, "O-1", sku="007")

    def download(format):
        return client.get(url("report", "valuation"), {"format": format}).getvalue()

    sheet = load_workbook(BytesIO(download("xlsx"))).active
    assert list(sheet.values) == [
        ("SKU", "Name", "Remarks", "Quantity", "Unit", "Unit cost", "Value"),
        ("TEA", "Green tea", None, 776, "pcs", 324, 251424),
        ("007", "=1+1", None, 3, "pcs", 0.5, 1.5),
    ]
    assert sheet["B3"].data_type == "s"
    assert list(csv.reader(download("csv").decode("utf-8-sig").splitlines()))[2][1] == "'=1+1"


def test_a_download_that_is_too_long_is_refused_and_not_cut(client, monkeypatch):
    monkeypatch.setattr(views, "MAX_DOWNLOAD_ROWS", 1)

    assert "at most 1 rows" in client.get(url("report", "items"), {"format": "csv"}).text


def test_the_search_box_finds_a_location_an_order_a_lot_and_a_number(client):
    def found(term):
        return client.get(url("find"), {"term": term}).url

    change = Change.log.create(pk=92_000, via="admin")

    assert found("大阪") == url("location_change", Location.objects.get(code="OSAKA").pk)
    assert found("so-1") == url("report", "order") + "?reference=SO-1"
    assert found("T1") == url("report", "trace") + "?sku=TEA&lot=T1"
    assert found(f"＃{change.pk}") == url("change_change", change.pk)
    assert found("DN-2") == url("movement_changelist") + "?reference=DN-2"


def test_a_name_that_several_things_have_or_part_of_one_gives_a_list(client):
    order("reserve", "T1", 1)

    def kinds(term):
        return [hit.kind for hit in client.get(url("find"), {"term": term}).context["hits"]]

    assert kinds("T1") == ["order", "lot"]
    assert kinds("umeda") == ["order"]
