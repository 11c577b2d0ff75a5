"""Counts of an earlier day, and deliveries with their costs."""

import io
from datetime import datetime, time, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from inventory import ledger
from inventory.models import Change, Item, Movement
from inventory.spreadsheets import files
from tests.inventory.admin.pages import signed_in
from tests.inventory.spreadsheets.helpers import (
    ACTOR,
    as_csv,
    exported_rows,
    load,
    move,
    problem,
    problems,
    stock,
)
from tests.inventory.spreadsheets.uploads.test_admin_pages import confirm, upload

COUNT = "sku,quantity\nTEA,98"
NOTE = "sku,name,quantity,unit_cost,supplier\nTEA,Their name,10,130,Uji\nTEA,,5,,\nTEA,,0,,"


def ago(days):
    return timezone.localdate() - timedelta(days)


def preview(content, user=None, **options):
    return files.preview_import(content.encode(), files.Options(**options), user=user)


def booked(action):
    movements = Movement.objects.filter(action=action, occurred_on__gt=ago(60)).order_by("pk")
    return list(movements.values_list("occurred_on", "quantity"))


@pytest.fixture(autouse=True)
def tea(db):
    """100 for two months, of which 20 left today."""
    content = "sku,name,location,quantity,unit_cost,packs\nTEA,Tea,A-1,100,100,case=12"
    load(content, occurred_on=ago(60))
    move("issue", "TEA", 20)


@pytest.mark.parametrize("counted", [98, 80])
def test_later_movements_stay_on_top_of_a_dated_count(counted):
    content = f"sku,quantity\nTEA,{counted}"
    report = preview(content, occurred_on=ago(2))
    assert report.recounts[0][3:5] == ("100", str(counted))
    assert report.total_quantity == ("80", str(counted - 20))

    load(content, occurred_on=ago(2))
    assert stock() == {("TEA", "A-1"): counted - 20}
    assert booked("count") == [(ago(2), counted - 100)]
    assert load(content, occurred_on=ago(2)).changes_nothing


def test_a_row_without_a_location_counts_where_the_stock_was_then():
    load("sku,location,quantity\nTEA,B-1,0")
    move("transfer", "TEA", 30, location="A-1", to_location="B-1")
    load(COUNT, occurred_on=ago(2))
    assert stock() == {("TEA", "A-1"): 48, ("TEA", "B-1"): 30}


def test_a_later_count_stands():
    move("count", "TEA", 75)
    report = load(COUNT, occurred_on=ago(2))
    assert report.total_quantity == ("75", "75")
    assert "counted again later" in report.notes[-1]
    assert load(COUNT, occurred_on=ago(1), receive=True).total_quantity == ("75", "75")
    assert stock() == {("TEA", "A-1"): 75}


def test_a_preview_refuses_a_count_that_is_less_than_what_left_after_it():
    with pytest.raises(files.Refused, match=f"Row 2.*below zero on {ago(0)}"):
        preview("sku,quantity\nTEA,19", occurred_on=ago(2))


def test_an_export_that_is_counted_on_takes_sales_from_after_the_count():
    rows, counted_at = exported_rows(), timezone.now()
    move("issue", "TEA", 10)
    assert load(as_csv(rows), counted_at=counted_at).changes_nothing
    rows[0]["quantity"] = "78"
    load(as_csv(rows), counted_at=counted_at)
    assert stock() == {("TEA", "A-1"): 68}


@pytest.mark.parametrize("receive", [False, True])
def test_a_future_day_or_a_closed_month_is_refused(receive):
    ledger.close_month(ago(60).replace(day=1), ACTOR)
    for day, cause in ((ago(-1), "in the future"), (ago(60), "closed month")):
        found = problem(COUNT, occurred_on=day, receive=receive)
        assert cause in found.message and found.option == "occurred_on"


def test_a_delivery_is_received_at_its_costs_and_edits_no_item():
    options = {"receive": True, "occurred_on": ago(2), "reference": "DN-1"}
    seen = preview(NOTE, **options)
    assert [row[3:5] for row in seen.receipts] == [("10", "130"), ("5", "100")]
    assert (seen.total_quantity, seen.total_value) == (("80", "95"), ("8000", "9500"))
    assert (seen.ignored, seen.change_id, booked("receive")) == (["name"], None, [])

    change = Change.objects.get(pk=load(NOTE, **options).change_id)
    assert (change.party, change.reference) == ("Uji", "DN-1")
    assert booked("receive") == [(ago(2), 10), (ago(2), 5)]
    assert [m.unit_cost for m in change.movements.order_by("pk")] == [130, 100]
    assert Item.objects.values_list("name", "unit_cost").get() == ("Tea", 100)

    with pytest.raises(files.StalePreviewError) as stale:
        files.apply_import(NOTE.encode(), files.Options(**options), ACTOR, previewed=seen)
    assert "DN-1 was already booked" in stale.value.report.notes[-1]
    assert stock() == {("TEA", "A-1"): 95}


def test_every_bad_row_of_a_delivery_is_named():
    rows = ["TEA,1,case,,Uji", "TEE,1,,,", "TEA,1,case,9,", "TEA,1,,-1,", "TEA,1,,,Ise", ",1,,,"]
    found = problems("\n".join(["sku,qty,unit,cost,vendor", *rows]), receive=True)
    assert [(p.rows, p.column) for p in found] == [
        ([3], "sku"),
        ([4], "cost"),
        ([5], "cost"),
        ([6], "vendor"),
        ([7], "sku"),
    ]


def test_what_is_no_delivery_is_refused():
    assert "is an export" in problem(as_csv(exported_rows()), receive=True).message
    assert problem("sku,name\nTEA,Tea", receive=True).option == "map"
    assert problem(COUNT, party="Uji").option == "receive"
    assert problem(COUNT, receive=True, counted_at=timezone.now()).option == "counted_at"
    assert "1,000 rows" in problem(COUNT + "\nTEA,1" * 1000, receive=True).message


def test_a_delivery_keeps_costs_from_a_user_who_may_not_see_them(django_user_model):
    user = django_user_model.objects.create_user("clerk")
    seen = preview(COUNT, user, receive=True)
    assert (seen.receipts, seen.total_value) == ([("TEA", "A-1", "", "98", "", "")], None)
    assert "may not see" in problem(NOTE, user=user, receive=True).message


def test_the_command_takes_a_time_and_a_delivery(tmp_path):
    path, out = tmp_path / "file.csv", io.StringIO()
    path.write_text(COUNT)
    with pytest.raises(CommandError, match="day and time"):
        call_command("import_inventory", path, f"--counted-at={ago(2)}")
    with pytest.raises(CommandError, match=r"in the future.*--occurred-on"):
        call_command("import_inventory", path, f"--occurred-on={ago(-1)}")
    call_command("import_inventory", path, f"--counted-at={ago(2)} 09:00", stdout=out)
    counted_at = Movement.objects.latest("pk").counted_at
    assert counted_at == timezone.make_aware(datetime.combine(ago(2), time(9)))
    call_command("import_inventory", path, "--receive", "--party=Uji", "-v2", stdout=out)
    assert "TEA  A-1    +98  100" in out.getvalue()
    assert stock() == {("TEA", "A-1"): 176}


def test_the_admin_takes_a_time_and_a_delivery(manager):
    client = signed_in(manager)
    assert "in the future" in upload(client, COUNT, occurred_on=ago(-1)).text

    page = upload(client, COUNT, counted_at=f"{ago(2)}T09:00")
    assert f'value="{ago(2)}T09:00"' in page.text
    move("issue", "TEA", 8)
    confirm(client, page)
    assert stock() == {("TEA", "A-1"): 70}

    page = upload(client, NOTE, receive="on", occurred_on=ago(1))
    assert "<td>10</td><td>130</td>" in page.text
    assert "The file was imported." in confirm(client, page).text
    assert booked("receive") == [(ago(1), 10), (ago(1), 5)]
