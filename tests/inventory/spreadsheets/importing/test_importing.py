"""What an import does to items and stock."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inventory import ledger
from inventory.models import Balance, Change, Item, Location
from inventory.spreadsheets import files
from tests.inventory.spreadsheets.helpers import (
    ACTOR,
    everything,
    load,
    move,
    problem,
    problems,
    stock,
)

pytestmark = pytest.mark.django_db
SHOP = """sku,name,location,quantity,lot,expires_on,barcode,aliases,unit_cost
B-1,Bolt,A-3,12,,,0491,"screw, ボルト",0.25
B-1,Bolt,A-4,3,,,0492,,
M-2,Milk,A-3,6,L12,2027-03-31,,,
G-3,Glue,,2,,,,,
P-4,Planned,,,,,,,
"""


def test_an_import_is_one_change_in_the_ledger():
    report = load(SHOP)
    assert stock() == {
        ("B-1", "A-3"): 12,
        ("B-1", "A-4"): 3,
        ("M-2", "A-3", "L12"): 6,
        ("G-3", "MAIN"): 2,
    }
    bolt = Item.objects.get(sku="B-1")
    assert (bolt.on_hand, bolt.barcode_list) == (15, ["0491", "0492"])
    assert bolt.search_text == "bolt b-1 screw ボルト 0491 0492"
    assert Change.objects.values_list("id", "via").get() == (report.change_id, "import")
    assert report.totals == {"new_items": 4, "new_locations": 3, "edits": 0, "recounts": 4}
    assert not list(ledger.discrepancies())


def test_importing_twice_changes_nothing():
    load(SHOP)
    assert load(SHOP).changes_nothing
    assert Change.objects.count() == 1


def test_a_preview_changes_nothing_and_says_what_would():
    load(SHOP)
    before = everything()
    data = b"sku,name,location,quantity\nb-1,Hex bolt,a-3,10\nN-5,Nut,B-9,1"
    report = files.preview_import(data, files.Options())
    assert everything() == before
    assert report.edits == [("B-1", "name", "Bolt", "Hex bolt")]
    assert report.recounts[0] == ("b-1", "A-3", "", "12", "10", "-2", "")
    assert (report.new_locations, report.new_items) == (["B-9"], [("N-5", "Nut", "")])


def test_blank_cells_leave_values_and_labels_are_added():
    load(SHOP)
    load("sku,name,location,quantity,unit_cost,barcode,supplier\nＢ－１,,A-3,,,0493,Acme")
    bolt = Item.objects.get(sku="B-1")
    assert (bolt.name, str(bolt.unit_cost), bolt.on_hand) == ("Bolt", "0.25", 15)
    assert (bolt.supplier, bolt.barcode_list) == ("Acme", ["0491", "0492", "0493"])
    assert bolt.search_text == "bolt b-1 screw ボルト 0491 0492 0493"


def test_a_stocktake_needs_only_skus_and_quantities():
    load(SHOP)
    load("sku,qty\nG-3,0")
    assert Item.objects.get(sku="G-3").on_hand == 0
    assert "no name column" in problem("sku,qty\nTYPO,1").message


def test_an_expiry_date_alone_can_be_corrected():
    load(SHOP)
    load("sku,location,lot,expires_on\nM-2,A-3,l12,2027-04-30")
    assert str(Balance.objects.get(lot="L12", quantity=6).expires_on) == "2027-04-30"


def test_a_location_is_found_by_code_or_by_a_name_that_only_it_has():
    for code, name in (("S1", "Shop"), ("W1", "Store room"), ("W2", "Store room")):
        Location.objects.create(code=code, name=name)
    load("sku,name,location,quantity\nB-1,Bolt,shop,1")
    assert stock() == {("B-1", "S1"): 1}
    assert "W1, W2" in problem("sku,location,quantity\nB-1,Store room,1").message
    assert problem("sku,location,quantity\nB-1,Shop,1\nB-1,s1,2").option == "sum_duplicates"


def test_one_balance_twice_is_refused_unless_summed():
    content = "sku,name,location,quantity\nB-1,Bolt,,2\nb-1,Bolt,main,3"
    assert str(problem(content)).startswith("Row 3, column “quantity”: Row 2 has")
    load(content, sum_duplicates=True)
    assert stock() == {("B-1", "MAIN"): 5}


@pytest.mark.parametrize(("winner", "name", "month"), [("first", "Milk", 3), ("last", "Cream", 4)])
def test_rows_that_disagree_are_refused_unless_one_wins(winner, name, month):
    content = "sku,name,bin,qty,lot,expiry\nM,Milk,A,1,L,2027-03-01\nM,Cream,B,1,L,2027-04-01"
    found = problems(content)
    assert [(p.rows, p.column, p.option) for p in found] == [
        ([3], "name", "on_conflict"),
        ([3], "expiry", "on_conflict"),
    ]
    load(content, on_conflict=winner)
    assert Item.objects.get().name == name
    assert {balance.expires_on.month for balance in Balance.objects.all()} == {month}


@pytest.mark.parametrize(
    "rows",
    ["N,Nut,0491", "N,Nut,G-3", "0491,Nut,", "G-3,,0491", "N,Nut,7\nO,Oil,7", "N,Nut,O\nO,Oil,"],
)
def test_a_code_cannot_name_two_items(rows):
    load(SHOP)
    assert "item" in problem(f"sku,name,barcode\n{rows}").message


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("4217,Bolt,01,007,,1", "sku"),
        ("004217,Bolt,1,007,0491,1", "location"),
        ("004217,Bolt,01,7,0491,1", "lot"),
        ("004217,Bolt,01,007,491,1", "barcode"),
    ],
)
def test_a_code_that_lost_its_zeros_in_excel_makes_no_twin(row, column):
    header, original = "sku,name,location,lot,barcode,qty", "004217,Bolt,01,007,0491,1"
    load(f"{header}\n{original}")
    found = problem(f"{header}\n{row}")
    assert found.column == column
    assert "leading zeros" in found.message


def test_codes_that_differ_only_in_zeros_can_both_exist():
    load("sku,name\n007,Agent")
    assert load("sku,name\n007,Agent\n7,Seven").totals["new_items"] == 1


def test_a_total_that_is_too_large_or_too_many_labels_are_refused():
    assert "add up" in problem("sku,name,bin,qty\nA,a,X,99999999999\nA,a,Y,1").message
    assert "at most 50" in problem(f"sku,name,aliases\nA,a,{';'.join(map(str, range(51)))}").message


def test_the_report_warns_of_what_may_surprise():
    load(SHOP)
    ledger.hold("reserve", [ledger.HoldLine("G-3", 2)], ACTOR, reference="order 1")
    notes = load("sku,location,quantity,unit,lot\nM-2,A-3,6,l,\nG-3,MAIN,1,,").notes
    assert [note.split()[:3] for note in notes] == [
        ["Quantities", "that", "come"],
        ["Items", "that", "end"],
        ["Items", "in", "stock"],
    ]


def test_a_failure_while_saving_leaves_nothing():
    def fail(report):
        raise RuntimeError

    with pytest.raises(RuntimeError):
        files.apply_import(SHOP.encode(), files.Options(), ACTOR, after_saving=fail)
    assert not Item.objects.exists()
    assert not Location.objects.exists()


@pytest.mark.parametrize("counted", [12, 10])
def test_a_preview_no_longer_holds_once_one_of_its_balances_moves(counted):
    load(SHOP)
    data = f"sku,location,quantity\nB-1,A-3,{counted}".encode()
    previewed = files.preview_import(data, files.Options())
    move("issue", "B-1", 1, location="A-3")
    with pytest.raises(files.Moved) as moved:
        files.apply_import(data, files.Options(), ACTOR, previewed=previewed)
    assert moved.value.balances == ["B-1 / A-3"]
    assert stock()["B-1", "A-3"] == 11


def test_a_preview_holds_when_other_balances_move():
    load(SHOP)
    data = b"sku,location,quantity\nB-1,A-3,10"
    previewed = files.preview_import(data, files.Options())
    move("issue", "B-1", 1, location="A-4")
    files.apply_import(data, files.Options(), ACTOR, previewed=previewed)
    assert stock()["B-1", "A-3"] == 10


def test_queries_do_not_grow_with_the_rows():
    def queries(prefix, count):
        rows = "".join(f"{prefix}{n},Thing,{prefix},{n + 1},x{prefix}{n}\n" for n in range(count))
        with CaptureQueriesContext(connection) as captured:
            load("sku,name,location,quantity,barcode\n" + rows)
        return len(captured)

    assert queries("A", 2) == queries("B", 30)
