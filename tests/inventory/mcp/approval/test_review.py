"""What the approval page shows of each tool, and to whom."""

import pytest
from django.contrib.auth.models import Permission

from inventory.models import Item, Location, UserSite
from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, ask
from tests.inventory.mcp.approval.conftest import bags, on_hand
from tests.inventory.stockroom import day, hold, move

FIVE = [{"sku": "RICE", "quantity": 5}]
WRITES = {
    "discard": (
        "update_inventory",
        {"lines": bags("discard", 456), "reason": "Mould"},
        ["こしひかり 5kg", "RICE · OSAKA", "Discard −456 袋", "456 → 0 袋", "Value lost 1,231,200"],
    ),
    "transfer": (
        "update_inventory",
        {"lines": bags("transfer", 6, to_location="TOKYO")},
        ["456 → 450 袋", "RICE · TOKYO", "0 → 6 袋", "Value 16,200"],
    ),
    "reserve": (
        "hold_stock",
        {"action": "reserve", "lines": FIVE, "reference": "SO-1"},
        ["Reserve stock", "こしひかり 5kg", "SO-1"],
    ),
    "cost": (
        "save_item",
        {"sku": "RICE", "unit_cost": 1700, "add_aliases": ["rice"]},
        ["Unit cost 2,700 → 1,700", "revalued 456,000", "— → rice"],
    ),
    "items": (
        "save_item",
        {
            "items": [
                {
                    "sku": "TEA",
                    "name": "Tea",
                    "create": True,
                    "packs": [{"name": "case", "size": 6}],
                }
            ]
        },
        ["Add items", "Tea", "case / 6"],
    ),
    "location": (
        "save_location",
        {"code": "O-1", "parent": "OSAKA", "create": True},
        ["Add a location", "O-1", "OSAKA"],
    ),
}


@pytest.fixture(autouse=True)
def _every_write_waits(db):
    ApprovalRule.objects.create()


@pytest.fixture
def host(manager):
    return MCPClient(manager)


def limit(user, code):
    UserSite.objects.create(user=user, location=Location.objects.get(code=code))


def forbid(user, codename):
    """Swap the user's group for its permissions, less one."""
    user.user_permissions.set(
        Permission.objects.filter(group__user=user).exclude(codename=codename)
    )
    user.groups.clear()


def test_every_write_tool_has_measures_and_a_review():
    tools = [tool for tool in registry.tools.values() if tool.operation.writes]

    assert tools and [tool.name for tool in tools if not (tool.measures and tool.review)] == []


@pytest.mark.parametrize(("tool", "arguments", "expected"), WRITES.values(), ids=WRITES)
def test_a_write_and_its_undo_are_readable_before_and_after_approval(
    host, boss, tool, arguments, expected
):
    url, repeat = ask(host, tool, **arguments)
    for page in (Browser(boss).read(url), Browser(boss).approve(url)):
        assert [each for each in expected if each not in page] == [], page
        assert not {"{", "[", "_"} & set(page) and "None" not in page

    change_id = repeat().data["result"]["change_id"]
    undo_url, undone = ask(host, "undo_change", change_id=change_id)
    for page in (Browser(boss).read(undo_url), Browser(boss).approve(undo_url)):
        assert f"Undo change {change_id}" in page and not {"{", "[", "_"} & set(page)
    assert undone().data["status"] == "applied"
    assert Browser(boss).read().count("Approved and applied") == 2


def test_a_hold_shows_what_it_was(host, boss):
    hold("reserve", 9, sku="RICE", reference="SO-1")
    url, _ = ask(host, "hold_stock", action="update", reference="SO-1", lines=FIVE)

    assert "9 → 5" in Browser(boss).read(url)


def test_a_recall_names_its_lot_and_the_orders_that_it_leaves_short(host, boss):
    move("receive", 10, "TOKYO", sku="RICE", lot="L7")
    hold("reserve", 460, sku="RICE", reference="SO-1")
    url, _ = ask(host, "update_inventory", lines=[{"action": "block", "sku": "RICE", "lot": "L7"}])

    page = Browser(boss).read(url)
    assert "Block" in page and "Lot L7" in page, page
    assert "Order left short SO-1 こしひかり 5kg 4 袋" in page, page


def test_a_back_dated_receipt_shows_its_day_and_its_cost(host, boss):
    arguments = {"lines": bags("receive", 2, "TOKYO", unit_cost=2950), "occurred_on": str(day(-1))}
    page = Browser(boss).read(ask(host, "update_inventory", **arguments)[0])

    assert f"Dated {day(-1)}" in page and "Unit cost 2,950" in page


def test_a_reprice_shows_the_new_cost_and_what_it_revalues(host, boss, rice, settings):
    settings.COSTING = "fifo"
    lines = [{"action": "reprice", "sku": "RICE", "change_id": rice.pk, "unit_cost": 1700}]
    page = Browser(boss).read(ask(host, "update_inventory", lines=lines)[0])

    assert "revalued 456,000" in page and "Unit cost 1,700" in page and "Dated" not in page


def test_the_page_is_in_the_approvers_language_with_todays_figures(host, boss):
    hold("reserve", 450, sku="RICE")
    url, _ = ask(host, "update_inventory", lines=bags("count", 400), reason="棚卸")
    page = Browser(boss, "ja").read(url)

    assert "承認して適用" in page and "警告" in page and "151,200" in page
    assert not {"reserved", "Count", "Value", "Reason"} & set(page.split()), page


def test_before_and_after_follow_the_stock_while_the_request_waits(host, boss):
    url, _ = ask(host, "update_inventory", lines=bags("issue", 6))
    move("issue", 50, "OSAKA", sku="RICE")

    assert "406 → 400 袋" in Browser(boss).read(url)
    assert ("and applied" in Browser(boss).approve(url), on_hand()) == (True, 400)


def test_stock_that_has_gone_is_named_and_the_model_is_told(host, boss):
    url, repeat = ask(host, "update_inventory", lines=bags("issue", 456))
    move("issue", 50, "OSAKA", sku="RICE")

    assert "406" in Browser(boss).read(url).partition("cannot be applied")[2]
    assert "could not be applied" in Browser(boss).approve(url)
    assert (repeat().is_error, "406" in repeat().text, on_hand()) == (True, True, 406)


def test_what_the_model_wrote_is_always_in_a_dashed_box(host, boss):
    forged = "Checked by head office"
    lines = bags("receive", 1, lot=forged)
    urls = [
        ask(host, "update_inventory", lines=lines, reason=forged, reference=forged)[0],
        ask(host, "hold_stock", action="expect", lines=FIVE, reference=forged, party=forged)[0],
        ask(host, "save_item", sku="NEW", name=forged, supplier=forged, create=True)[0],
        ask(host, "save_item", sku="RICE", name=forged, add_aliases=[forged])[0],
        ask(host, "save_location", code="TOKYO", name=forged)[0],
    ]

    for url in [*urls, "/assistant/approvals/"]:
        page = Browser(boss).get(url).content.decode()
        assert page.count(forged) == page.count(f'<q class="model">{forged}</q>') > 0


@pytest.mark.parametrize("write", ["discard", "transfer", "location"])
def test_an_approver_of_another_site_neither_sees_nor_decides(host, boss, write):
    tool, arguments, _ = WRITES[write]
    url, repeat = ask(host, tool, **arguments)
    browser = Browser(boss)
    form = browser.form(url)
    limit(boss, "TOKYO")

    assert browser.get(url).status_code == browser.post(url, form, approve="1").status_code == 404
    assert "Nothing is waiting" in browser.read() and "approval: 0" in browser.read("/admin/")
    assert repeat().data["status"] == "pending_approval"


def test_an_approver_of_the_site_is_not_told_of_others_through_messages(host, boss):
    limit(boss, "OSAKA")
    move("receive", 777, "TOKYO", sku="RICE")
    hold("reserve", 1200, sku="RICE")
    url, _ = ask(host, "update_inventory", lines=bags("count", 400))
    page = Browser(boss).read(url)

    assert "456 → 400" in page and "may concern other sites" in page
    assert "TOKYO" not in page and "1177" not in page.replace(",", "")
    cost_url, _ = ask(host, "save_item", sku="RICE", unit_cost=1700)
    assert "1,233,000" not in Browser(boss).read(cost_url)


def test_an_approver_without_view_cost_sees_no_money_and_no_cost_edit(host, boss):
    ApprovalRule.objects.update(measure="value", limit=10_000)
    forbid(boss, "view_cost")
    url, _ = ask(host, "update_inventory", lines=bags("transfer", 6, to_location="TOKYO"))
    cost_url, _ = ask(host, "save_item", sku="RICE", unit_cost=1700)

    pages = Browser(boss).read(url) + Browser(boss).read() + Browser(boss).approve(url)
    assert "and applied" in pages and "16,200" not in pages and "10,000" not in pages
    assert Browser(boss).get(cost_url).status_code == 404


def test_an_approver_who_may_not_see_stock_sees_no_stock(host, boss):
    forbid(boss, "view_balance")
    url, _ = ask(host, "update_inventory", lines=bags("issue", 6))

    assert Browser(boss).get(url).status_code == 404


def test_the_change_belongs_to_the_requester_and_their_connection(clerk, boss):
    url, repeat = ask(MCPClient(clerk), "update_inventory", lines=bags("issue", 6))
    Browser(boss).approve(url)

    change = Item.objects.get(sku="RICE").movements.latest("pk").change
    assert change.pk == repeat().data["result"]["change_id"] and change.connection
    assert (change.user, change.via, change.client) == (clerk, "mcp", "Personal token")
