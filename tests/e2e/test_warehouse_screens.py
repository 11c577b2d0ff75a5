"""What a clerk books in a wholesaler's week, with a scanner on a phone, in each language."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.staff import PHONE, booked, in_view, scan, shows, staff_pages

# Each language has its own items, so that both can use one server.
CASES = {"en": "14901234567891", "ja": "14006381333938"}
JAPANESE = re.compile("[ぁ-んァ-ン一-龥]")
expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def server(make_module_product):
    product = make_module_product()
    server = product.serve(only=["web"])
    product.python(f"""
        from django.contrib.auth.models import Group, User
        from inventory import ledger
        from tests.inventory.stockroom import add_sites, day, hold, move
        user = User.objects.create_user("clerk", password="clerk-password", is_staff=True)
        user.groups.add(Group.objects.get(name="Clerk"))
        add_sites()
        for language, barcode in {CASES!r}.items():
            for name in ("TEA", "MISO", "RICE", "BAG", "NORI"):
                ledger.save_item(f"{{name}}-{{language}}", dict(name=name), create=True)
            case = dict(name="case", size=12, barcode=barcode)
            ledger.save_item("CAN-" + language, dict(name="Can", packs=[case]), create=True)
            for place, lot, days in (("O-1", "OLD", 3), ("O-1", "MID", 40), ("O-2", "NEW", 90)):
                move("receive", 2, place, sku="MISO-" + language, lot=lot, expires_on=day(days))
            for place in ("O-1", "O-2"):
                move("receive", 2, place, sku="TEA-" + language, lot="T1")
            move("receive", 9, "T-1", sku="RICE-" + language, lot="R1")
            move("receive", 3, "T-1", sku="NORI-" + language, lot="N1")
            hold("reserve", 3, sku="NORI-" + language, reference="SO-9-" + language)
    """)
    return server


class Phone:
    """A clerk's phone. Every form and result that it shows must fit the screen."""

    def __init__(self, page, server, language):
        self.page, self.server, self.language = page, server, language

    def own(self, name):
        return f"{name}-{self.language}"

    def open(self, form):
        self.page.goto(f"{self.server.url}/admin/inventory/item/{form}/")
        title = self.page.inner_text("#content h1")
        assert bool(JAPANESE.search(title)) == (self.language == "ja")
        return self.page

    def send(self):
        """Previews the form if it can be, so that a warning does not stop it, and sends it."""
        page = self.page
        if (preview := page.locator("[name=_preview]")).count():
            preview.tap()
            # An earlier preview may be in view, and a busy form ignores its buttons.
            expect(page.locator("form[aria-busy=true]")).to_have_count(0)
            expect(page.locator("#preview")).to_be_visible()
        assert in_view(page, "#write :is(td, input, button)")
        with page.expect_navigation():
            page.tap(".submit-row .default")
        expect(page.locator(".messagelist .success")).to_be_visible()
        return [(sku.split("-")[0], at, lot, moved) for sku, at, lot, _, moved in booked(page)]


@pytest.fixture(scope="module", params=list(CASES))
def phone(request, browser, server):
    with staff_pages(browser, server) as sign_in:
        page = sign_in("clerk", locale=request.param, viewport=PHONE, has_touch=True)
        yield Phone(page, server, request.param)


def test_cases_are_ordered_received_against_the_order_and_returned_to_the_supplier(phone):
    case, order = CASES[phone.language], phone.own("PO-1")
    page = phone.open("expect")
    scan(page, case, case, case)
    page.fill("#id_reference", order)
    page.fill("#id_party", "山田商店")
    phone.send()

    phone.open("receive")
    scan(page, order, "O-1", *[f"01{case}1735013110C1"] * 2)
    expect(page.locator("#id_party")).to_have_value("山田商店")
    assert phone.send() == [("CAN", "O-1", "C1", 24)]
    expect(page.locator(".messagelist")).to_contain_text("12")

    phone.open("return_out")
    scan(page, f"01{case}10C1")
    assert phone.send() == [("CAN", "O-1", "C1", -12)]


def test_an_order_is_reserved_picked_from_two_bins_and_partly_returned(phone):
    tea, order = phone.own("TEA"), phone.own("SO-1")
    page = phone.open("reserve")
    scan(page, "OSAKA", tea, tea, tea)
    page.fill("#id_reference", order)
    page.fill("#id_party", "Cafe Aoi")
    phone.send()

    phone.open("issue")
    scan(page, order)
    shows(page, "location", "O-1", "O-2")
    expect(page.locator("#id_party")).to_have_value("Cafe Aoi")
    scan(page, "O-1", tea, tea, "O-2", tea)
    assert phone.send() == [("TEA", "O-1", "T1", -2), ("TEA", "O-2", "T1", -1)]

    phone.open("return_in")
    scan(page, "O-2", tea)
    page.fill("#id_party", "Cafe Aoi")
    assert phone.send() == [("TEA", "O-2", "T1", 1)]


def test_an_issue_from_a_site_skips_what_expires_too_soon(phone):
    page = phone.open("issue")
    scan(page, "OSAKA", *[phone.own("MISO")] * 3)
    page.fill("#id_min_days_left", "30")

    assert phone.send() == [("MISO", "O-1", "MID", -2), ("MISO", "O-2", "NEW", -1)]


def test_a_sack_is_repacked_into_bags_that_keep_its_lot(phone):
    page = phone.open("repack")
    scan(page, "T-1", phone.own("RICE"), phone.own("BAG"))
    page.select_option("#id_lines-1-action", "produce")
    scan(page, phone.own("BAG"))

    assert phone.send() == [("RICE", "T-1", "R1", -1), ("BAG", "T-1", "R1", 2)]


def test_a_blocked_lot_cannot_be_issued_until_it_is_unblocked(phone):
    nori, order = phone.own("NORI"), phone.own("SO-9")

    def name_the_lot(form):
        page = phone.open(form)
        scan(page, nori)
        shows(page, "sku", nori)
        page.tap("#id_lines-0-lot")
        page.fill("#id_lines-0-lot", page.get_attribute("#lots option", "value"))
        phone.send()

    page = phone.page
    name_the_lot("block")
    expect(page.locator(".messagelist")).to_contain_text(order)
    phone.open("issue")
    scan(page, nori)
    page.tap(".submit-row .default")
    expect(page.locator(".line-errors .errorlist")).to_be_visible()
    assert bool(JAPANESE.search(page.inner_text(".line-errors"))) == (phone.language == "ja")
    page.tap(".remove button")

    name_the_lot("unblock")
    phone.open("issue")
    scan(page, order)
    shows(page, "quantity", "3")
    assert phone.send() == [("NORI", "T-1", "N1", -3)]


def test_a_receipts_cost_is_entered_and_then_corrected(phone):
    page = phone.open("receive")
    scan(page, "O-2", *[phone.own("BAG")] * 2)
    page.tap(".summary button")
    page.fill("#id_lines-0-unit_cost", "150")
    phone.send()

    with page.expect_navigation():
        page.tap("#content a[href*=reprice]")
    page.fill("#id_lines-0-unit_cost", "160")
    page.tap("[name=_preview]")

    expect(page.locator("#preview .money").first).to_have_text("160")
    assert phone.send() == [("BAG", "O-2", "", 0)]


def test_a_lines_details_unfold_on_a_tap_and_are_summed_up_when_folded(phone):
    page = phone.open("receive")
    scan(page, "T-1", phone.own("BAG"))
    expect(page.locator(".summary button")).to_contain_text("T-1")
    expect(page.locator("#id_lines-0-lot")).to_be_hidden()

    page.tap(".summary button")
    page.fill("#id_lines-0-lot", "B7")
    page.tap(".summary button")

    expect(page.locator(".summary button")).to_contain_text("B7")
    assert phone.send() == [("BAG", "T-1", "B7", 1)]
