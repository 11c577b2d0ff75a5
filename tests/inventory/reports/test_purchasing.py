from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from inventory import ledger
from inventory.reports import report
from tests.inventory.api.conftest import columns, rest_client


def test_an_order_86_days_overdue_does_not_hide_a_shortage(shop):
    shop.item("late", 2, reorder_point=5)
    shop.hold("expect", "late", 100, due_on=shop.day(-86))
    shop.item("due", 2, reorder_point=5)
    shop.hold("expect", "due", 100, due_on=shop.today)
    shop.item("plenty", 9, reorder_point=5)
    shop.hold("expect", "plenty", 100, due_on=shop.day(-86))
    rows = report("reorder").rows
    assert columns(rows, "sku", "on_order", "overdue", "suggested_quantity") == [
        ("late", 100, True, 4)
    ]


@pytest.mark.parametrize(("lead_days", "suggested"), [(None, []), (10, []), (20, [(21,)])])
def test_an_item_is_listed_if_it_runs_out_within_its_lead_time(shop, lead_days, suggested):
    shop.item("A", 580, lead_days=lead_days)
    shop.move("issue", "A", 500, at=-40)
    shop.move("issue", "A", 65, at=-3)
    shop.move("return_in", "A", 5)
    assert columns(report("reorder").rows, "suggested_quantity") == suggested
    assert columns(report("items").rows, "available", "days_of_cover") == [(20, 10)]


@pytest.mark.parametrize(
    ("fields", "suggested"),
    [({"pack_size": 12, "reorder_quantity": 50}, 60), ({"pack_size": 12, "min_order": 100}, 108)],
)
def test_a_suggestion_is_rounded_up_to_packs_and_the_minimum(shop, fields, suggested):
    shop.item("A", reorder_point=10, **fields)
    assert columns(report("reorder").rows, "suggested_quantity") == [(suggested,)]


def test_rows_listed_for_any_reason_page_in_one_order_and_add_up_to_the_totals(shop, manager):
    for supplier in ("Acme", "Zenith"):
        about = {"supplier": supplier, "unit_cost": 3}
        low, late, lead, dated, fine = (f"{n}-{supplier}" for n in range(5))
        shop.item(low, reorder_point=1, **about)
        shop.item(late, reorder_point=5, **about)
        shop.hold("expect", late, 2 if supplier == "Acme" else 50, due_on=shop.day(-1))
        shop.item(lead, 31, lead_days=9, **about)
        shop.move("issue", lead, 30)
        shop.item(dated, reorder_point=3, **about)
        shop.move("receive", dated, 7, lot="L", expires_on=shop.today)
        shop.item(fine, 9, reorder_point=1, lead_days=9, **about)
    with time_machine.travel(timezone.now() + timedelta(1)):
        api, rows, page = rest_client(manager), [], {"next_cursor": ""}
        while "next_cursor" in page:
            asked = {"limit": 3, "cursor": page["next_cursor"]}
            page = api.get("/api/v1/reports/reorder/", asked).json()
            rows += page["results"]
        of_acme, in_main = report("reorder", supplier="Acme"), report("reorder", location="MAIN")
    assert [row["sku"] for row in rows] == [
        f"{n}-{s}" for s in ("Acme", "Zenith") for n in range(4)
    ]
    assert [row["suggested_quantity"] for row in rows] == [2, 6, 9, 4] * 2
    totals = {"suggested_quantity": 42, "estimated_cost": 126, "uncosted_items": 0}
    assert (page["count"], page["totals"]) == (in_main.count, in_main.totals) == (8, totals)
    assert (of_acme.count, of_acme.totals["estimated_cost"]) == (4, 63)


def test_a_suppliers_range_has_the_items_without_stock_too(shop):
    shop.item("A", 5, supplier="Acme", pack_size=12)
    shop.item("B", supplier="Acme")
    shop.item("C", 1, supplier="Zenith")
    ledger.save_item("B", {"active": False})
    rows = report("items", supplier="ACME").rows
    assert columns(rows, "sku", "on_hand", "pack_size") == [("A", 5, 12), ("B", 0, None)]
    assert rows[1]["inactive"]
    assert columns(report("items", location="A-3").rows, "on_hand") == [(0,)] * 3
