"""A clerk's and a manager's day, in Chromium, on the real server."""

import pytest
from playwright.sync_api import expect

from tests.e2e.staff import find, go, pick, press, scan, staff_pages, submit

BARCODE = "4901234567894"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(make_module_product):
    product = make_module_product()
    server = product.serve(only=["web"])
    product.user("clerk", "Clerk")
    product.user("manager", "Manager")
    product.python(f"""
        from inventory import ledger
        from tests.inventory.stockroom import move, open_stockroom
        open_stockroom()
        ledger.save_item("BOLT", {{}}, add_barcodes=["{BARCODE}"])
        ledger.save_item("GLOVE", {{"name": "軍手"}}, create=True, add_aliases=["ぐんて"])
        ledger.save_item("TAPE", {{"name": "Tape", "unit_cost": 150}}, create=True)
        move("receive", 20, "SHOP", sku="GLOVE")
        move("receive", 8, "SHOP", sku="TAPE")
    """)
    return server


@pytest.fixture
def sign_in(browser, server):
    with staff_pages(browser, server) as sign_in:
        yield sign_in


def totals(page, code):
    """On hand, available, reserved and on order, from the item's page."""
    find(page, code)
    return [int(figure) for figure in page.locator("#totals b").all_inner_texts()]


def test_a_clerks_day(sign_in):
    page = sign_in("clerk")

    # A delivery: three cases scanned onto a shelf, and milk picked by name.
    go(page, "Receive", "#tasks")
    scan(page, "A-3", BARCODE, BARCODE, "0000", BARCODE)
    expect(page.locator("#id_lines-0-quantity")).to_have_value("3")
    expect(page.locator("#scan-errors")).to_contain_text("No item is called “0000”")
    page.fill("#id_lines-0-pack_size", "24")
    page.get_by_role("button", name="Add a line").click()
    pick(page, "sku", "oat", "MILK Oat milk", line=1)
    for name, value in {"quantity": "6", "lot": "L1", "expires_on": "2099-01-31"}.items():
        page.fill(f"#id_lines-1-{name}", value)
    page.get_by_label("Reference").fill("DN-7")
    submit(page, "Preview")
    expect(page.locator("#preview .good")).to_have_text(["+72", "+6"])
    page.get_by_role("button", name="Receive").dblclick()
    expect(page.locator(".messagelist .success")).to_contain_text("Recorded as change")
    assert totals(page, BARCODE) == [72, 72, 0, 0]

    # An order is reserved, and then nobody else can take that stock.
    go(page, "Reserve", "#item-tasks")
    page.fill("#id_lines-0-quantity", "60")
    page.get_by_label("Reference").fill("SO-1042")
    press(page, "Reserve")
    go(page, "Issue", "#tasks")
    pick(page, "sku", "hex", "BOLT")
    page.fill("#id_lines-0-quantity", "50")
    submit(page, "Issue")
    expect(page.locator(".line-errors")).to_contain_text("Only 12 of BOLT is available")
    pick(page, "hold_id", "1042", "SO-1042")
    press(page, "Issue")
    assert totals(page, "BOLT") == [22, 12, 10, 0]

    # A transfer, with a line that is removed again; then it is undone.
    go(page, "Transfer", "#item-tasks")
    scan(page, "MILK")
    page.locator("#lines tbody").nth(1).get_by_role("button", name="Remove this line").click()
    page.fill("#id_lines-0-quantity", "5")
    pick(page, "to_location", "the shop", "SHOP")
    press(page, "Transfer")
    expect(page.locator(".movements :is(.good, .bad)")).to_have_text(["−5", "+5"])
    go(page, "Undo")
    press(page, "Undo")
    expect(page.locator(".messagelist")).to_contain_text("is undone")

    # The shelf is counted: a bolt is missing, and the milk is left as it is.
    find(page, "a-3")
    go(page, "Count this location")
    page.fill("#id_lines-0-quantity", "21")
    submit(page, "Count")
    expect(page.locator("#uncounted label")).to_contain_text(["MILK"])
    press(page, "Count")
    assert totals(page, "BOLT") == [21, 11, 10, 0]
    expect(page.locator("#history tbody th")).to_have_text(
        ["Count", "Undo", "Undo", "Transfer", "Transfer", "Issue", "Receive"]
    )
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    assert totals(page, "MILK") == [6, 6, 0, 0]


def test_a_managers_day(sign_in, server):
    page = sign_in("manager")

    # An assistant issues tape by mistake; the home page shows it, and it is undone.
    token = server.product.token("clerk")
    lines = [{"action": "issue", "sku": "TAPE", "quantity": 7}]
    code = server.call(token, "update_inventory", lines=lines)["structuredContent"]["confirmation"]
    server.call(token, "update_inventory", lines=lines, confirmation=code)
    page.reload()
    go(page, "Audit log")
    expect(page.locator("#result_list .field-name").first).to_have_text("update_inventory")
    go(page, "Home")
    go(page, "Issue: Tape", "#by-hosts")
    go(page, "Undo")
    press(page, "Undo")
    assert totals(page, "TAPE") == [8, 8, 0, 0]

    # A reorder point puts tape on the home page, until the suggested quantity is ordered.
    page.get_by_label("Reorder point").fill("10")
    page.get_by_label("Reorder quantity").fill("30")
    press(page, "Save")
    go(page, "Home")
    expect(page.locator("#reorder td")).to_have_text(["TAPE Tape", "8", "30"])
    go(page, "Items", "#lists")
    go(page, "To reorder", "#changelist-filter")
    page.check("#action-toggle")
    page.select_option("[name=action]", label="Expect")
    with page.expect_navigation():
        page.click("[name=index]")
    page.get_by_label("Reference").fill("PO-9")
    press(page, "Expect")
    assert totals(page, "TAPE") == [8, 8, 0, 30]

    # It arrives.
    page.locator("#holds tbody a").first.click()
    go(page, "Receive this")
    press(page, "Receive")
    assert totals(page, "TAPE") == [38, 38, 0, 0]
    go(page, "Reports")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    go(page, "Stock value")
    expect(page.locator("tbody tr", has_text="TAPE")).to_contain_text("5,700")

    # A new item comes from a spreadsheet, and is in the export.
    go(page, "Items", "#lists")
    go(page, "Import")
    sheet = "商品コード,商品名,在庫数\n004217,養生テープ,12\n".encode()
    page.set_input_files("[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": sheet})
    press(page, "Preview")
    press(page, "Confirm the import")
    assert totals(page, "004217") == [12, 12, 0, 0]
    go(page, "Home")
    go(page, "Export a spreadsheet")
    page.select_option("[name=format]", "csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert "養生テープ" in download.value.path().read_text()

    # It has a history now, and so stays.
    find(page, "004217")
    go(page, "Delete")
    expect(page.locator("#content")).to_contain_text("Turn off “Active” instead")


def test_a_clerk_works_in_japanese_on_a_phone(sign_in):
    page = sign_in("clerk", locale="ja-JP", viewport={"width": 390, "height": 800})

    def fits():
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    assert fits()
    go(page, "出庫", "#tasks")
    pick(page, "sku", "ｸﾞﾝﾃ", "軍手")
    page.fill("#id_lines-0-quantity", "２５")
    submit(page, "出庫")
    expect(page.locator(".line-errors")).to_contain_text("GLOVE が 25 必要ですが")
    assert fits()
    page.fill("#id_lines-0-quantity", "５")
    press(page, "出庫")
    assert totals(page, "ぐんて") == [15, 15, 0, 0]
    assert fits()

    press(page, "English")
    expect(page.locator("#totals")).to_contain_text("Available")
