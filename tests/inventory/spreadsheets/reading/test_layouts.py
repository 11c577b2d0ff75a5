"""The same table, as people and programs save it."""

import pytest

from inventory.models import Item
from inventory.spreadsheets.reading import delimited, table
from tests.inventory.spreadsheets.helpers import load, problem, problems, stock

pytestmark = pytest.mark.django_db
HEADER, FIRST, SECOND = "sku,name,location,quantity", "B-1,Bolt,A-3,12", "N-2,Nut,A-3,5"
CLEAN = f"{HEADER}\n{FIRST}\n{SECOND}\n"
STOCK = {("B-1", "A-3"): 12, ("N-2", "A-3"): 5}

LAYOUTS = {
    "byte order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "windows line ends": CLEAN.replace("\n", "\r\n") + "\x1a",
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title with commas": "Stock, north, March, final\n\n" + CLEAN.replace(",", ";"),
    "details that look like a header": f"Location,Osaka\nCount,2\n{CLEAN}",
    "blank rows": f"{HEADER}\n\n{FIRST}\n,,,\n   \n{SECOND}\n,,,\n\n",
    "empty first and last columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "units row": f"{HEADER}\n,,,pcs\n{FIRST}\n{SECOND}",
    "units row beside parents": f"{HEADER},location_parent\n,,,-,\n{FIRST},X\n{SECOND},X",
    "totals": f"{HEADER}\n{FIRST}\n,,A-3 集計,12\n{SECOND}\nTotal,,,17\n合計,,,17",
    "totals with a tally": f"{CLEAN}Total,2 items,,17\n合計,2件,,17\nTotal,2,,17",
    "ditto marks": f"{HEADER}\n{FIRST}\nN-2,Nut,〃,5\n同上,〃,↑,",
    "words for no lot": f"{HEADER},lot\n{FIRST},N/A\n{SECOND},なし",
    "repeated header": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}",
    "code fence": f"```csv\n{CLEAN}```\n",
    "english headers": CLEAN.replace(HEADER, "Item Code, PRODUCT NAME ,Bin,Qty (pcs)"),
    "japanese headers": CLEAN.replace(HEADER, "商品ｺｰﾄﾞ,商品名,保管場所,在庫数（個）"),
    "description as the name": CLEAN.replace(HEADER, "Part #,Description,Shelf,On-hand"),
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    load(content)
    assert stock() == STOCK
    assert sorted(Item.objects.values_list("name", flat=True)) == ["Bolt", "Nut"]


def test_a_quoted_cell_may_have_line_breaks_and_commas():
    load(f'{HEADER},notes\n{FIRST},"Keep dry, cool\nand dark, always"\n{SECOND},3" long')
    assert stock() == STOCK


def test_skipped_rows_are_reported():
    assert load(f"March\n{CLEAN}Total,,,17").notes[0].endswith(": 1, 5.")


def test_an_item_with_a_name_of_its_own_is_not_a_total():
    load("sku,name,quantity\nTOTAL,Engine oil,3\nT-1,温度計,2")
    assert stock() == {("TOTAL", "MAIN"): 3, ("T-1", "MAIN"): 2}


CP932 = "商品コード,商品名\nP-1,部品①\nP-2,収納機構\n".encode("cp932")


def test_cp932_is_read_whole_when_it_is_named():
    load(CP932, encoding="cp932")
    assert sorted(Item.objects.values_list("name", flat=True)) == ["収納機構", "部品①"]


def test_the_default_encoding_is_a_setting(settings):
    settings.IMPORT_ENCODING = "cp932"
    assert load(CP932).totals["new_items"] == 2


@pytest.mark.parametrize(
    ("data", "encoding"), [(CP932, ""), (CP932, "shift_jis"), (CLEAN.encode("utf-16"), "")]
)
def test_another_encoding_is_never_guessed(data, encoding):
    found = problem(data, encoding=encoding)
    assert "encoding is not" in found.message
    assert "cp932" in found.message
    assert found.option == "encoding"


@pytest.mark.parametrize("name", ["klingon", "hex", "utf\x008"])
def test_an_unknown_encoding_is_named(name):
    assert "is not an encoding" in problem(CLEAN, encoding=name).message


@pytest.mark.parametrize(
    "header", ["Price", "Unit Price", "単価", "売価", "Cost (total)", "原価(%)"]
)
def test_a_price_is_not_taken_for_a_cost(header):
    assert load(f"sku,name,{header}\nB-1,Bolt,9").ignored == [header]
    assert Item.objects.get().unit_cost is None


def test_a_count_of_cases_is_not_taken_for_a_quantity():
    assert load("sku,name,Qty (cases),\nB-1,Bolt,9,x").ignored == ["Qty (cases)", "D (no header)"]
    assert stock() == {}


@pytest.mark.parametrize("header", ["在庫(円)", "Stock $", "On hand (USD)", "Qty +/-", "数量±"])
def test_a_value_or_a_difference_is_not_taken_for_a_quantity(header):
    assert load(f"sku,name,{header},原価（円）\nB-1,Bolt,9,3").ignored == [header]
    assert (stock(), Item.objects.get().unit_cost) == ({}, 3)


def test_a_second_header_row_that_qualifies_the_quantity_is_not_skipped():
    found = problems("sku,name,Qty,,\n,,In,Out,Left\nB-1,Bolt,5,3,2")
    assert "Row 2, column “Qty”: “In” is not a number" in str(found[0])


def test_the_book_figure_does_not_win_over_the_counted_one():
    assert "could each be" in problem("sku,name,Quantity,Counted\nB-1,Bolt,5,4").message


def test_rows_that_lack_a_location_are_listed():
    [note] = load(f"{HEADER}\n{FIRST}\nN-2,Nut,,5\nW-3,Washer,-,1\nP-4,Pin,,").notes
    assert note.endswith("MAIN: 3-4.")
    assert stock() == {("B-1", "A-3"): 12, ("N-2", "MAIN"): 5, ("W-3", "MAIN"): 1}


def test_two_columns_that_could_be_one_field_are_settled_by_a_mapping():
    content = "sku,name,Qty,On hand\nB-1,Bolt,1,2"
    assert "“Qty”, “On hand” could each be the quantity" in problem(content).message
    assert load(content, map=["on hand=quantity"]).ignored == ["Qty"]
    assert stock() == {("B-1", "MAIN"): 2}


def test_a_mapping_joins_columns_splits_one_and_ignores_one():
    rules = ["JAN=sku", "JAN=barcode", "Brand+Name=name", "Name=aliases", "Stock="]
    load("JAN,Brand,Name,Stock\n04901,Acme,Glue,7", map=rules)
    item = Item.objects.get()
    assert (item.sku, item.name) == ("04901", "Acme Glue")
    assert (item.barcode_list, item.alias_list, item.on_hand) == (["04901"], ["Glue"], 0)


def test_a_header_may_itself_contain_a_plus_or_an_equals_sign():
    load("A+B,x=y\nB-1,Bolt", map=["A+B=sku", "x=y=name"])
    assert str(Item.objects.get()) == "B-1 Bolt"


def test_the_sku_column_stays_the_sku_when_it_also_feeds_another_field():
    load("sku,name\n0123,Bolt", map=["sku=barcode"])
    assert Item.objects.get(sku="0123").barcode_list == ["0123"]


@pytest.mark.parametrize(
    ("content", "rules", "cause"),
    [
        (CLEAN, ["Nope=notes"], "No column is called “Nope”"),
        (CLEAN, ["name=price"], "is not a mapping"),
        (CLEAN, ["sku"], "is not a mapping"),
        (CLEAN, ["sku+name=quantity"], "Only one column"),
        ("name,qty\nBolt,1", [], "No column is the SKU"),
        (FIRST, [], "is a header"),
        ("", [], "empty"),
        (HEADER, [], "no rows"),
        (f'{HEADER}\nB-1,"Bolt,A-3,12\n{SECOND}', [], "Row 2: A quotation mark"),
        (f'{HEADER}\nB-1,"Bolt,A-3,12\nP-2,Pipe 3",A-3,5', [], "Row 2: A quotation mark opens"),
        (f'{HEADER},notes\nB-1,"Bolt,A-3,12\n{SECOND}\nP-2,Pipe 3",A-3,5', [], "mark opens"),
        (f'{HEADER},notes\nB-1,"Bolt,A-3,12,\nP-2,Pipe,A-3,5,3"', [], "mark opens"),
        (f'{HEADER},notes\r\n{FIRST},"dry\r\n{SECOND},3"', [], "mark opens"),
        (f"{CLEAN}W-3,Washer,A-3,1,200", [], "Row 4: There are more cells"),
        ("sku,name,qty,notes\nA,a,1,\nB,b,2,\nC,c,1,200,", [], "Row 4: There are more cells"),
        (f"{CLEAN},Washer,A-3,1", [], "Row 4, column “sku”: The SKU is blank"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", [], "old xls format"),
        ("sku" + ",x" * 300, [], "more than 200 columns"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(content, rules, cause):
    assert cause in str(problems(content, map=rules)[0])


@pytest.mark.parametrize("number", ["1,200", "1,200.5", "¥12,000"])
def test_a_split_number_is_refused_even_where_most_rows_have_one(number):
    found = problem(f"sku,name,cost,qty,notes\nA,a,{number},,\nB,b,{number},,\nC,c,5,,")
    assert str(found).startswith(f"Rows 2-3, column “cost”: “{number}” looks like one number")


@pytest.mark.parametrize(
    "rows",
    [
        "A,a,1,200,\nB,b,1,200,\nC,c,1,,",
        "A,a,1,200\nB,b,1,200\nC,c,1",
        "A,a,1,200,,\nB,b,1,200,,\nC,c,1,,,",
        "A,a,1,2000,,\nB,b,1,20,,\nC,c,1,,",
    ],
    ids=["full rows", "short rows", "a comma after every row", "no group of three digits"],
)
def test_two_numbers_side_by_side_are_not_taken_for_a_split_one(rows):
    load(f"sku,name,qty,cost,notes\n{rows}")
    assert stock() == {(sku, "MAIN"): 1 for sku in "ABC"}


def test_a_file_past_the_limits_is_refused(monkeypatch):
    assert "larger than 50 MB" in problem(bytes(50 * 2**20 + 1)).message
    monkeypatch.setattr(table, "MAX_ROWS", 1)
    assert "rows" in problem(CLEAN).message
    monkeypatch.setattr(delimited, "MAX_ROWS", 1)
    assert "rows" in problem(CLEAN * 20 + '"never read').message
