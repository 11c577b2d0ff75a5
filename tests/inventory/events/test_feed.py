from concurrent.futures import ThreadPoolExecutor
from threading import Event as Flag

import pytest
from django.contrib.auth.models import Permission
from django.db import connection, transaction

from inventory import ledger
from inventory.events import outbox
from inventory.models import Item
from inventory.models.events import Event
from mcp_endpoint.testing import MCPClient
from tests.inventory.api.conftest import rest_client
from tests.inventory.events.conftest import Follower
from tests.inventory.stockroom import SYSTEM, add_sites, hold, limit_to, move, pass_days

FEED = "/api/v1/events/"


@pytest.fixture
def api(viewer):
    return rest_client(viewer)


def cursor_now(api):
    return api.get(FEED, {"after": "now"}).json()["next_cursor"]


def test_a_reader_pages_through_and_always_gets_a_cursor(api):
    cursor, seen = cursor_now(api), []
    for _ in range(3):
        move("receive", 1, "A-3")
    for has_more in (True, False, False):
        page = api.get(FEED, {"after": cursor, "limit": 2}).json()
        assert page["has_more"] == has_more
        cursor, seen = page["next_cursor"], seen + page["results"]
    assert [event["data"]["items"][0]["on_hand"] for event in seen] == [1, 2, 3]
    assert list(seen[0]) == ["id", "type", "at", "data"]
    assert seen[0]["id"] < seen[1]["id"] < seen[2]["id"] < 2**53
    assert len(api.get(FEED).json()["results"]) == 5
    assert len(api.get(FEED, {"types": "item.changed"}).json()["results"]) == 2


def test_a_page_of_large_events_ends_early(api, monkeypatch):
    monkeypatch.setattr("inventory.events.feed._ROWS_IN_PAGE", 3)
    cursor = cursor_now(api)
    for _ in range(2):
        ledger.apply([ledger.Line("receive", sku, 1, "A-3") for sku in ("BOLT", "MILK")], SYSTEM)
    page = api.get(FEED, {"after": cursor}).json()
    assert (len(page["results"]), page["has_more"]) == (1, True)


@pytest.mark.parametrize(
    "query", [{"after": "12"}, {"after": "9" * 30 + "-00000000"}, {"types": "x"}, {"limit": "x"}]
)
def test_a_bad_argument_is_named(api, query):
    response = api.get(FEED, query)
    assert (response.status_code, response.json().keys()) == (400, query.keys())


def test_only_a_cursor_from_before_what_was_pruned_must_start_again(viewer, monkeypatch):
    api = rest_client(viewer)
    Event.objects.all().delete()
    when_empty = cursor_now(api)
    move("receive", 1, "A-3")
    behind = cursor_now(api)
    move("receive", 1, "A-3")
    up_to_date = cursor_now(api)
    assert len(api.get(FEED, {"after": when_empty}).json()["results"]) == 2
    pass_days(monkeypatch, 31)
    move("receive", 1, "A-3")
    outbox.prune()

    api = rest_client(viewer)
    for cursor in (when_empty, behind):
        response = api.get(FEED, {"after": cursor})
        assert response.status_code == 410
        assert "read everything again" in response.json()["detail"]
    assert len(api.get(FEED, {"after": up_to_date}).json()["results"]) == 1
    assert len(api.get(FEED).json()["results"]) == 1


def test_a_cursor_from_after_a_restored_backup_must_start_again(api):
    move("receive", 1, "A-3")
    cursor = cursor_now(api)
    Event.objects.latest("position").delete()
    move("receive", 1, "A-3")
    assert api.get(FEED, {"after": cursor}).status_code == 410


def test_a_user_with_sites_hears_only_of_those_and_with_their_figures(clerk, api, viewer):
    add_sites()
    limit_to(clerk, "OSAKA")
    osaka = Follower(clerk)
    move("receive", 70, "T-1")
    hold("reserve", 2, location="TOKYO", reference="SECRET")
    assert osaka() == {}
    move("receive", 5, "O-1")
    assert osaka()["stock.changed"]["items"] == [{"sku": "BOLT", "on_hand": 5, "available": 5}]
    hold("reserve", 60)
    osaka()
    # Tokyo can no longer cover the reservation, so Osaka has less to promise.
    move("count", 60, "T-1")
    assert osaka()["stock.changed"]["items"] == [{"sku": "BOLT", "on_hand": 5, "available": 3}]
    ledger.save_location("O-1", {"parent": "TOKYO"}, SYSTEM)
    assert osaka()["stock.changed"]["items"][0]["on_hand"] == 0

    cursor = cursor_now(api)
    limit_to(viewer, "OSAKA")
    assert api.get(FEED, {"after": cursor}).status_code == 410


def test_permissions_bind_each_type(outsider):
    assert rest_client(outsider).get(FEED).status_code == 403
    outsider.user_permissions.add(Permission.objects.get(codename="view_item"))
    news = Follower(type(outsider).objects.get(pk=outsider.pk))
    hold("expect", 1)
    ledger.save_item("BOLT", {"unit_cost": 7})
    assert news() == {}
    ledger.save_item("BOLT", {"unit_cost": 8, "notes": "Zinc"})
    assert news()["item.changed"]["items"][0]["fields"] == ["notes"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite commits in order")
@pytest.mark.django_db(transaction=True)
def test_an_event_that_commits_after_a_later_one_is_not_passed_over(news):
    written, may_commit = Flag(), Flag()

    def slow_writer():
        with transaction.atomic():
            move("receive", 1, "A-3")
            written.set()
            may_commit.wait(20)
        connection.close()

    def skus():
        return [event["data"]["items"][0]["sku"] for event in news.events()]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(slow_writer)
        assert written.wait(20)
        move("receive", 1, "SHOP", sku="MILK")
        first = skus()
        may_commit.set()
    assert (first, skus()) == (["MILK"], ["BOLT"])


def test_page_size_gives_large_pages_and_limit_gives_what_it_did(api, viewer):
    Item.objects.bulk_create(Item(sku=f"W{n}", name="Washer").derive() for n in range(1000))
    assert len(api.get("/api/v1/items/", {"limit": 1000}).json()["results"]) == 50
    page = api.get("/api/v1/items/", {"page_size": 5000}).json()
    rest = api.get("/api/v1/items/", {"page_size": 1000, "cursor": page["next_cursor"]}).json()
    assert (len(page["results"]), len(rest["results"])) == (1000, 2)
    assert MCPClient(viewer).call("list_movements", page_size=1000).is_error

    paths = api.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()["paths"]
    described = [path for path, methods in paths.items() if "page_size" in str(methods)]
    assert len(described) == 5
    assert {api.get(path, {"page_size": 1000}).status_code for path in described} == {200}
