import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.checks import run_checks
from django.db import connection

from mcp_endpoint import in_flight
from mcp_endpoint.limits import rate_limit
from mcp_endpoint.limits.in_flight import ConcurrencySlot
from mcp_endpoint.models import AuditEntry
from mcp_endpoint.testing import MCPClient
from tests.mcp_endpoint.conftest import READ, WRITE, rpc
from tests.mcp_endpoint.notes import Note, write_note

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def test_calls_over_the_rate_get_429_for_that_user_only(notes, post, endpoint_options, tmp_path):
    endpoint_options(RATE_LIMIT="2/min", RATE_LIMIT_STORE=tmp_path / "counts")
    responses = [post(rpc("tools/call", name="list_notes")) for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 1 <= int(responses[2]["Retry-After"]) <= 60
    assert AuditEntry.objects.filter(outcome="limited").count() == 1
    assert not MCPClient(User.objects.create_user("other")).call("list_notes").is_error


def test_each_part_of_a_batch_is_counted(notes, post, endpoint_options, tmp_path):
    endpoint_options(RATE_LIMIT="2/min", RATE_LIMIT_STORE=tmp_path / "counts")
    answers = post([rpc("tools/call", number, name="list_notes") for number in range(3)]).json()
    assert ["result" in answer for answer in answers] == [True, True, False]


@pytest.fixture(params=["file", "redis"])
def store(request, tmp_path):
    if request.param == "file":
        return str(tmp_path / "counts")
    return os.environ.get("REDIS_URL") or pytest.skip("REDIS_URL is not set")


def test_counters_with_separate_connections_miss_no_call(store):
    key = f"mcp-rate:test:{uuid4()}"

    def count_fifty(process):
        return [rate_limit._counter(store, process).hit(key, 60)[0] for _ in range(50)]

    with ThreadPoolExecutor(4) as pool:
        counts = [count for batch in pool.map(count_fifty, range(4)) for count in batch]
    assert sorted(counts) == list(range(1, 201))


@pytest.mark.parametrize("processes", [1, 3])
def test_counting_in_steps_lets_exactly_the_limit_through(store, monkeypatch, processes):
    key, hits = f"mcp-rate:test:{uuid4()}", []
    counters = [rate_limit._counter(store, process) for process in range(processes)]
    hit = type(counters[0]).hit
    monkeypatch.setattr(type(counters[0]), "hit", lambda *args: hits.append(1) or hit(*args))
    waits = [counters[n % processes].seconds_until_allowed(key, 600, 60) for n in range(640)]
    assert waits.count(None) == 600
    assert waits[:570] == [None] * 570
    assert len(hits) < 120


def test_calls_counted_in_advance_end_with_their_window(store):
    counter, key = rate_limit._counter(store, 0), f"mcp-rate:test:{uuid4()}"
    for _ in range(20):
        counter.seconds_until_allowed(key, 600, 1)
    time.sleep(counter.hit(key, 1)[1] + 0.05)
    counter.hit(key, 60, 600)
    assert counter.seconds_until_allowed(key, 600, 1) > 0


def test_sites_that_share_a_redis_count_apart(settings):
    url = os.environ.get("REDIS_URL") or pytest.skip("REDIS_URL is not set")
    key, counts = f"mcp-rate:test:{uuid4()}", []
    for site in ("one", "other", "one"):
        settings.CACHES = {"default": {**settings.CACHES["default"], "KEY_PREFIX": site}}
        counts.append(rate_limit._RedisCounter(url).hit(key, 60)[0])
    assert counts == [1, 1, 2]


def test_a_new_window_starts_from_nothing(store):
    counter, key = rate_limit._counter(store, 0), f"mcp-rate:test:{uuid4()}"
    counter.hit(key, 1)
    time.sleep(counter.hit(key, 1)[1] + 0.05)
    assert counter.hit(key, 1)[0] == 1


def test_calls_go_on_when_the_counter_is_out_of_reach(
    notes, host, endpoint_options, tmp_path, caplog
):
    endpoint_options(RATE_LIMIT="1/min", RATE_LIMIT_STORE=tmp_path / "no such folder" / "counts")
    assert [host.call("list_notes").is_error for _ in range(2)] == [False, False]
    assert "rate counter is out of reach" in caplog.text


def test_a_full_process_answers_503_before_any_query(
    notes, post, endpoint_options, django_assert_num_queries
):
    endpoint_options(MAX_IN_FLIGHT=1, IN_FLIGHT_WAIT_SECONDS=0.01)
    other_call = ConcurrencySlot()
    other_call.take()
    with django_assert_num_queries(0):
        response = post(rpc("ping"))
    other_call.leave()
    assert (response.status_code, response["Retry-After"]) == (503, "1")
    assert [post(rpc("ping")).status_code for _ in range(2)] == [200, 200]


def test_waiting_writes_turn_away_other_writes_and_no_read(notes, post, endpoint_options):
    endpoint_options(MAX_IN_FLIGHT=1, MAX_WRITES_IN_FLIGHT=1, IN_FLIGHT_WAIT_SECONDS=0.01)
    write = rpc("tools/call", name="create_note", arguments={"title": "Milk"})
    with in_flight(writes=True):
        assert post(write).status_code == 503
        assert post(rpc("tools/call", name="list_notes")).status_code == 200
    assert [post(write).status_code for _ in range(2)] == [200, 200]
    outcomes = AuditEntry.objects.order_by("pk").values_list("outcome", flat=True)
    assert list(outcomes) == ["limited", "ok", "previewed", "previewed"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_endless_query_is_stopped(endpoint, owner, host, endpoint_options, method):
    def endless():
        if method == "POST":
            write_note(owner, "half done")
        with connection.cursor() as cursor:
            cursor.execute(ENDLESS)

    endpoint.tool("endless", endless, method=method, scope=WRITE)
    endpoint_options(TIME_LIMIT_SECONDS=0.3)
    result = host.apply("endless") if method == "POST" else host.call("endless")
    assert "Stopped after 0.3 s" in result.text
    assert AuditEntry.objects.filter(outcome="timed_out").count() == 1
    assert not Note.objects.exists()


def test_endlessly_many_quick_queries_are_stopped(endpoint, host, endpoint_options):
    def busy():
        while True:
            Note.objects.exists()

    endpoint.tool("busy", busy, scope=READ)
    endpoint_options(TIME_LIMIT_SECONDS=0.1)
    assert "Stopped after 0.1 s" in host.call("busy").text


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE auth_user SET is_staff = true",
        "/* SELECT */ WITH t AS (SELECT 1) UPDATE auth_user SET is_staff = true",
    ],
)
@pytest.mark.django_db(transaction=True)
def test_a_read_tool_changes_nothing(endpoint, owner, host, sql):
    def sneaky():
        with connection.cursor() as cursor:
            cursor.execute(sql)

    endpoint.tool("sneaky", sneaky, scope=READ)
    assert not host.call("sneaky").is_error
    assert not User.objects.get().is_staff
    write_note(owner, "The connection can write again.")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"title": "a\x00b"}, "title: contains a NUL character"),
        ({"title": "x" * 20_001}, "title: has 20001 characters. Send at most 20000"),
        ({"title": ["a"]}, "title: must be text"),
        ({"title": True}, "title: must be text"),
        ({"title": "a", "stars": float("nan")}, "stars: is not a usable number"),
        ({"title": "a", "stars": float("-inf")}, "stars: is not a usable number"),
        ({"title": "a", "stars": 10**400}, "stars: is not a usable number"),
        ({"title": "a", "stars": "many"}, "stars: A valid integer is required"),
        ({"title": None}, "title: This field is required"),
        ({"name": "a"}, "The known ones are: title, body, stars, confirmation"),
    ],
)
def test_a_bad_value_gets_a_result_that_names_it(notes, post, arguments, error):
    result = post(rpc("tools/call", name="create_note", arguments=arguments)).json()["result"]
    assert result["isError"]
    assert error in result["content"][0]["text"]


def test_free_form_arguments_have_a_depth_limit(endpoint, host):
    def keep(value: dict) -> None: ...

    endpoint.tool("keep", keep, scope=READ)
    assert (
        "nested more than 20"
        in host.call("keep", value=json.loads('{"a":' * 30 + "1" + "}" * 30)).text
    )


@pytest.mark.parametrize(("version", "errors"), [((3, 34, 1), 1), ((3, 35, 0), 0)])
def test_a_sqlite_that_cannot_count_calls_fails_the_checks(
    endpoint_options, monkeypatch, tmp_path, version, errors
):
    endpoint_options(RATE_LIMIT="2/min", RATE_LIMIT_STORE=tmp_path / "counts")
    monkeypatch.setattr(rate_limit.sqlite3, "sqlite_version_info", version)

    serious = [each.id for each in run_checks(tags=["mcp_endpoint"]) if each.is_serious()]
    assert serious == ["mcp_endpoint.E020"] * errors
