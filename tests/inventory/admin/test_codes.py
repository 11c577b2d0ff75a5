"""What a scanned code stands for, reading a camera's picture, and labels."""

from datetime import date
from decimal import Decimal
from io import BytesIO

import pytest
import zxingcpp
from PIL import Image

from inventory import access, ledger
from inventory.admin.scanning.codes import identify
from inventory.models import Barcode, Item, Location
from tests.inventory.admin.pages import signed_in, url
from tests.inventory.stockroom import add_sites, day, hold, limit_to, move

CAN, CASE = "4901234567894", "14901234567891"


@pytest.fixture(autouse=True)
def barcodes(stockroom):
    case = {"name": "case", "size": 12, "barcode": CASE}
    ledger.save_item("MILK", {"barcodes": [CAN, "036000291452"], "packs": [case]})
    ledger.save_item("BEEF", {"name": "SHOP", "unit": "kg"}, create=True)
    ledger.save_item("BEEF", {"barcodes": ["94912345123459"]})


def read(code):
    return identify(code, access.scope_of(None))


@pytest.mark.parametrize(
    ("code", "pack", "quantity", "lot", "expires_on"),
    [
        (f"]E0{CAN}", None, 1, "", None),
        ("0036000291452", None, 1, "", None),
        (CASE, "case", 1, "", None),
        (f"]C1010{CAN}1735063010AB1", None, 1, "AB1", date(2035, 6, 30)),
        (f"]d201{CASE}10AB1\x1d15350200", "case", 1, "AB1", date(2035, 2, 28)),
        (f"(01)0{CAN}(21)SN7", None, 1, "SN7", None),
        (f"02{CASE}3740\x1d10AB1", "case", 40, "AB1", None),
        (f"01{CASE}3010", None, 10, "", None),
    ],
)
def test_a_code_gives_its_item_pack_quantity_lot_and_expiry(code, pack, quantity, lot, expires_on):
    scan = read(code)

    assert (scan.item.sku, scan.pack and scan.pack.name, scan.quantity) == ("MILK", pack, quantity)
    assert (scan.lot, scan.expires_on) == (lot, expires_on)


def test_a_net_weight_is_the_quantity_of_an_item_that_is_kept_in_kilograms():
    assert read("01949123451234593103001250").quantity == Decimal("1.25")
    assert read(f"010{CAN}3103001250").quantity == 1


@pytest.mark.parametrize(
    "code", ["010400638133393110AB1", f"010{CAN}17351399", f"010{CAN}17", "(01)", "9" * 200, ""]
)
def test_an_unknown_or_damaged_code_is_refused(code):
    with pytest.raises(ledger.LedgerError):
        read(code)


def test_a_location_is_not_hidden_by_an_items_name_or_by_an_old_barcode():
    assert read("shop").location.code == "SHOP"

    Barcode.objects.create(item=Item.objects.get(sku="BOLT"), text="A-3")
    with pytest.raises(ledger.LedgerError, match="both an item and a location"):
        read("A-3")


def jpeg(size, codes=()):
    picture = Image.new("L", size, 255)
    for text, corner in codes:
        symbol = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
        pixels = memoryview(zxingcpp.write_barcode_to_image(symbol, scale=4))
        picture.paste(Image.frombytes("L", pixels.shape[::-1], pixels.tobytes()), corner)
    picture.save(file := BytesIO(), "JPEG")
    return file.getvalue()


def test_the_code_in_the_middle_of_a_picture_comes_first(clerk):
    picture = jpeg((640, 480), [("EDGE", (0, 0)), ("軍手", (260, 180))])

    answer = signed_in(clerk).post(url("camera"), picture, "image/jpeg")

    assert answer.json() == {"codes": ["軍手", "EDGE"]}


def test_what_is_not_a_small_whole_jpeg_is_refused(clerk):
    for body in (b"", b"GIF89a", jpeg((1921, 8)), jpeg((640, 480))[:700]):
        answer = signed_in(clerk).post(url("camera"), body, "image/jpeg")

        assert (answer.status_code, answer.json()["error"][:11]) == (400, "Send a JPEG")


def test_an_items_labels_include_its_packs_and_a_sites_its_bins(viewer):
    site = Location.objects.get(code="SHOP")
    Location.objects.create(code="S-1", parent=site)
    query = {"item": Item.objects.get(sku="MILK").pk, "location": site.pk, "copies": 2}

    labels = signed_in(viewer).get(url("labels"), query).context["labels"]

    assert [label.code for label in labels[::2]] == ["MILK", CASE, "S-1", "SHOP"]
    assert len(labels) == 8


def test_an_open_order_is_known_only_to_the_form_that_fulfils_it(clerk):
    hold("expect", 5, reference="PO-1", party="Acme")

    def answer(kind):
        return signed_in(clerk).get(url("scan"), {"term": "]C0po-1", "orders": kind}).json()

    assert answer("expected") == {"order": {"id": "PO-1", "text": "PO-1 Acme"}}
    assert list(answer("reserved")) == list(answer("")) == ["error"]


@pytest.mark.parametrize(
    ("fields", "doubt"),
    [("10l1", "This lot is blocked."), ("17200131", "This has expired."), ("10L2", "")],
)
def test_a_blocked_or_expired_carton_is_doubted_as_it_is_scanned(clerk, fields, doubt):
    move("receive", 5, "A-3", sku="MILK", lot="L1")
    move("block", None, sku="MILK", lot="L1")

    answer = signed_in(clerk).get(url("scan"), {"term": f"010{CAN}{fields}"}).json()

    assert answer["doubt"] == doubt


def test_the_suggested_lots_are_those_in_the_location_and_the_users_sites(clerk):
    add_sites()
    for location, lot, days in (("O-1", "L1", 9), ("O-2", "L2", 5), ("T-1", "L3", 1)):
        move("receive", 5, location, sku="MILK", lot=lot, expires_on=day(days))
    limit_to(clerk, "OSAKA")

    def lots(location):
        answer = signed_in(clerk).get(url("pick_lot"), {"sku": "milk", "location": location})
        return [row["id"] for row in answer.json()["results"]]

    assert lots("") == lots("OSAKA") == ["L2", "L1"]
    assert (lots("O-1"), lots("T-1")) == (["L1"], [])
