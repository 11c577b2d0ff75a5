import csv
import io
from datetime import date
from decimal import Decimal

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from inventory import ledger
from inventory.models import Barcode, Item, Location, lookup_key
from inventory.spreadsheets import files

from .helpers import everything, export, exported_rows, load, move, problem, stock

pytestmark = pytest.mark.django_db
formats = pytest.mark.parametrize("format", files.FORMATS)
RISKY = ["=1+1", "+81 3", "-5 °C", "@SUM(A1)", "＝A1", "'=x", "''-x", "'007", "#N/A", "4.9E+12"]
RISKY += ["2-Jan", "2001/2/3", "〃"]


def make_shop():
    site = Location.objects.create(code="Osaka; north")
    aisle = Location.objects.create(code="1-2", parent=site)
    Location.objects.create(code="01", parent=aisle)
    Location.objects.create(code="=A3", sellable=False)
    values = {
        "name": 'Bolt, 5"; zinc',
        "notes": "first line\n=second\tline",
        "unit": "kg",
        "unit_cost": Decimal("1.234"),
        "reorder_point": Decimal(0),
        "esa_url": "https://team.esa.io/posts/1",
        "barcodes": ["004218", "4900000000000", "1.234"],
        "lead_days": 7,
        "min_order": Decimal("2.5"),
        "packs": [
            {"name": "=case; big", "size": Decimal("1.234"), "barcode": "0491"},
            {"name": "ball (6)", "size": 6},
        ],
        "aliases": ["ボルト", "hex; head", '"quoted"', "a|b"],
    }
    bolt = ledger.save_item("004217", values, create=True).item
    for text in ("a,b", "1,235"):
        Barcode.objects.create(item=bolt, text=text)
    ledger.save_item("Total", {"name": "Total", "active": False, "barcodes": ["-"]}, create=True)
    for text in RISKY:
        ledger.save_item(text, {"name": text, "notes": text, "aliases": [text]}, create=True)
    move("receive", "004217", "99999999.9999", location="01")
    move("receive", "004217", "12.345", location="=A3", lot="007", expires_on=date(2027, 3, 4))
    move("receive", "=1+1", 1, location="01", lot="-1")
    move("receive", "〃", 1, location="01", lot="N/A")
    move("receive", "2-Jan", 1, location="01", lot="1月2日")


@formats
def test_an_export_imports_back_with_no_change(format):
    make_shop()
    report = load(export(format))
    assert report.changes_nothing
    assert (report.rows, report.notes, report.ignored) == (len(RISKY) + 3, [], [])


@formats
def test_an_export_rebuilds_the_stock_in_an_empty_database(format):
    with transaction.atomic():
        make_shop()
        original, data = everything(), export(format)
        transaction.set_rollback(True)
    assert not Item.objects.exists()
    load(data)
    assert everything() == original


TEXT = st.lists(
    st.sampled_from([*"=+-@'\",;|\n\r\t 07aE.#\x01\x1f\u00a0\u0301\u3000、ｶﾞ😀", "_x000D_", "N/A"]),
    max_size=6,
).map("".join)


@formats
@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(texts=st.lists(TEXT, min_size=4, max_size=4))
def test_any_stored_text_imports_back_with_no_change(format, texts):
    with transaction.atomic():
        values = {"name": "x", "notes": texts[0], "aliases": texts[:3]}
        item = ledger.save_item("S", values, create=True).item
        # Not through the ledger, which refuses barcodes that the first release stored.
        for text in {
            lookup_key(text): text.strip() for text in texts[2:] if lookup_key(text)
        }.values():
            Barcode.objects.create(item=item, text=text)
        Location.objects.create(code="MAIN")
        move("receive", "S", 1, location="MAIN", lot=texts[3])
        assert load(export(format)).changes_nothing
        transaction.set_rollback(True)


def test_no_csv_cell_starts_like_a_formula_and_excel_is_told_the_encoding():
    make_shop()
    data = export("csv")
    assert data.startswith(b"\xef\xbb\xbfsku,name,")
    cells = [cell for row in csv.reader(io.StringIO(data.decode())) for cell in row]
    assert {"004217", "'=1+1", "'=A3", "1.2340"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝\t\r"))]


def test_a_workbook_has_text_numbers_and_dates_but_no_formula():
    make_shop()
    cells = [cell for row in load_workbook(io.BytesIO(export("xlsx"))).active for cell in row]
    kinds = {str(cell.value): cell.data_type for cell in cells}
    assert [kinds[text] for text in ("004217", *RISKY)] == ["s"] * (len(RISKY) + 1)
    assert (kinds["12.345"], kinds["2027-03-04 00:00:00"]) == ("n", "d")


@formats
def test_an_export_leaves_balances_that_have_moved_since(format):
    load("sku,name,quantity\nB-1,Bolt,10\nN-2,Nut,5")
    data = export(format)
    move("issue", "B-1", 10)
    assert load(data).changes_nothing
    assert stock() == {("N-2", "MAIN"): 5}


def test_an_edited_export_can_be_imported_twice():
    load("sku,name,quantity\nB-1,Bolt,10")
    edited = export("csv").replace(b"MAIN,10", b"MAIN,8")
    load(edited)
    assert load(edited).changes_nothing
    assert stock() == {("B-1", "MAIN"): 8}


def test_a_row_added_to_an_export_is_as_old_as_the_export():
    load("sku,name,quantity\nB-1,Bolt,10\nN-2,Nut,")
    data = export("csv") + b"N-2,Nut,MAIN,4"
    move("receive", "N-2", 1, location="MAIN")
    assert problem(data).option == "overwrite"


def test_text_files_are_written_in_the_encoding_that_imports_expect(settings):
    settings.IMPORT_ENCODING = "cp932"
    ledger.save_item("P-1", {"name": "部品①"}, create=True)
    assert "部品①" in export("csv").decode("cp932")
    assert load(export("csv")).changes_nothing


@pytest.mark.parametrize("name", ["Café", "1〜2"])
def test_text_that_an_encoding_would_change_is_refused(name):
    ledger.save_item("P-1", {"name": name}, create=True)
    with pytest.raises(files.Refused, match="P-1 has text that cp932 cannot hold"):
        export("csv", encoding="cp932")


def test_an_export_can_be_of_one_location_or_category():
    load("sku,name,bin,qty,category\nA,a,X,1,tools\nA,a,Y,2,\nB,b,Y,3,\nC,c,,,Tools")

    def rows(**only):
        return [line[:7] for line in export("csv", **only).decode().splitlines()[1:]]

    assert rows(location=Location.objects.get(code="Y")) == ["A,a,Y,2", "B,b,Y,3"]
    assert rows(category="tools") == ["A,a,X,1", "A,a,Y,2", "C,c,,,,"]
    assert rows(category="ＴＯＯＬＳ") == rows(category="tools")


def test_an_export_of_a_site_has_its_bins():
    load("sku,name,location,location_parent,qty\nA,a,X,OSAKA,1\nA,a,Y,TOKYO,2")
    rows = exported_rows(location=Location.objects.get(code="OSAKA"))
    assert [(row["location"], row["location_parent"]) for row in rows] == [("X", "OSAKA")]


@pytest.mark.parametrize(
    ("typed", "hint"), [("Tols", "Near matches: Tools."), ("Xyz", "include: Food, Tools.")]
)
def test_a_mistyped_category_gets_near_matches_and_no_file(typed, hint):
    load("sku,name,category\nA,a,Tools\nB,b,Food")
    with pytest.raises(files.Refused, match=hint):
        export("csv", category=typed)
