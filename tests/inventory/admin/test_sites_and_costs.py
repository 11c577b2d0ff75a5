"""A user's sites and `view_cost` bind every page, picker, total, download and error."""

import re
from io import BytesIO

import pytest
from django.contrib.auth.models import Permission
from openpyxl import load_workbook

from inventory import ledger
from inventory.admin.reports.pages import PAGES
from inventory.models import Balance, Change, Hold, Item, Location, Movement
from tests.inventory.admin.pages import item_page, listed, signed_in, url
from tests.inventory.admin.routes import open_every_page
from tests.inventory.stockroom import day, limit_to
from tests.inventory.wholesaler import open_wholesaler, order

# Names that only Tokyo has, its stock, and the total of both sites.
OF_TOKYO = [
    "TOKYO",
    "TK-1",
    "東京",
    "T3",
    "DN-TK",
    "SO-TK",
    "Ginza",
    "4,800",
    "4800",
    "5,076",
    "5076",
]
# The old and new cost, that of an order, and the values of all stock and of that order.
COSTS = ["324", "337", "319", "1,710,612", "1710612", "15,312", "15312"]


@pytest.fixture
def shop(large_ids, manager):
    open_wholesaler()
    host = ledger.Actor(manager, "mcp", "Desk assistant", "desk")
    ledger.apply([ledger.Line("receive", "TEA", 4300, "TK-1", lot="T3")], host, party="Ginza")
    ledger.apply([ledger.Line("block", "TEA", lot="T1")], host)
    ledger.save_item("TEA", {"unit_cost": 337, "reorder_point": 6000}, actor=host)
    ledger.save_location("TK-1", {"name": "Ginza shelf"}, host)
    order("reserve", "SO-TK", 7, location="TOKYO", party="Ginza", due_on=day(-1))
    order("reserve", "SO-1", 5, location="OSAKA", party="Umeda", due_on=day(-1))
    line = ledger.HoldLine("TEA", 48, unit_cost=319)
    ledger.hold("expect", [line], host, reference="PO-1", location="OSAKA")


def addresses(manager):
    """Every row's page, and each page asked about what is and is not the user's."""
    for model in (Item, Location, Balance, Hold, Movement, Change):
        for row in model._default_manager.all():
            yield url(f"{model._meta.model_name}_change", row.pk)
    yield from (url("undo", change.pk) for change in Change.log.all())
    yield f"{url('undo_connection')}?connection={manager.pk}:desk&day={day(0)}"
    yield from (f"{url('find')}?term={term}" for term in ("tea", "t", "shelf", "so-", "%231"))
    yield f"{url('change_changelist')}?kind=all"
    for reference in ("SO-1", "PO-1", "SO-T"):
        for page in (url("print_order"), url("print_pick"), url("report", "order")):
            yield f"{page}?reference={reference}"
    yield from (f"{url('report', 'trace')}?sku=TEA&lot={lot}" for lot in ("T1", "T9"))
    yield from (f"{url('report', kind)}?format=csv" for kind in PAGES)
    for page in (url("report", "location"), url("item_changelist"), url("balance_changelist")):
        yield f"{page}?location=TOKY"
    yield f"{url('month_end')}?month={day(0):%Y-%m}"
    yield f"{url('report', 'flow')}?group_by=location&format=xlsx"
    yield from (f"{url('item_changelist')}?stock={level}" for level in ("in", "reorder", "blocked"))
    yield f"{url('export')}?format=csv"


def words_of(response):
    if not response.streaming:
        # Tokens, pictures and charts are made of arbitrary letters and digits.
        noise = r'name="(csrfmiddlewaretoken|token)" value="\w+"|src="[^"]*"|<(rect|line) [^>]*>'
        return re.sub(noise + r'|[\w-]{32,}|/\d+/|[#=]\d+| [xy]="[^"]*"', "", response.text)
    content = response.getvalue()
    if content.startswith(b"PK"):
        return str([list(sheet.values) for sheet in load_workbook(BytesIO(content))])
    return re.sub(r"T\d\d:[\d:.+]+", "", content.decode()).replace(",", " ")


def leaks(user, secrets):
    found = {}
    for address, response in open_every_page(signed_in(user), addresses(user)).items():
        assert response.status_code < 500, address
        words = words_of(response)
        for secret in secrets:
            if re.search(rf"(?<![\w,]){secret}(?!\w|,\d)", words):
                found.setdefault(secret, []).append(address)
    return found


def test_a_manager_of_every_site_sees_all_that_the_other_tests_look_for(shop, manager):
    assert set(leaks(manager, OF_TOKYO + COSTS)) == {*OF_TOKYO, *COSTS}


def test_a_manager_of_osaka_sees_nothing_of_tokyo(shop, manager):
    limit_to(manager, "OSAKA")

    assert leaks(manager, OF_TOKYO) == {}


def test_a_manager_without_view_cost_sees_no_cost_or_value(shop, manager):
    manager.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))

    assert leaks(manager, COSTS) == {}


def test_a_hidden_figure_cannot_be_found_by_filtering_on_it(shop, viewer, clerk):
    viewer.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))
    limit_to(clerk, "OSAKA")

    for user, model, lookup in (
        (viewer, "item", "unit_cost__gt"),
        (viewer, "hold", "unit_cost__gt"),
        (clerk, "item", "on_hand__gt"),
    ):
        assert signed_in(user).get(url(f"{model}_changelist"), {lookup: 1}).status_code == 400


def test_totals_and_filters_are_those_of_the_users_sites(shop, clerk):
    limit_to(clerk, "OSAKA")
    client = signed_in(clerk)

    (tea,) = listed(client.get(url("item_changelist"), {"stock": "blocked"}))
    assert (tea.on_hand, tea.blocked, tea.available) == (276, 60, 211)
    assert "<b>211</b>" in client.get(item_page("TEA")).text
    home = client.get("/admin/").text
    assert "93,012" in home and "You see only these sites: OSAKA." in home
