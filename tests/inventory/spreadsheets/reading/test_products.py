"""Files under the headers that other products export. The rows are made up."""

import pytest

from inventory.models import Item
from tests.inventory.spreadsheets.helpers import load, problem, stock

pytestmark = pytest.mark.django_db

FILES = {
    "Shopify inventory": (
        "Handle,Title,Option1 Name,Option1 Value,SKU,HS Code,COO,Location,Bin name,"
        "Incoming (not editable),Available (not editable),On hand (current),On hand (new)\n"
        "cap,Cap,Size,S,C-S,,,Shop,,0,2,3,\n"
        "cap,Cap,Size,L,C-L,,,Shop,,0,1,1,4\n"
        "cap,Cap,Size,L,C-L,,,Shed,,not stocked,not stocked,not stocked,",
        {("C-S", "Shop"): 3, ("C-L", "Shop"): 4},
        {"name": "Cap"},
    ),
    "Shopify products": (
        "Handle,Title,Vendor,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,"
        "Variant Price,Variant Barcode,Image Src,Cost per item\n"
        "cap,Cap,Acme,Size,S,C-S,3,20,'0491,a.jpg,8\n"
        "cap,,,,L,C-L,4,20,'0492,b.jpg,8\n"
        "cap,,,,,,,,,c.jpg,",
        {("C-S", "MAIN"): 3, ("C-L", "MAIN"): 4},
        {"name": "Cap", "supplier": "Acme", "unit_cost": 8, "barcode_list": ["0492"]},
    ),
    "Snipe-IT": (
        "Name,Category,Model No.,Item No.,Total,Remaining,Min. QTY,Location,Purchase Cost\n"
        "Toner,Print,TN-2,T-2,20,14,5,Store,31.50",
        {("T-2", "Store"): 14},
        {"name": "Toner", "reorder_point": 5, "unit_cost": 31.5},
    ),
    "InvenTree parts": (
        "ID,Name,IPN,Description,Category,Category Name,In Stock,Total Stock,On Order,"
        "Minimum Stock,Units,Active\n"
        "7,Resistor,R-10K,Thin film,12,Passives,500,650,100,200,pcs,True",
        {("R-10K", "MAIN"): 500},
        {"name": "Resistor", "category": "Passives", "on_order": 100, "reorder_point": 200},
    ),
    "InvenTree stock": (
        "Stock Item ID,Part,Part.IPN,Part.Name,Quantity,Batch Code,Location,Location Name\n"
        "31,7,R-10K,Resistor,500,B7,4,Reel rack",
        {("R-10K", "Reel rack", "B7"): 500},
        {"name": "Resistor"},
    ),
    "zaico": (
        "在庫ID,物品名,カテゴリ,保管場所,状態,数量,単位,QRコード・バーコードの値,備考,仕入単価,納品単価\n"
        "5501,軍手,消耗品,倉庫A,新品,12,双,4901234567894,,80,120",
        {("5501", "倉庫A"): 12},
        {"name": "軍手", "unit_cost": 80, "barcode_list": ["4901234567894"]},
    ),
}


@pytest.mark.parametrize(("content", "quantities", "values"), FILES.values(), ids=FILES)
def test_another_products_export_is_recognised(content, quantities, values):
    load(content)

    item = Item.objects.order_by("pk").last()
    assert stock() == quantities
    assert {name: getattr(item, name) for name in values} == values


def test_a_products_header_means_nothing_in_other_files():
    assert load("sku,name,Ordered,Remaining\nA,a,9,4").lacks_quantities


def test_an_empty_sku_column_asks_which_column_to_use():
    content = "Name,Model No.,Item No.,Total,Remaining,Min. QTY\nToner,,,20,14,5"
    assert problem(content).option == "map"
    load(content, map=["Name=sku"])
    assert stock() == {("Toner", "MAIN"): 14}


@pytest.mark.parametrize("rules", [[], ["Discontinued=active"]])
def test_a_discontinued_item_is_inactive(rules):
    load("sku,name,Discontinued\nA,a,1\nB,b,0\nC,c,", map=rules)
    assert dict(Item.objects.values_list("sku", "active")) == {"A": False, "B": True, "C": True}


def test_a_word_in_the_discontinued_column_means_what_it_says():
    load("品番,品名,廃番\nA,a,廃番\nB,b,○\nC,c,現行")
    assert dict(Item.objects.values_list("sku", "active")) == {"A": False, "B": False, "C": True}


def test_a_currency_column_must_have_one_currency():
    found = problem("sku,name,cost,currency\nA,a,5,USD\nB,b,500,JPY")
    assert (found.rows, found.column) == ([3], "currency")
    load("sku,name,cost,currency\nA,a,5,jpy\nB,b,500,円\nC,c,,USD")


@pytest.mark.parametrize(
    ("site", "header", "cells", "column"),
    [
        ("JPY", "cost,currency", "5,USD", "currency"),
        ("JPY", "cost,currency", "$5,JPY", "cost"),
        ("JPY", "Cost (USD)", "5", "Cost (USD)"),
        ("CAD", "cost", "5 USD", "cost"),
        ("CNY", "cost", "5円", "cost"),
    ],
)
@pytest.mark.parametrize("receive", [False, True])
def test_a_cost_in_another_currency_than_the_sites_is_refused(
    settings, site, header, cells, column, receive
):
    load("sku,name\nA,a")
    settings.CURRENCY = site

    found = problem(f"sku,quantity,{header}\nA,1,{cells}", receive=receive)

    assert (found.rows, found.column) == ([2], column)
    assert f"Convert it to {site}" in found.message


@pytest.mark.parametrize(
    ("site", "cells"),
    [("CAD", "$5,cad"), ("CNY", "¥5,"), ("JPY", "\\5,日本円"), ("JPY", ",USD"), ("", "$5,CAD")],
)
def test_a_sign_stands_for_every_currency_that_uses_it(settings, site, cells):
    settings.CURRENCY = site
    assert load(f"sku,name,quantity,cost,currency\nA,a,1,{cells}").notes == []


@pytest.mark.parametrize(("assumed", "cells"), [("", "$5,JPY"), ("JPY", "5,USD")])
def test_a_site_that_set_no_currency_is_only_warned(settings, assumed, cells):
    settings.CURRENCY, settings.CURRENCY_IS_ASSUMED = assumed, bool(assumed)

    [note] = load(f"sku,name,quantity,cost,currency\nA,a,1,{cells}").notes

    assert "JPY" in note
    assert Item.objects.get().unit_cost == 5


def test_a_shared_sign_does_not_hide_two_currencies():
    assert problem("sku,name,cost,currency\nA,a,5,$\nB,b,5,USD\nC,c,5,CAD").rows == [4]


SNIPE_IT = "Name,Item No.,Model No.,Remaining,Total,Location\n"
INVENTREE = "Name,IPN,ID,In Stock\n"


@pytest.mark.parametrize(
    "header",
    [
        "Name,Item No.,Model No.,Remaining,Total",
        "Name,IPN,ID,In Stock",
        "Part Name,IPN,Part ID,In Stock",
        "Part.Name,Part.IPN,Part,Quantity,ID",
        "物品名,商品コード,在庫ID,数量",
    ],
)
def test_a_blank_sku_falls_back_on_the_products_other_code(header):
    content = f"{header}\nToner,T-2,7,3\nDrum,,8,4"
    fallback = header.split(",")[2]

    report = load(content)
    load(content)

    assert stock() == {("T-2", "MAIN"): 3, ("8", "MAIN"): 4}
    assert report.notes == [f"Rows with a blank SKU, which took it from “{fallback}”: 3."]
    assert fallback not in report.ignored


def test_one_item_may_fall_back_on_several_rows():
    load(SNIPE_IT + "Drum,,D-1,4,9,Shop\nDrum,,D-1,5,9,Shed")
    assert stock() == {("D-1", "Shop"): 4, ("D-1", "Shed"): 5}


@pytest.mark.parametrize(
    "content",
    [
        INVENTREE + "Resistor,8,7,3\nResistor,,8,4",
        SNIPE_IT + "Toner,,X-1,3,9,Shop\nDrum,,x-1,4,9,Shed",
    ],
)
def test_a_fallback_never_joins_two_items_of_a_file(content):
    found = problem(content, sum_duplicates=True, on_conflict="first")
    assert found.rows == [3]
    assert "another item" in found.message


def test_a_fallback_never_takes_over_a_stored_item():
    load("sku,name,quantity\n8,Bolt,100")
    assert "another item" in problem(INVENTREE + "Resistor,,8,4").message


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (INVENTREE + "Drum,,8,4", {"map": ["ID="]}),
        (INVENTREE + "Drum,,8,4", {"receive": True}),
        (SNIPE_IT + "Drum,,N/A,4,9,Shop", {}),
        ("Name,SKU,ID,In Stock\nDrum,,8,4", {}),
        ("Part.Name,Part.IPN,ID,Quantity\nDrum,,8,4", {}),  # This is the stock item's id.
    ],
)
def test_where_there_is_no_fallback_a_blank_sku_is_refused(content, options):
    assert problem(content, **options).rows == [2]
