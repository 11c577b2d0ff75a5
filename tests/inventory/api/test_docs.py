"""What the API's own documentation page shows."""

import pytest
from django.contrib.auth.models import User

from config.demo import open_shop
from inventory.api.common.schema_view import SchemaView
from tests.inventory.api.conftest import line, rest_client


@pytest.fixture
def stockroom():
    """These tests bring their own data."""


@pytest.fixture
def operations(db, client):
    paths = client.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()["paths"]
    return {(path, method): each for path in paths for method, each in paths[path].items()}


def test_the_schema_is_not_built_again_whatever_a_stranger_asks(operations, client, monkeypatch):
    monkeypatch.setattr(SchemaView, "generator_class", None)
    for query in ("", "?lang=fr", "?version=2"):
        answer = client.get(f"/api/v1/schema/{query}", headers={"Accept": "application/json"})
        assert answer.json()["info"]["title"] == "Inventory API"


def test_every_example_body_works_on_the_demo(operations, tmp_path):
    open_shop(tmp_path)
    api = rest_client(User.objects.get(username="manager"))
    with_bodies = [key for key in operations if "requestBody" in operations[key]]
    values = {}
    # An order is reserved before it ships, and a change is made before it is undone.
    for path, method in sorted(with_bodies, key=lambda key: ("/changes/" in key[0], key[0])):
        operation = operations[path, method]
        values |= {p["name"]: p["example"] for p in operation["parameters"] if "example" in p}
        for example in operation["requestBody"]["content"]["application/json"]["examples"].values():
            response = getattr(api, method)(path.format(**values), example["value"])
            assert response.status_code in (200, 201), (example, response.json())
            values["change_id"] = response.json().get("change_id")
    assert len(with_bodies) == 9


def test_every_operation_describes_its_errors(operations, api):
    for operation in operations.values():
        assert all(
            operation["responses"][status]["description"] for status in ("400", "401", "403")
        )
    bad_request = operations["/api/v1/changes/", "post"]["responses"]["400"]
    real = api.post("/api/v1/changes/", {"lines": [line("receive", "three")]})
    assert real.json() == bad_request["content"]["application/json"]["example"]
