"""Numbers, dates and text as people type them."""

from datetime import date
from decimal import Decimal

import pytest

from inventory.models import Balance, Item
from tests.inventory.spreadsheets.helpers import export, load, problem, problems, stock

pytestmark = pytest.mark.django_db


def column(header, *cells):
    rows = (f"S{n}\tThing\tL{n}\tkg\t{cell}" for n, cell in enumerate(cells))
    return "\n".join([f"sku\tname\tlot\tunit\t{header}", *rows])


def quantities(*cells, **options):
    load(column("quantity", *cells), **options)
    return [
        str(quantity) for quantity in Item.objects.order_by("id").values_list("on_hand", flat=True)
    ]


def expiries(*cells, **options):
    load(column("quantity\texpires_on", *(f"1\t{cell}" for cell in cells)), **options)
    return [str(balance.expires_on) for balance in Balance.objects.order_by("lot")]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("１２．５", "12.5"),
        ("12,5", "12.5"),
        (".25", "0.25"),
        ("0,250", "0.25"),
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1,234,567", "1234567"),
        ("1.234.567", "1234567"),
        ("1\u00a0234,5", "1234.5"),
        ("1'234", "1234"),
        ("12,34,567", "1234567"),
        ("1.2E+03", "1200"),
        ("12 kg", "12"),
        ("0.30000000000000004", "0.3"),
        ("99999999999.9999", "99999999999.9999"),
    ],
)
def test_a_number_is_read_exactly(cell, value):
    assert quantities(cell) == [value]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        *((cell, "not a number") for cell in ("NaN", "inf", "n/a", "-", "about 5", "3 cases")),
        *((cell, "not a number") for cell in ("1_000", "①", "10²", "1,23,4", "5%", "$5", "1 2")),
        ("-3", "negative"),
        ("0.00001", "4 decimal places"),
        ("100000000000", "too large"),
        ("1E+999", "too large"),
        ("9" * 5000, "too large"),
        ("#REF!", "spreadsheet error"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_quantity_is_refused_with_its_row_and_column(cell, cause):
    found = problem(column("Qty", "1", cell))
    assert (found.rows, found.column) == ([3], "Qty")
    assert cause in found.message


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_a_number_that_reads_two_ways_is_refused(cell):
    found = problem(column("quantity", cell))
    assert "could be 1.234 or 1234" in found.message
    assert found.option == "decimal_mark"


@pytest.mark.parametrize(
    ("other", "options", "value"),
    [
        ("2.5", {}, "1234"),
        ("2,5", {}, "1.234"),
        ("2", {"decimal_mark": "point"}, "1234"),
        ("2", {"decimal_mark": "comma"}, "1.234"),
    ],
)
def test_other_numbers_or_the_user_settle_the_decimal_mark(other, options, value):
    assert quantities("1,234", other, **options)[0] == value


def test_numbers_that_contradict_each_other_settle_nothing():
    assert problem(column("quantity", "1,234", "2.5", "2,5")).rows == [2]
    assert problem(column("quantity", "2,5"), decimal_mark="point").option == "decimal_mark"


def test_a_japanese_header_settles_the_decimal_mark():
    load(column("在庫数", "１，２００"))
    assert Item.objects.get().on_hand == 1200


def test_between_commas_a_point_is_decimal_and_a_comma_is_still_ambiguous():
    assert problem('sku,name,quantity\nA,a,"1,234"').option == "decimal_mark"
    assert "1.234" in load("sku,name,quantity\nA,a,1.234").notes[0]
    assert stock() == {("A", "MAIN"): Decimal("1.234")}


@pytest.mark.parametrize(
    ("cell", "cost"),
    [
        ("¥1,200", "1200"),
        ("\\1,200", "1200"),
        ("1,200円", "1200"),
        ("2,50 €", "2.5"),
        ("$.5", ".5"),
    ],
)
def test_a_cost_may_have_its_currency(cell, cost):
    load(column("unit_cost", cell))
    assert Item.objects.get().unit_cost == Decimal(cost)


def test_costs_in_two_currencies_are_refused():
    assert problem(column("unit_cost", "$1", "2", "3 EUR")).rows == [4]


def test_a_cost_is_rounded_with_a_note():
    assert "rounded" in load(column("unit_cost", "33.333333")).notes[0]
    assert Item.objects.get().unit_cost == Decimal("33.3333")


def test_usual_date_spellings_are_read():
    spellings = [
        "2027-03-31",
        "2027/3/31",
        "2027.03.31",
        "20270331",
        "２０２７／０３／３１",
        "2027年3月31日(水)",
        "令和9年3月31日",
        "R9.3.31",
        "27年3月31日",
        "31 Mar 2027",
        "31-Mar-27",
        "March 31st, 2027",
        "31.03.2027",
        "3/31/2027",
        "46477",
        "2027-03-31 00:00:00",
        "2027-03-31T09:00:00+09:00",
        "3/31/2027 12:00 AM",
        "2027年3月",
        "03/2027",
    ]
    assert expiries(*spellings) == ["2027-03-31"] * len(spellings)


@pytest.mark.parametrize("cell", ["03/04/2027", "27/03/04"])
def test_a_date_that_reads_two_ways_is_refused(cell):
    found = problem(column("expires_on", "2027-01-31", cell))
    assert (found.rows, found.option) == ([3], "date_order")
    assert "2027-03-04" in found.message


@pytest.mark.parametrize(
    ("other", "options", "day"),
    [
        ("25/12/2027", {}, "2027-04-03"),
        ("12/25/2027", {}, "2027-03-04"),
        ("01/02/2027", {"date_order": "dmy"}, "2027-04-03"),
        ("2027-01-02", {"date_order": "mdy"}, "2027-03-04"),
    ],
)
def test_other_dates_or_the_user_settle_the_order(other, options, day):
    assert expiries("03/04/2027", other, **options)[0] == day


@pytest.mark.parametrize("cell", ["2027-02-30", "soon", "12", "Mar-27", "3/31", "0000-00-00"])
def test_what_is_not_a_date_is_refused(cell):
    assert "not a date" in problem(column("expires_on", cell)).message


def test_a_dash_is_no_lot_no_date_and_no_barcode():
    load("sku,name,qty,lot,expiry,barcode\nA,a,1,-,-,-\nB,b,2,－,なし,-")
    assert stock() == {("A", "MAIN"): 1, ("B", "MAIN"): 2}
    assert Item.objects.get(sku="A").barcode_list == []


@pytest.mark.parametrize("cell", ["004217", "'004217", '"=""004217"""', '="004217"'])
def test_leading_zeros_stay(cell):
    load(f"sku,name,barcode\n{cell},Bolt,{cell}")
    assert Item.objects.get(sku="004217").barcode_list == ["004217"]


@pytest.mark.parametrize(
    "cell",
    [
        "4,901,234,567,894",
        "4.901.234.567.894",
        "4\u00a0901\u00a0234\u00a0567\u00a0894",
        "4 901234 567894",
        "4901234567894.0",
        "4901234567894,00",
        "4,901,234,567,894.00",
    ],
)
def test_a_barcode_formatted_as_a_number_is_its_digits(cell):
    load(column("JAN", cell))
    assert Item.objects.get().barcode_list == ["4901234567894"]


def test_barcodes_with_a_space_between_them_are_two():
    load(column("JAN", "4901234567894 45132872"))
    assert set(Item.objects.get().barcode_list) == {"4901234567894", "45132872"}


@pytest.mark.parametrize("barcode", ["1.234.567", "4 901234 567894", "12.0", "12345678 87654321"])
def test_a_barcode_that_really_is_written_so_survives_an_export(barcode):
    load(f'sku,name,barcode\nA,a,"""{barcode}"""')
    assert Item.objects.get().barcode_list == [barcode]
    assert load(export("csv")).changes_nothing


@pytest.mark.parametrize("sku", ["1001.0", "1,001", "1.001"])
@pytest.mark.parametrize("stored", ["1001", "001001"])
def test_a_stored_sku_formatted_as_a_number_makes_no_second_item(stored, sku):
    load(f"sku,name\n{stored},Bolt")
    assert f"looks like {stored}" in problem(f"sku;name\n{sku};Bolt").message
    assert load(f"sku;name\n{sku};Nut\n{stored};Bolt").totals["new_items"] == 1


def test_japanese_headers_do_not_settle_the_decimal_mark_between_semicolons():
    assert problem("品番;品名;在庫数\nA;軍手;1.200").option == "decimal_mark"


@pytest.mark.parametrize("cell", ["4.9E+12", "4,90123E+12", "5E+12"])
def test_a_barcode_that_excel_shortened_is_refused_unless_its_column_is_ignored(cell):
    found = problem(column("JAN", cell))
    assert (found.rows, found.column) == ([2], "JAN")
    assert "losing digits" in found.message
    assert load(column("JAN", cell), map=["JAN="]).ignored == ["JAN"]


@pytest.mark.parametrize(
    "name", ["蒟蒻ｾﾞﾘｰ　ｸﾞﾚｰﾌﾟ", "\ufa19社", "'90s lamp", '5" pipe', "#8 screw", "12E3"]
)
def test_text_is_stored_as_it_is_written(name):
    load(f"sku,name\n{name},{name}")
    assert Item.objects.values_list("sku", "name").get() == (name, name)


def test_what_nobody_can_see_is_tidied():
    load('sku,name\nA\u200b,"Cafe\u0301\u00a0か\u3099\r\nbeans\x00\x00"')
    assert Item.objects.get(sku="A").name == "Café が\nbeans"


def test_values_that_the_models_cannot_hold_are_all_reported_at_once():
    found = problems(
        "sku,name,pack_size,esa_url,active,unit\n"
        f"A,\x1b[31mred,0,javascript:x,maybe,{'u' * 21}\n"
        '"B\nC",b,,,,\n'
        "D,,,,,"
    )
    assert sorted((p.rows[0], p.column) for p in found) == [
        *((2, name) for name in ("active", "esa_url", "name", "pack_size", "unit")),
        (3, "sku"),
        (4, "name"),
    ]
    assert "\x1b" not in "".join(map(str, found))


def test_one_fault_on_many_rows_is_one_problem():
    assert str(problem(column("qty", "x", "x", "x", "1", "x"))).startswith("Rows 2-4, 6, column")


def test_an_expiry_date_without_a_lot_is_the_lot():
    load("sku,name,qty,賞味期限\nA,a,4,2027/3/31\nA,a,1,2027/4/30")
    assert stock() == {("A", "MAIN", "2027-03-31"): 4, ("A", "MAIN", "2027-04-30"): 1}
    assert Balance.objects.get(quantity=4).expires_on == date(2027, 3, 31)


@pytest.mark.parametrize("code", ["1月2日", "2-Jan", "Jan-45", "2001/2/3", "1/2/2003"])
def test_a_shelf_that_excel_saved_as_a_date_is_refused_unless_marked_as_text(code):
    content = "sku,name,location,quantity\nB-1,Bolt,{},1"
    assert "into the date" in problem(content.format(code)).message
    load(content.format(f"'{code}"))
    assert stock() == {("B-1", code): 1}


def test_a_lot_may_be_a_date_but_not_one_without_a_year():
    content = "sku,name,lot,quantity\nB-1,Bolt,{},1"
    assert "into the date" in problem(content.format("3月1日")).message
    load(content.format("2027/3/1"))
    assert stock() == {("B-1", "MAIN", "2027/3/1"): 1}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("2027.1", "January or October"), ("9年9月30日", "not a date"), ("09年3月31日", "not a date")],
)
def test_an_expiry_that_has_lost_a_zero_or_its_era_is_refused(cell, cause):
    assert cause in problem(f"sku,name,quantity,賞味期限\nR-1,米,1,{cell}").message
