"""A database that a release wrote is migrated, and everything in it still works.

The clock is set to a minute after the recording, so its codes and tokens have not expired.
"""

import gzip
import io
import json
import os
import re
import secrets
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal

import psycopg
import pytest
import time_machine
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection
from django.test import Client, override_settings

from inventory.models import Hold, Item
from mcp_endpoint.models import AuditEntry, Job
from mcp_endpoint.testing import MCPClient
from tests import task_wire
from tests.esa_stand_in import EsaStandIn
from tests.released.installation import ENVIRONMENT, receipt

pytestmark = pytest.mark.django_db

# Where a release gave a wrong value: the read, and the fields that may differ from its answer.
CORRECTED = {
    # Items whose only stock had expired were not counted.
    "summary/": {"need_reordering"},
    # Goods first received a minute ago were idle.
    **dict.fromkeys(("idle", "reports/idle/"), frozenset({"count", "totals", "results"})),
}
# These differ from one call to the next, or are prose for the reader.
VOLATILE = {"next_cursor", "as_of", "note"}
# These list more rows than a release did, so only their fields are compared.
WIDENED = {"reorder"}


@pytest.fixture(scope="module")
def held(release):
    """The tokens, codes and answers that the release gave out."""
    return json.loads((release / "held.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module", autouse=True)
def upgraded(release, held, django_db_setup, django_db_blocker, tmp_path_factory):
    """Points Django at a migrated copy of the release's database. Each test is rolled back."""
    folder = tmp_path_factory.mktemp("released")
    restored = (
        _postgresql(release) if connection.vendor == "postgresql" else _sqlite(release, folder)
    )
    same_installation = override_settings(
        SECRET_KEY=ENVIRONMENT["SECRET_KEY"],
        TIME_ZONE=ENVIRONMENT["TIME_ZONE"],
        ESA_API_TOKEN=ENVIRONMENT["ESA_API_TOKEN"],
        ESA_TEAMS=[ENVIRONMENT["ESA_TEAMS"]],
    )
    with restored as name, same_installation, _using(name, django_db_blocker):
        with django_db_blocker.unblock(), _clock(held, minutes=1):
            call_command("migrate", verbosity=0)
        yield


@contextmanager
def _sqlite(release, folder):
    path = folder / "inventory.sqlite3"
    path.write_bytes(gzip.decompress((release / "sqlite3.gz").read_bytes()))
    yield str(path)


@contextmanager
def _postgresql(release):
    name, url = f"released_{secrets.token_hex(6)}", os.environ["DATABASE_URL"]
    with psycopg.connect(url, dbname="postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(url, dbname=name) as database:
                database.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
            yield name
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def _using(name, blocker):
    def switch_to(database):
        with blocker.unblock():
            connection.close()
            if connection.vendor == "postgresql":
                connection.close_pool()
        connection.settings_dict["NAME"] = database
        ContentType.objects.clear_cache()

    usual = connection.settings_dict["NAME"]
    switch_to(name)
    try:
        yield
    finally:
        switch_to(usual)


def _clock(held, **later):
    moment = datetime.fromisoformat(held["recorded_at"]) + timedelta(**later)
    return time_machine.travel(moment.timestamp())


@pytest.fixture(autouse=True)
def a_minute_later(held, endpoint_options):
    endpoint_options(JOB_RUNNER="inline")
    with _clock(held, minutes=1):
        yield


@pytest.fixture
def esa(settings):
    with EsaStandIn() as stand_in:
        settings.ESA_API_URL = stand_in.url
        yield stand_in


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def mcp(held):
    return MCPClient(None, headers=bearer(held["mcp_token"]))


@pytest.fixture
def rest(held):
    return Client(headers=bearer(held["api_token"]))


@pytest.fixture
def browser(held, settings):
    """Still signed in from before the upgrade."""
    client = Client()
    client.cookies[settings.SESSION_COOKIE_NAME] = held["session"]
    return client


def differences(old, new, ignored=(), path=""):
    """Where `new` lacks something of `old`, or says otherwise. Added fields are no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key not in ignored:
                yield from differences(old[key], new[key], ignored, f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, ignored, f"{path}[{index}]")
    elif old != new:
        yield f"{path} was {old!r}, and is {new!r}"


def fields_of(answer):
    return {*answer, *(f"results.{key}" for row in answer["results"] for key in row)}


def data(result):
    assert not result.is_error, result.text
    return result.data


def on_hand(mcp, sku):
    return Decimal(str(data(mcp.call("get_item", sku=sku))["on_hand"]))


def verify_ledger():
    call_command("verify_ledger", stdout=io.StringIO())


def test_no_row_is_lost_and_the_ledger_adds_up(held):
    # A migration that drops a table moves its rows elsewhere, and the tests below use them.
    tables = set(held["rows"]) & set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"SELECT count(*) FROM {table}")
            assert cursor.fetchone()[0] >= held["rows"][table], table
    verify_ledger()


def test_tools_give_the_answers_that_they_gave(held, mcp):
    found = []
    for tool, given, old in held["tool_answers"]:
        new, name = data(mcp.call(tool, **given)), given.get("kind") or given.get("sku") or tool
        if name in WIDENED:
            found += [f"{name}.{field} is gone" for field in fields_of(old) - fields_of(new)]
        else:
            found += differences(old, new, {*VOLATILE, *CORRECTED.get(name, ())}, name)
    assert not "\n".join(found)


def test_rest_gives_the_answers_that_it_gave(held, rest):
    found = []
    for route, old in held["rest_answers"].items():
        new = rest.get(f"/api/v1/{route}").json()
        found += differences(old, new, {*VOLATILE, *CORRECTED.get(route, ())}, route)
    assert not "\n".join(found)


@pytest.mark.parametrize("tool", ["update_inventory", "hold_stock", "save_item", "undo_change"])
def test_an_open_confirmation_applies(held, mcp, tool):
    given, preview = held["previews"][tool]

    applied = data(mcp.call(tool, **given, confirmation=preview["confirmation"]))

    assert applied["status"] == "applied"
    assert not list(differences(preview["result"], applied["result"], {"at", "warnings"}))
    verify_ledger()


def test_an_applied_confirmation_and_an_idempotency_key_replay(held, mcp, rest):
    before = on_hand(mcp, "TOL-WRN")

    again = data(mcp.call("update_inventory", **receipt(3), confirmation=held["applied"]["code"]))
    key = {"Idempotency-Key": "delivery-5"}
    retried = rest.post("/api/v1/changes/", receipt(5), "application/json", headers=key)

    assert (again["replayed"], again["result"]) == (True, held["applied"]["result"])
    assert (retried["Idempotent-Replayed"], retried.json()) == ("true", held["idempotent"])
    assert on_hand(mcp, "TOL-WRN") == before


def test_an_old_change_can_be_undone(held, mcp):
    before = on_hand(mcp, "TOL-WRN")

    data(mcp.apply("undo_change", change_id=held["applied"]["result"]["change_id"]))

    assert on_hand(mcp, "TOL-WRN") == before - 3


def test_an_old_hold_is_fulfilled_from_an_old_lot(mcp):
    hold = Hold.objects.get(reference="Order 1041", item__sku="DRK-H2O")
    line = {"action": "issue", "sku": "DRK-H2O", "quantity": 12, "hold_id": hold.pk}

    data(mcp.apply("update_inventory", lines=[line]))

    assert data(mcp.call("get_item", sku="DRK-H2O"))["reserved"] == 0
    verify_ledger()


def test_an_oauth_connection_calls_and_refreshes(held):
    form = {"grant_type": "refresh_token", "refresh_token": held["oauth"]["refresh_token"]}
    assert (
        "update_inventory" in MCPClient(None, headers=bearer(held["oauth"]["access_token"])).tools()
    )

    fresh = Client().post("/oauth/token", form | {"client_id": held["client_id"]}).json()

    clerk = MCPClient(None, headers=bearer(fresh["access_token"]))
    assert data(clerk.apply("update_inventory", **receipt(9)))["status"] == "applied"


def test_stored_esa_posts_are_served_without_esa(held, mcp, esa):
    post = data(mcp.call("get_esa_post", post_number=1))
    with _clock(held, seconds=1):
        search = data(mcp.call("search_esa_posts", query="box"))

    assert not list(differences(held["esa_post"], post, {"age_seconds"}))
    assert not list(differences(held["esa_search"], search, {"age_seconds"}))
    assert not esa.requests


def test_queued_jobs_run_and_their_task_completes(held, rest, esa):
    esa.write(2, "Taping guide", "Use wide tape.")
    params = {"taskId": held["task_id"]}
    headers, body = task_wire.request(held["mcp_token"], "tasks/get", params, tasks=True)

    task = Client().post("/mcp", body, "application/json", headers=headers).json()["result"]
    rest.get("/api/v1/esa/search/?query=tape")  # Revives the job, and answers 202.
    search = rest.get("/api/v1/esa/search/?query=tape")

    assert task["result"]["structuredContent"]["body_md"] == "Use wide tape."
    assert [row["post_number"] for row in search.json()["results"]] == [2]
    statuses = Job.objects.values_list("status", flat=True)
    assert list(statuses) == ["done"] * held["rows"]["mcp_endpoint_job"]


def test_a_previewed_upload_imports(held, browser, mcp):
    page = browser.get(held["upload_url"])
    approval = re.search(r'name="approval" value="([^"]+)"', page.text)[1]

    browser.post(held["upload_url"], {"approval": approval})

    assert on_hand(mcp, "UP-1") == 47


def test_the_admin_shows_the_old_rows(held, client):
    client.force_login(User.objects.get(username="admin"))
    item = Item.objects.get(sku="DRK-TEA")
    entry = AuditEntry.objects.get(outcome="applied")

    assert item.name in client.get(f"/admin/inventory/item/{item.pk}/change/").text
    assert "DN-3" in client.get(f"/admin/mcp_endpoint/auditentry/{entry.pk}/change/").text
    for page in ("", "inventory/change/", "inventory/movement/", "inventory/hold/"):
        assert client.get(f"/admin/{page}").status_code == 200


def test_the_installation_works_years_later(held, mcp):
    with _clock(held, days=1000):
        before = on_hand(mcp, "TOL-WRN")
        data(mcp.apply("update_inventory", **receipt(11)))

        assert on_hand(mcp, "TOL-WRN") == before + 11
        verify_ledger()
