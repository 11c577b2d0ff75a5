"""The flow report and the month-end page."""

from datetime import timedelta
from io import BytesIO

import pytest
from django.utils import timezone
from openpyxl import load_workbook

from inventory import ledger
from inventory.ledger import books
from inventory.spreadsheets.models import Upload
from tests.inventory.admin.pages import listed, messages_of, rows_of, signed_in, url
from tests.inventory.stockroom import SYSTEM, hold, limit_to, open_stockroom

LAST_DAY = timezone.localdate().replace(day=1) - timedelta(1)
MONTH = {"month": f"{LAST_DAY:%Y-%m}"}
PERIOD = {"since": LAST_DAY.replace(day=1), "until": LAST_DAY}


def month_end(query):
    return f"{url('month_end')}?month={query['month']}"


@pytest.fixture
def client(manager, settings):
    """Last month: 10 bolts bought at 100 and 10 at 130, 15 sold, and milk that has no cost."""
    settings.COSTING, settings.CURRENCY = "fifo", "JPY"
    open_stockroom()
    ledger.save_item("BOLT", {"unit_cost": 100, "category": "Parts"})
    for party, line in [
        ("Acme", ledger.Line("receive", "BOLT", 10, "A-3", unit_cost=100)),
        ("Acme", ledger.Line("receive", "BOLT", 10, "A-3", unit_cost=130)),
        ("Smith", ledger.Line("issue", "BOLT", 15)),
        ("", ledger.Line("receive", "MILK", 2, "SHOP")),
    ]:
        ledger.apply([line], SYSTEM, party=party, occurred_on=LAST_DAY)
    return signed_in(manager)


def test_the_flow_has_each_value_above_its_quantity_and_downloads_them_apart(client):
    page = client.get(url("report", "flow"), PERIOD)
    by_party = PERIOD | {"group_by": "party", "sort": "received_value", "format": "xlsx"}
    file = client.get(url("report", "flow"), by_party)

    assert rows_of(page)[0] == "BOLT Hex bolt M6|pcs|0|¥2,30020|¥1,65015|0|0|0|¥0|¥6505"
    assert "Values are by first in, first out." in page.text
    headings, first, *_others = load_workbook(BytesIO(file.getvalue())).active.values
    assert headings[:3] == ("Customer or supplier", "Received", "Received (value)")
    assert first[:3] == ("Acme", 20, 2300)
    assert f"flow_{PERIOD['since']}_{LAST_DAY}.xlsx" in file["Content-Disposition"]


def test_a_workbook_has_the_totals_method_and_currency_and_a_csv_only_the_table(client):
    def download(format):
        return client.get(url("report", "flow"), PERIOD | {"format": format}).getvalue()

    book = load_workbook(BytesIO(download("xlsx")))

    assert dict(book["totals"].values).items() >= {
        ("Closing", 7),
        ("Issued (value)", 1650),
        ("Closing (value)", 650),
        ("Items without a cost", 1),
        ("Costing method", "first in, first out"),
        ("Currency", "JPY"),
    }
    assert len(download("csv").splitlines()) == book.active.max_row == 3


def test_the_month_end_page_starts_on_last_month_and_names_what_is_doubtful(client, clerk):
    hold("expect", 5, reference="PO-1", due_on=LAST_DAY)
    Upload.objects.create(user=clerk, name="count.xlsx", status="previewed", in_background=False)

    page = client.get(url("month_end"))

    assert "Parts|0|¥2,30020|¥1,65015|0|0|0|¥0|¥6505" in rows_of(page)
    named = {doubt.title: doubt.examples[0][0].split()[0] for doubt in page.context["doubts"]}
    assert named == {
        "Items without a cost": "MILK",
        "Counts still open": "count.xlsx",
        "Orders overdue": "PO-1",
    }
    assert f"{MONTH['month']} · Stock value at the end of the month: ¥650" in page.text


def test_an_item_without_a_cost_is_doubtful_though_it_has_sold_out(client):
    ledger.apply([ledger.Line("issue", "MILK", 2)], SYSTEM, occurred_on=LAST_DAY)

    [doubt] = client.get(url("month_end")).context["doubts"]

    assert (doubt.count, doubt.examples[0][0].split()[0]) == (1, "MILK")


def test_a_manager_closes_a_month_once_and_reopens_it(client):
    def press(button):
        return client.post(month_end(MONTH), {button: "1"}, follow=True)

    assert 'name="reopen"' in press("close").text
    assert books.closed_through() == LAST_DAY
    assert messages_of(press("close")) == [f"{MONTH['month']} is already closed."]
    assert [entry.reopened for entry in press("reopen").context["log"]] == [True, False]
    assert books.closed_through() is None


def test_nobody_closes_this_month_and_only_a_manager_of_all_sites_another(client, manager, clerk):
    this_month = {"month": f"{timezone.localdate():%Y-%m}"}
    early = client.post(month_end(this_month), {"close": "1"}, follow=True)
    limit_to(manager, "SHOP")

    assert "has not ended" in messages_of(early)[0]
    assert client.get(url("month_end"), {"month": "2026-13"}).context["form"].errors
    for each in (client, signed_in(clerk)):
        assert each.post(month_end(MONTH), {"close": "1"}).status_code == 403
    assert books.closed_through() is None


def test_after_a_change_of_method_the_page_says_why_and_can_still_reopen(client, settings):
    ledger.close_month(LAST_DAY)
    settings.COSTING = "standard"

    page = client.get(url("month_end"))

    assert "Set COSTING back to fifo" in page.text and 'name="reopen"' in page.text
    assert client.get(url("movement_changelist")).status_code == 200


def test_movements_and_changes_have_their_own_day_and_their_value(client):
    days = {"occurred_on__gte": LAST_DAY, "occurred_on__lt": LAST_DAY + timedelta(1)}

    movements = listed(client.get(url("movement_changelist"), days))
    page = client.get(url("change_change", movements[1].change_id))

    assert [movement.value for movement in movements] == [None, -1650, 1300, 1000]
    assert f"<dd>{LAST_DAY}</dd>" in page.text and "-¥1,650" in page.text
