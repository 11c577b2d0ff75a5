"""What holds for every page."""

import re
from datetime import timedelta
from html import unescape
from itertools import product

import pytest
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inventory import ledger
from inventory.access import Scope
from inventory.admin.home import movements_by_day
from inventory.admin.reports.pages import PAGES
from inventory.admin.stock.actions import STOCK_ACTIONS
from inventory.admin.widgets.charts import last_days
from inventory.models import Balance, Change, Hold, Location, Movement
from tests.inventory.admin.pages import item_page, listed, signed_in, url
from tests.inventory.stockroom import SYSTEM, day, hold, move

pytestmark = pytest.mark.usefixtures("stockroom")
MODELS = ("item", "location", "balance", "hold", "change", "movement")


def busy_day(user, names):
    """More of everything that any page lists, with `names` as every text."""
    host = ledger.Actor(user, "mcp", names[0])
    lines = []
    for name in names:
        place = Location.objects.create(code=name, name=name)
        values = {"name": name, "category": name, "supplier": name, "unit": name[:20]}
        ledger.save_item(name, values | {"reorder_point": 9, "unit_cost": 2}, create=True)
        ledger.save_item("BOLT", {}, add_barcodes=[f"{name}1"], add_aliases=[name])
        lines += [
            ledger.Line("receive", name, 5, "A-3", lot=name, expires_on=day(5)),
            ledger.Line("receive", "BOLT", 5, place),
            ledger.Line("issue", name, 1),
        ]
        hold("reserve", 1, reference=name, due_on=day(-1))
        ledger.undo(move("receive", 1, "A-3", actor=host).change.pk, host, reason=name)
    ledger.apply(lines, host, reference=names[0], reason=names[0])


def pages_to_read():
    return [
        "/admin/",
        "/admin/inventory/",
        *(url(f"{model}_changelist") for model in MODELS),
        *(url(f"{model}_changelist") + "?q=bolt" for model in MODELS),
        *(url("report", kind) for kind in PAGES),
        item_page(),
        url("location_change", Location.objects.get(code="A-3").pk),
        *(
            url(f"{model._meta.model_name}_change", model.objects.latest("id").pk)
            for model in (Balance, Change, Hold, Movement)
        ),
        url("export"),
        url("labels") + "?item=1&location=1",
        url("pick_expected_order"),
        url("pick_item"),
        url("pick_location"),
        url("pick_reserved") + "?sku=BOLT",
    ]


def pages_to_move_stock():
    holds = "&".join(f"hold={hold.pk}" for hold in Hold.objects.all())
    return [
        *(url(task) for task in STOCK_ACTIONS),
        f"{url('count')}?location={Location.objects.get(code='A-3').pk}",
        *(f"{url(page)}?{holds}" for page in ("issue", "hold_update", "hold_release")),
        url("undo", Change.objects.latest("id").pk),
    ]


def pages_to_manage():
    return [url("item_add"), url("location_add"), url("import"), "/admin/mcp_endpoint/auditentry/"]


def every_page():
    return [*pages_to_read(), *pages_to_move_stock(), *pages_to_manage()]


def links_of(response):
    return map(unescape, re.findall(r'<a [^>]*href="(/admin/[^"]*)"', response.text))


def queries_for(client, page):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(page).status_code == 200, page
    return [query["sql"] for query in queries]


def test_no_page_makes_more_queries_for_more_rows(manager):
    client = signed_in(manager)
    busy_day(manager, ["first"])
    ContentType.objects.get_for_models(*apps.get_models())  # Cached from now on.
    few = [len(queries_for(client, page)) for page in every_page()]

    busy_day(manager, [f"more{number}" for number in range(5)])

    many = {page: len(queries_for(client, page)) for page in every_page()}
    assert many == dict(zip(many, few, strict=True))
    assert max(few) <= 24


def test_names_stay_text_and_nothing_is_loaded_from_another_site(manager):
    busy_day(manager, ['"><marquee>'])
    client = signed_in(manager, accept_language="ja")

    for page in every_page():
        response = client.get(page)
        if response["Content-Type"].startswith("text/html"):
            assert '<html lang="ja"' in response.text
            assert "<marquee" not in response.text, page
            assert not re.search(r'(src|href|action)="(https?:)?//', response.text), page


def test_each_group_reaches_its_own_pages_and_no_others(viewer, clerk, manager, outsider):
    busy_day(clerk, ["first"])
    outsider.is_staff = True
    outsider.save()

    def statuses(user, pages, method="get"):
        request = getattr(signed_in(user), method)
        return {request(page).status_code for page in pages}

    assert statuses(viewer, pages_to_read()) == {200}
    assert statuses(clerk, pages_to_move_stock()) == {200}
    assert statuses(manager, pages_to_manage()) == {200}
    assert statuses(clerk, pages_to_manage()) == {403}
    assert statuses(viewer, pages_to_move_stock()) == {403}
    assert statuses(viewer, pages_to_move_stock(), "post") == {403}
    assert statuses(clerk, [*pages_to_manage(), item_page()], "post") == {403}
    assert statuses(outsider, [*pages_to_read()[2:], url("scan"), url("find")]) == {403}
    assert "first" not in signed_in(outsider).get("/admin/").text


@pytest.mark.parametrize("group", ["viewer", "clerk", "manager"])
def test_no_page_links_to_one_that_its_reader_may_not_open(request, group):
    user = request.getfixturevalue(group)
    busy_day(user, ["first"])
    ledger.hold("expect", [ledger.HoldLine("MILK", 1)], ledger.Actor(user))
    client = signed_in(user)
    pages = {path for page in pages_to_read() for path in links_of(client.get(page))}

    assert {page for page in pages if client.get(page, follow=True).status_code != 200} == set()


def test_nobody_can_add_edit_or_delete_history(admin_client):
    hold("reserve", 1)

    for model in (Balance, Change, Hold, Movement):
        name, pk = model._meta.model_name, model.objects.get().pk
        for page in (url(f"{name}_add"), url(f"{name}_change", pk), url(f"{name}_delete", pk)):
            assert admin_client.post(page, {"post": "yes"}).status_code == 403


def test_the_home_page_has_the_value_what_is_due_and_only_the_changes_of_hosts(viewer):
    ledger.save_item("BOLT", {"unit_cost": "123.45"})
    ledger.save_item("MILK", {"reorder_point": 5})
    host = ledger.Actor(viewer, "mcp", "Desk assistant")
    move("receive", 2, "SHOP", sku="MILK", lot="L1", expires_on=day(-1), actor=host)

    page = signed_in(viewer).get("/admin/").text

    assert "1,234.50" in page and "1 item has no cost" in page
    for panel, fact in (("reorder", "MILK"), ("expiring", "expired"), ("by-hosts", "Desk assi")):
        html = re.search(rf'id="{panel}">.*?</section>', page, re.DOTALL)[0]
        assert fact in html and "bolt" not in html


def test_movements_are_charted_on_their_day_in_the_local_time_zone(settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    for action, seconds_before in (("issue", 1), ("discard", 1), ("issue", 0), ("count", 0)):
        at = midnight - timedelta(seconds=seconds_before)
        ledger.apply([ledger.Line(action, "BOLT", 1)], SYSTEM, at=at)

    received, issued = movements_by_day(last_days(3), Scope())

    assert (list(received.values()), list(issued.values())) == ([0, 0, 1], [0, 2, 1])


def test_a_change_is_described_by_its_first_item_and_whether_it_has_others(viewer):
    move("transfer", 1, to_location="SHOP")
    ledger.apply([ledger.Line("receive", sku, 1, "SHOP") for sku in ("MILK", "BOLT")], SYSTEM)

    page = signed_in(viewer).get(url("change_changelist")).text

    assert ">Transfer: Hex bolt M6<" in page
    assert ">Receive: Oat milk and others<" in page


def test_holds_are_found_by_reference_or_item_and_are_open_ones_unless_asked(viewer):
    first, second = hold("reserve", 1, reference="SO-1"), hold("expect", 1, sku="MILK")
    ledger.hold("release", [ledger.HoldLine(hold_id=second.pk)], SYSTEM)
    client = signed_in(viewer)

    def found(**query):
        return listed(client.get(url("hold_changelist"), query))

    assert found() == found(q="so-1") == [first]
    assert found(q="oat", status="all") == [second]


@pytest.mark.parametrize("kind", PAGES)
def test_a_report_takes_each_filter_that_its_page_offers(viewer, kind):
    good = {"within_days": 9, "location": "A-3", "supplier": "Acme", "category": "Tools"}
    good |= {"party": "Acme", "reference": "SO-1", "lot": "L1", "sku": "BOLT", "user": "viewer"}
    good |= {"group_by": "party", "sort": "issued"}
    ledger.save_item("BOLT", {"supplier": "Acme", "category": "Tools"})
    move("receive", 1, "A-3", lot="L1")
    hold("reserve", 1, reference="SO-1")
    query = {name: good.get(name, day(0)) for name in PAGES[kind].filters}

    response = signed_in(viewer).get(url("report", kind), query)

    assert not response.context["form"].errors
    assert response.context["table"]["headings"]


@pytest.mark.parametrize(
    "query",
    [{"location": "NOWHERE"}, {"until": "9999-12-31"}, {"until": day(-1), "since": day(0)}],
)
def test_a_report_says_which_filter_is_wrong(viewer, query):
    response = signed_in(viewer).get(url("report", "top_movers"), query)

    assert list(response.context["form"].errors) == [next(iter(query))]


def test_a_nul_or_a_huge_number_in_an_address_is_never_a_server_error(manager):
    client = signed_in(manager)
    names = ("q", "p", "item", "location", "category", "user", "lot", "hold", "term", "sku")
    pages = [url(f"{model}_changelist") for model in MODELS]
    pages += [url(name) for name in ("count", "find", "pick_reserved", "pick_location")]

    for page, name, value in product(pages, names, ["a\0b", "9" * 30]):
        assert client.get(page, {name: value}).status_code < 500, (page, name)


def test_a_box_for_a_supplier_offers_those_in_use(manager):
    ledger.save_item("MILK", {"supplier": "A & B"})

    for page in (item_page(), url("report", "reorder")):
        html = signed_in(manager).get(page).text
        assert 'list="supplier-hints"' in html
        assert '<datalist id="supplier-hints"><option value="A &amp; B">' in html


def test_a_scanned_code_is_an_item_a_location_or_an_explanation(clerk):
    ledger.save_item("BOLT", {}, add_barcodes=["4901234567894"])
    client = signed_in(clerk)

    def scan(code):
        return client.get(url("scan"), {"term": code}).json()

    assert scan("４９０１２３４５６７８９４")["item"]["id"] == "BOLT"
    assert scan("a-3")["location"]["id"] == "A-3"
    assert "No item is called" in scan("000")["error"]
    assert client.get(url("find"), {"term": "4901234567894"}).url == item_page()
    assert client.get(url("find"), {"term": "hex m6"}).url.endswith("/item/?q=hex+m6")


def test_the_language_is_switched_from_any_page_and_remembered(viewer):
    client = signed_in(viewer)
    assert 'name="language" value="ja"' in client.get(item_page()).text

    response = client.post("/i18n/setlang/", {"language": "ja", "next": item_page()}, follow=True)

    assert response.redirect_chain == [(item_page(), 302)]
    assert "有効在庫" in response.text
