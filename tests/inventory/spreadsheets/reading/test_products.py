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
