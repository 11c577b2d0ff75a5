"""Importing and exporting in Chromium, against `serve` and its Celery worker."""

import re
import resource
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.inventory.spreadsheets.reading.test_oversized import FILES, MAX_BYTES, MAX_CPU_SECONDS
from tests.servers import wait_for

LARGE = 20_000
SLOW = 180_000  # Milliseconds.


def open_import_page(page, server):
    page.goto(f"{server.url}/admin/")
    page.fill("[name=username]", "manager")
    page.fill("[name=password]", "manager-password")
    page.click("[type=submit]")
    page.get_by_role("link", name="Import a spreadsheet").first.click()


def upload(page, data, name="count.csv"):
    page.set_input_files("[name=file]", {"name": name, "mimeType": "text/csv", "buffer": data})
    page.get_by_role("button", name="Preview").click()


def on_hand(server, token, sku):
    rows = server.call(token, "search_inventory", query=sku)["structuredContent"]["results"]
    return rows[0]["on_hand"] if rows else None


def test_a_count_from_japanese_excel_is_previewed_refused_when_stock_moved_and_imported(
    make_product, page, tmp_path
):
    product = make_product()
    server = product.serve(only=["web"])
    token = product.token(product.user("manager", "Manager"))
    start = tmp_path / "start.csv"
    start.write_text("sku,name,location,quantity\n004217,軍手,A-3,50", encoding="utf-8")
    product.run("import_inventory", start)
    open_import_page(page, server)

    upload(page, "品番,品名,棚番,在庫数\n004217,軍手,A-3,４７\nB-1,部品①,A-3,5".encode("cp932"))
    expect(page.locator("#problems")).to_contain_text("encoding is not utf-8")
    page.select_option("[name=encoding]", "cp932")
    page.get_by_role("button", name="Check again").click()
    cells = page.locator("#recounts tbody tr").first.locator("td")
    expect(cells).to_have_text(["004217", "A-3", "", "50", "47", "-3", ""])
    assert on_hand(server, token, "004217") == 50

    product.python("""
        from inventory import ledger
        ledger.apply([ledger.Line("issue", "004217", 1)], ledger.Actor(None))
    """)
    page.get_by_role("button", name="Confirm the import").click()
    expect(page.locator(".messagelist .error")).to_contain_text("Moved: 004217 / A-3")
    expect(cells).to_have_text(["004217", "A-3", "", "49", "47", "-2", ""])
    assert (on_hand(server, token, "004217"), on_hand(server, token, "部品①")) == (49, None)

    page.get_by_role("button", name="Confirm the import").dblclick()
    expect(page.locator(".messagelist .success")).to_contain_text("The file was imported.")
    assert (on_hand(server, token, "004217"), on_hand(server, token, "部品①")) == (47, 5)

    page.goto(f"{server.url}/admin/inventory/item/export/")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename.endswith(".xlsx")
    assert "Nothing to change." in product.run("import_inventory", download.value.path()).stdout


def test_on_a_phone_a_column_is_picked_and_every_figure_is_in_view(make_product, page, tmp_path):
    product = make_product()
    server = product.serve(only=["web"])
    product.user("manager", "Manager")
    start = tmp_path / "start.csv"
    start.write_text(
        "sku,name,location,quantity,lot,expires_on,unit_cost\n"
        "LONG-SKU-0000000042,Rice,WAREHOUSE-A-3,123456.789,LOT-2027-000123,2099-03-31,1200"
    )
    product.run("import_inventory", start)
    page.set_viewport_size({"width": 360, "height": 740})
    open_import_page(page, server)

    def cells_out_of_view():
        return page.evaluate("""[...document.querySelectorAll("#content :is(td, dd, select)")]
            .filter(cell => cell.getBoundingClientRect().right > innerWidth)
            .map(cell => cell.textContent)""")

    upload(page, b"SKU,Tally\nLONG-SKU-0000000042,100000")
    expect(page.locator(".messagelist")).to_contain_text("No quantity column")
    assert cells_out_of_view() == []
    page.get_by_label("Tally").select_option(label="Quantity")
    page.get_by_role("button", name="Read these columns").click()
    totals = ["123,456.7890", "100,000", "148,148,146.80", "120,000,000"]
    expect(page.locator("#stock-totals td")).to_have_text(totals)
    page.get_by_role("button", name="Confirm the import").click()
    expect(page.locator(".messagelist .success")).to_contain_text("The file was imported.")
    expect(page.locator("#recounts")).to_contain_text("-23456.789")
    assert cells_out_of_view() == []


def test_a_workbook_with_20_million_empty_cells_is_refused_by_a_capped_server(make_product, page):
    make, cause = FILES["one row of empty cells"]
    product = make_product()
    server = product.serve(only=["web", "worker"])
    product.user("manager", "Manager")
    open_import_page(page, server)
    for pid in server.pids():
        # The stacks of the server's threads count too.
        status = Path(f"/proc/{pid}/status").read_text()
        most = int(re.search(r"VmData:\s+(\d+) kB", status)[1]) * 1024 + MAX_BYTES
        resource.prlimit(pid, resource.RLIMIT_DATA, (most, most))
        resource.prlimit(pid, resource.RLIMIT_CPU, (MAX_CPU_SECONDS * 2,) * 2)

    upload(page, make(), "count.xlsx")

    expect(page.locator("#content")).to_contain_text(cause, timeout=SLOW)


@pytest.mark.parametrize("services", [False, True], ids=["embedded", "services"])
def test_a_large_upload_waits_for_a_worker_and_shows_its_progress(make_product, page, services):
    product = make_product(services=services)
    server = product.serve(only=["web"])
    token = product.token(product.user("manager", "Manager"))
    open_import_page(page, server)
    rows = "".join(f"S-{n},Thing {n},A-{n % 50},{n}\n" for n in range(1, LARGE + 1))

    upload(page, f"sku,name,location,quantity\n{rows}".encode())
    expect(page.get_by_text("Waiting for a background worker")).to_be_visible()
    product.serve(only=["worker"])
    # The page refreshes itself.
    expect(page.locator(".totals")).to_contain_text(f"New items{LARGE:,}", timeout=SLOW)
    assert on_hand(server, token, f"S-{LARGE}") is None

    page.get_by_role("button", name="Confirm the import").click()
    percents = []

    def finished():
        # More often than the page would, so that a fast machine sees progress too.
        text = page.request.get(page.url).text()
        percents.extend(map(int, re.findall(r"Saving\s+(\d+)%", text)))
        return "The file was imported." in text

    wait_for(finished, "the import", SLOW / 1000)
    assert percents == sorted(percents)
    assert any(0 < percent < 100 for percent in percents)
    expect(page.get_by_text("The file was imported.")).to_be_visible()
    assert on_hand(server, token, f"S-{LARGE}") == LARGE
    product.run("verify_ledger")
