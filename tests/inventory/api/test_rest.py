"""What only REST has."""

import re

import pytest
from django.core.management import call_command
from django.db import OperationalError

from inventory.models import Change, Movement
from tests.inventory.stockroom import move, totals

from .conftest import columns, line, rest_client

KEY = {"Idempotency-Key": "4f1c"}


def test_a_retry_with_one_key_moves_stock_once(api, clerk):
    body = {"lines": [line("receive", 5, "A-3")]}
    first, second = (api.post("/api/v1/changes/", body, headers=KEY) for _ in "12")
    assert (second.status_code, second.content) == (201, first.content)
    assert api.post("/api/v1/changes/", {**body, "reason": "x"}, headers=KEY).status_code == 422
    assert Movement.objects.count() == 1
    rest_client(clerk).post("/api/v1/changes/", body, headers=KEY)
    assert Movement.objects.count() == 2


def test_a_refused_request_leaves_its_key_unused(api):
    body = {"lines": [line("issue", 5, "A-3")]}
    assert api.post("/api/v1/changes/", body, headers=KEY).status_code == 400
    move("receive", 5, "A-3")
    assert api.post("/api/v1/changes/", body, headers=KEY).status_code == 201


def test_a_change_says_who_made_it_and_what_undid_it(api):
    made = api.post("/api/v1/changes/", {"lines": [line("receive", 5, "A-3")]}).json()["change_id"]
    undo = api.post(f"/api/v1/changes/{made}/undo/", {"reason": "Wrong shelf"}).json()["change_id"]
    change = api.get(f"/api/v1/changes/{made}/").json()
    assert columns([change], "user", "via", "client", "undone_by") == [
        ("manager", "rest", "Till", undo)
    ]
    assert Change.objects.get(pk=undo).reason == "Wrong shelf"
    assert api.post(f"/api/v1/changes/{10**30}/undo/").status_code == 404


def test_an_item_is_added_patched_and_filtered(api):
    new = {"sku": "save", "name": "Saver", "barcodes": ["004217"], "reorder_point": "1.5"}
    assert api.post("/api/v1/items/", new).status_code == 201
    assert (
        "already the SKU" in api.post("/api/v1/items/", {**new, "sku": "ＳＡＶＥ"}).json()["sku"][0]
    )
    for query in ("needs_reorder=true", "query=4217"):
        assert columns(api.get(f"/api/v1/items/?{query}").json()["results"], "sku") == [("save",)]
    item = api.patch("/api/v1/items/save/", {"reorder_point": None, "barcodes": []}).json()
    assert columns([item], "name", "reorder_point", "barcodes") == [("Saver", None, [])]
    assert api.delete("/api/v1/items/save/").status_code == 405


def test_a_location_is_added_and_closed_for_sale(api, clerk):
    assert rest_client(clerk).post("/api/v1/locations/", {"code": "B/1"}).status_code == 403
    assert api.post("/api/v1/locations/", {"code": "B/1"}).status_code == 201
    assert "already exists" in api.post("/api/v1/locations/", {"code": "b/1"}).json()["code"][0]
    assert "one line" in api.post("/api/v1/locations/", {"code": "B\n2"}).json()["code"][0]
    move("receive", 5, "B/1")
    api.patch("/api/v1/locations/B/1/", {"sellable": False})
    assert totals() == (5, 0, 0)


@pytest.mark.parametrize(
    "path",
    [
        *("search/?query=a&", "movements/?", "reports/reorder/?"),
        *("summary/?", "items/BOLT/?", "locations/SHOP/?limit=1&"),
    ],
)
def test_a_misspelt_filter_is_an_error(api, path):
    response = api.get(f"/api/v1/{path}skuu=BOLT")
    assert response.status_code == 400
    assert "The known ones are" in response.json()["skuu"][0]


def test_a_write_with_a_query_is_not_applied(api):
    response = api.post("/api/v1/changes/?dry_run=1", {"lines": [line("receive", 5, "A-3")]})
    assert (response.status_code, list(response.json())) == (400, ["dry_run"])
    assert totals() == (0, 0, 0)


def test_a_yes_or_no_filter_is_never_ignored(api):
    closed = api.get("/api/v1/locations/?sellable=no").json()["results"]
    assert columns(closed, "code") == [("RETURNS",)]
    assert api.get("/api/v1/items/?active=maybe").json() == {"active": ["Send true or false."]}


def test_a_write_without_the_last_slash_stays_a_write(api):
    response = api.post("/api/v1/changes", {"lines": [line("receive", 5, "A-3")]})
    assert (response.status_code, response["Location"]) == (308, "/api/v1/changes/")


def test_an_unknown_route_is_json_that_points_to_the_docs(api):
    response = api.get("/api/v1/stock/")
    assert response.status_code == 404
    assert "/api/v1/docs/" in response.json()["detail"]


def test_a_misspelt_field_is_an_error(api):
    response = api.post("/api/v1/changes/", {"lines": [line("receive", 1, locaton="SHOP")]})
    assert "location" in response.json()["lines"]["0"]["locaton"][0]


def test_a_database_outage_is_a_503_that_says_to_retry(api, monkeypatch):
    def away(*args, **kwargs):
        raise OperationalError("connection refused")

    monkeypatch.setattr("inventory.api.summary.summary", away)
    response = api.get("/api/v1/summary/")
    assert (response.status_code, response["Retry-After"]) == (503, "1")


def test_the_schema_is_valid_and_its_page_loads_nothing_from_elsewhere(client, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    schema = client.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()
    assert schema["paths"]["/api/v1/changes/"]["post"]["security"] == [{"token": []}]
    assets = re.findall(r'(?:src|<link[^>]* href)="([^"]+)"', client.get("/api/v1/docs/").text)
    assert assets
    assert all(asset.startswith("/static/") for asset in assets)
