"""An export that comes back applies only the cells that its user changed."""

import random
from datetime import date
from decimal import Decimal

import pytest
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from inventory import ledger
from inventory.models import Balance, Item, Location
from inventory.spreadsheets import files
from tests.inventory.spreadsheets.helpers import (
    ACTOR,
    as_csv,
    everything,
    exported_rows,
    load,
    move,
    problem,
    stock,
)

pytestmark = pytest.mark.django_db
SHOP = """sku,name,location,quantity,lot,expires_on,unit_cost,barcode,aliases,packs
B-1,Bolt,A-3,40,,,2,0491,screw,box=10
B-1,Bolt,A-4,30,,,,,,
B-1,Bolt,A-5,20,,,,,,
M-2,Milk,A-3,6,L1,2099-03-31,100,,,
N-3,Nut,A-3,5,,,,,,
P-4,Planned,,,,,,,,
"""
BOLT, BOLT_IN_A4, BOLT_IN_A5, MILK, NUT, PLANNED = range(6)
RELEASED_FIELDS = files.FIELDS[: files.FIELDS.index("exported_at") + 1]


@pytest.fixture(params=[files.FIELDS, RELEASED_FIELDS], ids=["today's", "the first release's"])
def rows(request):
    load(SHOP)
    return [{name: row[name] for name in request.param} for row in exported_rows()]


def edit(sku, /, **values):
    return ledger.save_item(sku, values, actor=ACTOR)


def bolt():
    return Item.objects.get(sku="B-1")


def test_a_colleagues_edits_and_sales_stay(rows):
    edit("B-1", name="Hex bolt", unit_cost=3, active=False, barcodes=[], aliases=[], packs=[])
    move("issue", "M-2", 2)
    load("sku,location,lot,expires_on,location_sellable\nM-2,A-3,L1,2099-04-30,no")
    items, quantities, *rest = everything()
    rows[NUT]["quantity"] = "4"

    report = load(as_csv(rows))

    assert everything() == (items, quantities | {("N-3", "A-3"): 4}, *rest)
    assert report.totals == {"new_items": 0, "new_locations": 0, "edits": 0, "recounts": 1}
    assert "stay as they are" in report.notes[0]


def test_each_side_keeps_its_own_edit_of_one_item(rows):
    edit("B-1", name="Hex bolt")
    rows[BOLT_IN_A4]["unit_cost"] = "2.5"

    load(as_csv(rows))

    assert (bolt().name, bolt().unit_cost) == ("Hex bolt", Decimal("2.5"))
    assert load(as_csv(rows)).changes_nothing


@pytest.mark.parametrize("winner", ["", "first", "last"])
def test_a_cost_that_is_changed_on_one_of_three_rows_is_the_new_cost(rows, winner):
    rows[BOLT_IN_A4]["unit_cost"] = "9"
    load(as_csv(rows), on_conflict=winner)
    assert bolt().unit_cost == 9


def test_two_different_edits_of_one_value_are_refused(rows):
    rows[BOLT]["unit_cost"], rows[BOLT_IN_A5]["unit_cost"] = "8", "9"
    assert problem(as_csv(rows)).option == "on_conflict"


def test_a_value_that_both_sides_changed_is_asked_about(rows):
    edit("B-1", unit_cost=3, name="Hex bolt")
    rows[BOLT_IN_A4]["unit_cost"] = "9"

    found = problem(as_csv(rows))

    assert (found.rows, found.column, found.option) == ([3], "unit_cost", "overwrite")
    assert "from “2” to “3”, and the file changes it to “9”" in found.message
    load(as_csv(rows), overwrite=True)
    assert (bolt().unit_cost, bolt().name) == (9, "Hex bolt")


def test_overwriting_one_count_leaves_the_other_sales(rows):
    move("issue", "N-3", 1)
    move("issue", "M-2", 2)
    rows[NUT]["quantity"] = "7"

    assert "N-3 / A-3 has moved since this file was exported, from 5 to 4" in str(
        problem(as_csv(rows))
    )
    load(as_csv(rows), overwrite=True)
    assert (stock()["N-3", "A-3"], stock()["M-2", "A-3", "L1"]) == (7, 4)


def test_the_same_change_on_both_sides_or_one_that_was_undone_is_no_question(rows):
    edit("N-3", name="Hex nut")
    ledger.undo(edit("M-2", unit_cost=1).change.pk, ACTOR)
    rows[NUT]["name"], rows[MILK]["unit_cost"] = "Hex nut", "120"
    assert load(as_csv(rows)).edits == [("M-2", "unit_cost", "100", "120")]


def test_an_expiry_date_that_an_undo_put_back_stays(rows):
    redated = load("sku,location,lot,expires_on\nM-2,A-3,L1,2099-04-30")
    later = exported_rows()
    ledger.undo(redated.change_id, ACTOR)

    assert load(as_csv(later)).changes_nothing
    assert Balance.objects.get(lot="L1").expires_on == date(2099, 3, 31)


def test_a_renamed_sku_or_location_makes_no_twin(rows):
    edit("N-3", sku="NUT-3")
    ledger.save_location("A-3", {"code": "Z-9", "name": "Z-9"}, ACTOR)
    rows[NUT]["quantity"] = "4"

    report = load(as_csv(rows))

    assert (report.new_items, report.new_locations) == ([], [])
    assert stock()["NUT-3", "Z-9"] == 4


def test_a_deleted_item_comes_back_only_on_request(rows):
    planned = Item.objects.get(sku="P-4")
    ledger.record_deletion(planned, ACTOR)
    planned.delete()

    assert load(as_csv(rows)).changes_nothing
    rows[PLANNED] |= {"location": "A-3", "quantity": "1"}
    assert problem(as_csv(rows)).option == "overwrite"


@pytest.mark.parametrize(
    ("row", "cells", "old", "new"),
    [
        (NUT, {"location": "B-9"}, ("N-3", "A-3"), ("N-3", "B-9")),
        (BOLT_IN_A4, {"location": "B-9"}, ("B-1", "A-4"), ("B-1", "B-9")),
        (MILK, {"lot": "L2"}, ("M-2", "A-3", "L1"), ("M-2", "A-3", "L2")),
    ],
)
@pytest.mark.parametrize("answer", ["move", "add"])
def test_a_changed_location_or_lot_is_a_question(rows, row, cells, old, new, answer):
    expected = stock()
    expected[new] = expected.pop(old) if answer == "move" else expected[old]
    rows[row] |= cells

    found = problem(as_csv(rows))

    assert (found.rows, found.option) == ([row + 2], "relocated")
    load(as_csv(rows), relocated=answer)
    assert stock() == expected
    assert load(as_csv(rows)).changes_nothing


def test_a_row_that_is_moved_onto_another_is_not_doubled_by_adding_them_up(rows):
    rows[BOLT]["location"] = "A-4"

    assert problem(as_csv(rows), sum_duplicates=True).option == "relocated"
    load(as_csv(rows), sum_duplicates=True, relocated="move")
    assert (bolt().on_hand, stock()["B-1", "A-4"]) == (90, 70)


def test_a_move_of_stock_that_has_changed_since_is_asked_about(rows):
    move("issue", "N-3", 1)
    rows[NUT]["location"] = "B-9"
    assert problem(as_csv(rows), relocated="move").option == "overwrite"


def test_an_export_of_one_location_tells_a_count_from_a_move():
    load(SHOP)
    rows = exported_rows(location=Location.objects.get(code="A-3"))

    assert problem(as_csv([rows[0] | {"location": "A-4"}, *rows[1:]])).option == "relocated"
    load(as_csv([rows[0] | {"quantity": "30"}, *rows[1:]]))
    assert bolt().on_hand == 80


def test_a_copied_row_beside_its_original_adds_stock(rows):
    load(as_csv([*rows, rows[NUT] | {"location": "B-9"}]))
    assert Item.objects.get(sku="N-3").on_hand == 10


def test_without_its_time_an_export_puts_everything_back(rows):
    before = everything()
    edit("B-1", name="Hex bolt")
    move("issue", "N-3", 1)
    load(as_csv(rows), map=["exported_at="])
    assert everything() == before


def test_an_export_from_before_the_upgrade_warns_that_edits_may_be_a_colleagues(rows):
    rows[NUT]["name"] = "Hex nut"
    MigrationRecorder.Migration.objects.update(applied=timezone.now())
    assert "older than the history" in load(as_csv(rows)).notes[0]


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_of_different_cells_all_survive(seed):
    load(SHOP)
    rows, rng = exported_rows(), random.Random(seed)
    expected_stock, expected_values = stock(), {}
    for row in rows[:PLANNED]:
        key = tuple(filter(None, (row["sku"], row["location"], row["lot"])))
        side, figure = rng.choice(["file", "colleague", "neither"]), rng.randint(1, 99)
        if side == "file":
            row["quantity"] = expected_stock[key] = figure
        elif side == "colleague":
            move("count", row["sku"], figure, location=row["location"], lot=row["lot"] or None)
            expected_stock[key] = figure
    for sku in ("B-1", "M-2", "P-4"):
        for name in ("unit_cost", "reorder_point", "lead_days", "min_order"):
            expected_values[sku, name] = figure = rng.randint(200, 900)
            if rng.random() < 0.5:
                rng.choice([row for row in rows if row["sku"] == sku])[name] = figure
            else:
                edit(sku, **{name: figure})

    load(as_csv(rows))

    assert stock() == expected_stock
    for (sku, name), figure in expected_values.items():
        assert getattr(Item.objects.get(sku=sku), name) == figure
    assert not list(ledger.discrepancies())
