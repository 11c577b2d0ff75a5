"""Scanning in Chromium, on the real server. Each test has items of its own."""

import random
from collections import Counter
from io import BytesIO

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.e2e.conftest import launch
from tests.e2e.staff import (
    PHONE,
    booked,
    enter_password,
    find,
    go,
    in_view,
    keyboard,
    open_picker,
    pick,
    press,
    scan,
    shows,
    staff_pages,
    submit,
    type_by_hand,
)

CAN, CASE = "4901234567894", "14901234567891"
GS1 = f"01{CASE}10AB-1\x1d17350600"
expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def server(make_module_product):
    product = make_module_product()
    server = product.serve(only=["web"])
    product.python(f"""
        from django.contrib.auth.models import Group, User
        from inventory import ledger
        from inventory.models import Location
        from tests.inventory.stockroom import hold, move, open_stockroom
        for role in ("Clerk", "Manager"):
            name = role.lower()
            user = User.objects.create_user(name, password=name + "-password", is_staff=True)
            user.groups.add(Group.objects.get(name=role))
        open_stockroom()
        for code in ("A-1", "C1", "C2"):
            Location.objects.create(code=code)
        for sku in ("004218", "TAPE", "SOAP", "RICE", "MISO", "SALT", "TEA", "NORI", "軍手"):
            ledger.save_item(sku, dict(name=sku + " item"), create=True)
        case = dict(name="case", size=12, barcode="{CASE}")
        ledger.save_item("CAN", dict(name="Can", barcodes=["{CAN}"], packs=[case]), create=True)
        for sku in ("BOLT", "TAPE"):
            move("receive", 900, "A-1", sku=sku)
        for lot in ("L1", "L2"):
            move("receive", 5, "C1", sku="SOAP", lot=lot)
        for sku in ("RICE", "MISO", "SALT", "TEA"):
            move("receive", 4, "C2", sku=sku)
        for order in ("PO-1", "PO-2"):
            hold("expect", 48, sku="NORI", reference=order)
        hold("expect", 10, sku="MILK", reference="PO-1")
        hold("expect", 12, sku="CAN", reference="PO-3")
        hold("expect", 7, reference="PO-4")
    """)
    return server


@pytest.fixture(scope="module")
def clerk_page(browser, server):
    with staff_pages(browser, server) as sign_in:
        yield sign_in("clerk")


@pytest.fixture
def open_form(clerk_page, server):
    def open_form(name):
        clerk_page.goto(f"{server.url}/healthz")
        clerk_page.evaluate("sessionStorage.clear()")
        clerk_page.goto(f"{server.url}/admin/inventory/item/{name}")
        return clerk_page

    yield open_form
    clerk_page.unroute("**/admin/**")


def send(page, name):
    """Sends a stock form, accepting any warnings, and returns what was booked."""
    submit(page, "Preview")
    press(page, name)
    expect(page.locator(".messagelist .success")).to_contain_text("Recorded")
    return booked(page)


def test_a_scan_into_an_open_picker_chooses_what_was_scanned(open_form):
    page = open_form("transfer/")
    open_picker(page, "sku")
    expect(page.locator(".select2-results__option").first).to_contain_text("004218")
    scan(page, "TAPE")
    open_picker(page, "to_location")
    expect(page.locator(".select2-results__option").first).to_have_text("A-1")
    scan(page, "SHOP")

    assert send(page, "Transfer") == [("TAPE", "A-1", "", "", -1), ("TAPE", "SHOP", "", "", 1)]


def test_enter_in_a_picker_waits_for_the_list_of_what_was_typed(open_form):
    page = open_form("transfer/")
    open_picker(page, "to_location")
    expect(page.locator(".select2-results__option").first).to_have_text("A-1")

    type_by_hand(page, "shop\n")

    shows(page, "to_location", "SHOP")


def test_a_transfer_is_scanned_as_from_items_to_or_as_from_to_items(open_form):
    page = open_form("transfer/")

    scan(page, "A-1", "BOLT", "BOLT", "SHOP", "BOLT", "A-3", "A-1", "RETURNS", "BOLT")

    moves = [(location, moved) for _, location, _, _, moved in send(page, "Transfer")]
    assert moves == [("A-1", -2), ("SHOP", 2), ("A-1", -1), ("A-3", 1), ("A-1", -1), ("RETURNS", 1)]


@pytest.mark.parametrize("codes", ["A-1 BOLT SHOP SHOP BOLT SHOP", "A-1 SHOP SHOP BOLT SHOP BOLT"])
def test_a_destination_that_is_scanned_twice_is_not_the_next_source(open_form, codes):
    page = open_form("transfer/")

    scan(page, *codes.split())

    expect(page.locator("#scan-errors li")).to_contain_text(["already the destination"])
    moved = Counter()
    for _, location, _, _, difference in send(page, "Transfer"):
        moved[location] += difference
    assert moved == {"A-1": -2, "SHOP": 2}


def test_with_two_lots_a_scan_asks_for_a_tap_and_then_adds_to_that_line(open_form):
    page = open_form("count/")
    scan(page, "C1", "SOAP")
    expect(page.locator("#scan-status.refused")).to_contain_text("Tap the line")

    page.click("#id_lines-1-lot")
    scan(page, "SOAP")

    shows(page, "quantity", "", "1")
    open_picker(page, "sku", line=1)
    scan(page, "SOAP")
    shows(page, "quantity", "", "2")
    shows(page, "lot", "L1", "L2")
    expect(page.locator("#scan-errors li")).to_have_count(0)


def test_a_typed_quantity_stays_and_the_scan_after_it_is_the_next_item(open_form):
    page = open_form("receive/")
    scan(page, "A-3", "TAPE")
    shows(page, "quantity", "1")
    page.click("#id_lines-0-quantity", click_count=3)

    type_by_hand(page, "675")
    keyboard(page).send("004218\n", gap=0.008, pause=0.1)

    assert send(page, "Receive") == [("TAPE", "A-3", "", "", 675), ("004218", "A-3", "", "", 1)]


def test_a_scan_lands_in_no_field_and_presses_no_button_wherever_the_focus_is(open_form):
    page = open_form("receive/")
    scan(page, "TAPE")
    shows(page, "quantity", "1")
    page.fill("#id_reference", "DN-7")
    fields = ["lines-0-lot", "lines-0-expires_on", "lines-0-pack_size", "lines-0-unit", "reason"]
    places = [f"#id_{name}" for name in (*fields, "reference", "lines-0-quantity")]
    places += ["#add-line", ".remove button", ".submit-row .default", "#tasks a", "[type=search]"]
    places += ["#lines .select2-selection", "#scan", "#camera-button"]

    for number, place in enumerate(places):
        page.locator(place).first.focus()
        # Scanners differ in how they end. The item's name has a space, which presses buttons.
        scan(page, "TAPE item", end=("\n", "\t", "\n\n")[number % 3])
        shows(page, "quantity", str(number + 2))

    assert [page.input_value(f"#id_{name}") for name in fields] == [""] * len(fields)
    assert page.input_value("#id_reference") == "DN-7"
    assert page.input_value("[type=search]") == page.input_value("#scan") == ""


def test_scans_that_outrun_the_server_all_count_with_the_focus_in_their_quantity(open_form):
    page = open_form("receive/")
    scan(page, CAN)
    shows(page, "quantity", "1")
    page.click("#id_lines-0-quantity")

    scan(page, *[CAN] * 12)

    shows(page, "quantity", "13")


def test_a_scanner_that_stalls_or_types_through_a_japanese_input_method_is_understood(open_form):
    page = open_form("receive/")
    page.focus("#id_reason")
    keys = keyboard(page)
    keys.send(CAN[:6], gap=0.008)
    keys.clock += 0.15
    for key in CAN[6:]:
        keys.press(key=key, text=key)
    keys.press(key="Enter")
    shows(page, "quantity", "1")

    keys.clock += 1
    for length, digit in enumerate(CAN, start=1):
        keys.press(key="Process", code=f"Digit{digit}")
        text = "".join(chr(ord(each) + 0xFEE0) for each in CAN[:length])
        composing = {"text": text, "selectionStart": length, "selectionEnd": length}
        keys.session.send("Input.imeSetComposition", composing)
    keys.press(key="Process", code="Enter")

    shows(page, "quantity", "2")
    assert page.input_value("#id_reason") == ""


def test_quick_typing_is_no_scan_and_a_slow_scanner_works_in_the_scan_box(open_form):
    page = open_form("receive/")
    page.focus("#id_reason")

    keyboard(page).send("TAPE\n", gap=0.07)
    keyboard(page).send("004218\n", gap=0.15)

    shows(page, "sku", "004218")
    assert page.input_value("#id_reason") == "TAPE"


def test_a_scan_is_answered_by_sight_and_sound(open_form):
    page = open_form("receive/")
    page.evaluate("""() => {
        window.tones = [];
        const start = OscillatorNode.prototype.start;
        OscillatorNode.prototype.start = function () { tones.push(this.frequency.value); start.call(this); };
    }""")  # noqa: E501

    scan(page, "TAPE")
    expect(page.locator("#scan-status.taken")).to_have_text("TAPE TAPE item (pcs): 1")
    scan(page, "0000")
    expect(page.locator("#scan-status.refused")).to_contain_text("No item is called “0000”")
    page.route("**/admin/**", lambda route: route.abort())
    scan(page, "TAPE")
    expect(page.locator("#scan-status.refused")).to_contain_text("did not answer")

    taken, unknown, unanswered = page.evaluate("tones")
    assert taken > unknown == unanswered
    shows(page, "quantity", "1")


@pytest.mark.parametrize("typed", ["1,000", "１，０００"])
def test_a_scan_adds_to_a_quantity_as_the_pages_print_it_and_leaves_others_alone(open_form, typed):
    page = open_form("receive/")
    scan(page, "TAPE")
    shows(page, "quantity", "1")

    page.fill("#id_lines-0-quantity", typed)
    scan(page, "TAPE")
    shows(page, "quantity", "1001")
    page.fill("#id_lines-0-quantity", "1,5")
    scan(page, "TAPE")

    expect(page.locator("#scan-status.refused")).to_contain_text("not a number")
    shows(page, "quantity", "1,5")


def test_scanning_an_order_books_only_what_was_scanned(open_form):
    page = open_form("receive/")
    page.click("#order + .select2")
    type_by_hand(page, "po-1\n")
    shows(page, "quantity", "48", "10")

    scan(page, "A-3", "NORI", "NORI", "NORI")

    assert send(page, "Receive") == [("NORI", "A-3", "", "", 3)]


def test_scanning_only_an_item_that_is_not_on_the_order_books_none_of_the_order(open_form):
    page = open_form("receive/?order=PO-2")

    scan(page, "A-3", "TAPE")

    assert send(page, "Receive") == [("TAPE", "A-3", "", "", 1)]


def test_each_refused_scan_stops_the_next_submission(open_form):
    page = open_form("receive/")
    scan(page, "A-3", "TAPE")

    for listed in ("0000", "0000, 0000"):
        scan(page, "0000")
        submit(page, "Receive")
        expect(page.locator("#warnings")).to_contain_text(f"These scans were refused: {listed}.")
    press(page, "Receive")

    assert booked(page) == [("TAPE", "A-3", "", "", 1)]


def test_a_scanned_order_is_loaded_without_losing_the_scans_behind_it(open_form):
    page = open_form("receive/")

    scan(page, "SHOP", "po-2", "NORI")
    shows(page, "quantity", "1")
    scan(page, "PO-1")
    expect(page.locator("#scan-status.refused")).to_contain_text("Send this form first")
    press(page, "日本語")
    press(page, "English")

    shows(page, "location", "SHOP")
    expect(page.locator("#id_reference")).to_have_value("PO-2")


def test_a_scan_that_departs_from_the_order_is_doubted_and_can_be_undone(open_form):
    page = open_form("receive/?order=PO-3")
    scan(page, "A-3", CASE, "TAPE")
    expect(page.locator("#scan-status.doubtful")).to_contain_text("not on this order")
    scan(page, CAN)
    expect(page.locator("#scan-status.doubtful")).to_contain_text("more than the order. (13 / 12)")

    for _ in range(2):
        page.get_by_role("button", name="Undo scan").click()

    assert send(page, "Receive") == [("CAN", "A-3", "", "", 12)]


def test_a_scanned_location_holds_for_lines_that_were_not_scanned(open_form):
    page = open_form("receive/?order=PO-4")
    scan(page, "RETURNS")
    page.click("#add-line")
    pick(page, "sku", "tape", "TAPE", line=1)
    page.fill("#id_lines-1-quantity", "2")

    assert send(page, "Receive") == [("BOLT", "RETURNS", "", "", 7), ("TAPE", "RETURNS", "", "", 2)]


def test_scanning_each_shelf_after_its_item_is_questioned_before_saving(open_form):
    page = open_form("receive/")
    scan(page, "TAPE", "A-1", "004218", "SHOP")

    submit(page, "Receive")

    expect(page.locator("#warnings")).to_contain_text("You scanned SHOP last, but no line has it")


def test_a_day_that_cannot_be_is_refused_at_its_line_and_stays_as_typed(open_form):
    page = open_form("receive/")
    scan(page, "A-3", "TAPE")
    shows(page, "quantity", "1")

    for typed in ("06/31/2027", "06/30", "27-06-30"):
        page.fill("#id_lines-0-expires_on", typed)
        submit(page, "Receive")
        expect(page.locator(".line-errors")).to_contain_text("Enter a day that exists")
        shows(page, "expires_on", typed)


def test_a_pack_size_that_multiplies_an_order_is_questioned_even_on_a_double_click(open_form):
    page = open_form("receive/?order=PO-2")
    scan(page, "A-3")
    page.fill("#id_lines-0-pack_size", "12")

    submit(page, "Receive")
    page.locator(".submit-row .default").dispatch_event("click", {"detail": 2})

    expect(page.locator("#write")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#warnings")).to_contain_text("576")


def test_counting_a_location_names_what_was_not_scanned_and_offers_to_zero_it(open_form):
    page = open_form("count/")
    scan(page, "C2", "RICE")

    submit(page, "Count")
    expect(page.locator("#uncounted label")).to_contain_text(["MISO", "SALT", "TEA"])
    page.get_by_label("SALT").check()
    press(page, "Count")

    assert booked(page) == [("RICE", "C2", "", "", -3), ("SALT", "C2", "", "", -4)]


def test_a_gs1_code_fills_in_the_item_its_pack_the_lot_and_the_expiry(open_form):
    page = open_form("receive/")
    page.focus("#id_reference")

    scan(page, "A-3", f"]C1{GS1}", GS1)
    scan(page, f"010{CAN}1735013110B2")

    assert send(page, "Receive") == [
        ("CAN", "A-3", "AB-1", "2035-06-30", 24),
        ("CAN", "A-3", "B2", "2035-01-31", 1),
    ]


def test_unsent_work_survives_preview_reload_back_the_language_and_signing_in_again(open_form):
    page = open_form("receive/")
    scan(page, "A-3", "0000", "TAPE")
    page.fill("#id_reference", "DN-9")
    page.fill("#id_party", "<b>Acme</b>")

    def sign_in_again():
        page.context.clear_cookies(name="sessionid")
        press(page, "Receive")
        enter_password(page, "clerk")

    interruptions = [
        lambda: submit(page, "Preview"),
        page.reload,
        lambda: (go(page, "Items", "#lists"), page.go_back()),
        lambda: (press(page, "日本語"), press(page, "English")),
        sign_in_again,
    ]
    for scanned, interrupt in enumerate(interruptions, start=1):
        shows(page, "quantity", str(scanned))
        interrupt()
        scan(page, "TAPE")
    page.click("#add-line")
    scan(page, "004218")

    expect(page.locator("#scan-errors")).to_contain_text("0000")
    assert page.input_value("#id_party") == "<b>Acme</b>"
    assert send(page, "Receive") == [("TAPE", "A-3", "", "", 6), ("004218", "A-3", "", "", 1)]
    expect(page.locator(".facts")).to_contain_text("DN-9")
    page.go_back()
    shows(page, "quantity", "")


def test_lines_whose_answer_was_lost_are_not_booked_again_unasked(open_form):
    page = open_form("issue/")
    scan(page, "A-1", "BOLT")
    shows(page, "quantity", "1")
    page.route("**/admin/**", lambda route: (route.fetch(), route.abort()))
    submit(page, "Issue")
    expect(page.locator("#scan-status.refused")).to_contain_text("Send the form again")
    page.unroute("**/admin/**")

    scan(page, "TAPE")
    submit(page, "Issue")

    expect(page.locator("#warnings")).to_contain_text("This form was already sent")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_what_is_booked_is_what_was_scanned_whatever_happens_in_between(open_form, seed):
    chance, page = random.Random(seed), open_form("receive/")
    codes = {"TAPE": ("TAPE", 1), "004218": ("004218", 1), CAN: ("CAN", 1), CASE: ("CAN", 12)}
    taps = "#lines input[type=text], #details input[type=text], #add-line, #lines .select2"
    scanned, location = Counter(), "A-3"
    scan(page, location)

    for _ in range(40):
        step = chance.choice(["item"] * 6 + ["tap"] * 3 + ["place", "unknown", "preview", "reload"])
        if step == "item":
            sku, units = codes[code := chance.choice(list(codes))]
            scanned[sku, location] += units
            scan(page, code)
        elif step == "place":
            scan(page, location := chance.choice(["A-3", "SHOP"]))
        elif step == "unknown":
            scan(page, "99999999")
        elif step == "tap":
            page.locator(taps).nth(chance.randrange(page.locator(taps).count())).click()
            page.keyboard.press("Escape")
        elif step == "preview":
            page.get_by_role("button", name="Preview").click()
        else:
            page.reload()
    expect(page.locator("#write")).not_to_have_attribute("aria-busy", "true")

    received = Counter()
    for sku, location, lot, expiry, moved in send(page, "Receive"):
        assert lot == expiry == ""
        received[sku, location] += moved
    assert received == scanned


def test_elsewhere_a_scan_opens_its_item_or_fills_a_barcode_field_and_loses_no_edit(
    browser, server
):
    with staff_pages(browser, server) as sign_in:
        page = sign_in("manager")
        with page.expect_navigation():
            scan(page, "MISO")
        expect(page.locator("#content h1")).to_have_text("MISO item")

        page.fill("#id_name", "White miso")
        scan(page, "TAPE")
        expect(page.locator("#scan-status.refused")).to_contain_text("unsaved changes")
        page.focus("#id_barcode_list")
        scan(page, "4006381333931", "4006381333948")
        press(page, "Save")

        find(page, "4006381333948")
        expect(page.locator("#content h1")).to_have_text("White miso")

        find(page, "RETURNS")
        page.click("#id_parent_code + .select2")
        scan(page, "SHOP")
        expect(page.locator("#id_parent_code")).to_have_value("SHOP")


def test_a_preview_and_a_change_keep_their_figures_in_view_on_a_phone(browser, server):
    with staff_pages(browser, server) as sign_in:
        page = sign_in("clerk", viewport=PHONE)
        go(page, "Receive", "#tasks")
        scan(page, "A-3", f"01{CASE}1735013110A-VERY-LONG-LOT-NAME")

        submit(page, "Preview")
        assert in_view(page, ".movements td, #lines td, #details input")
        press(page, "Receive")
        assert in_view(page, ".movements td")


def test_printed_labels_can_be_read(browser, server):
    with staff_pages(browser, server) as sign_in:
        page = sign_in("clerk", device_scale_factor=3)  # About a printer's 300 dots an inch.
        page.goto(f"{server.url}/admin/inventory/item/?q=軍手")
        page.check("#action-toggle")
        page.select_option("[name=action]", label="Print labels")
        with page.expect_navigation():
            page.click("[name=index]")
        page.goto(f"{page.url}&item=3&location=1&location=3")
        page.emulate_media(media="print")
        pictures = [label.screenshot() for label in page.locator("#labels figure").all()]

    codes = [zxingcpp.read_barcode(Image.open(BytesIO(picture))).text for picture in pictures]
    assert codes == ["004218", "軍手", "A-3", "RETURNS"]


@pytest.mark.parametrize("kind", ["DataMatrix", "Code128"])
def test_the_camera_takes_a_code_once_while_it_stays_in_view(browser, server, tmp_path, kind):
    text = f"(01){CASE}(10)CAM-1(17)350131"
    symbol = zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind), gs1=True)
    pixels = memoryview(zxingcpp.write_barcode_to_image(symbol, scale=3))
    picture = Image.new("RGB", (1280, 720), "lightgrey")
    label = Image.frombytes("L", pixels.shape[::-1], pixels.tobytes())
    picture.paste(label.rotate(3, Image.Resampling.BICUBIC, True, fillcolor=255), (200, 250))
    picture.save(tmp_path / "camera.mjpeg", "JPEG")
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags.append(f"--use-file-for-fake-video-capture={tmp_path / 'camera.mjpeg'}")
    with_camera = launch(browser.browser_type, *flags)

    with with_camera, staff_pages(with_camera, server) as sign_in:
        page = sign_in("clerk", viewport=PHONE)
        go(page, "Receive", "#tasks")
        page.get_by_role("button", name="Camera").click()
        shows(page, "lot", "CAM-1")
        for _ in range(8):
            page.wait_for_event("response", lambda answer: answer.url.endswith("/camera/"))

        shows(page, "quantity", "1")
        shows(page, "unit", "case")
        shows(page, "expires_on", "2035-01-31")
