"""A full process refuses after one short wait, and one user's flood leaves room for others."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import Queue
from threading import Event

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from mcp_endpoint import in_flight
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.limits import in_flight as cap
from mcp_endpoint.limits.fair_slots import FairSlots
from mcp_endpoint.oauth.tokens import issue_token
from tests.mcp_endpoint.conftest import READ, rpc

PATIENCE = 30


def queue_up(pool, slots, party, admitted):
    """Returns once the call is waiting, so that the order of arrival is known."""
    before = len(slots._waiting.get(party, ()))
    pool.submit(lambda: slots.acquire(party, PATIENCE) and admitted.put(party))
    while len(slots._waiting.get(party, ())) == before:
        time.sleep(0.001)


def test_parties_take_turns_however_many_calls_each_has_sent():
    slots, admitted, order = FairSlots(1), Queue(), ["flood"]
    assert slots.acquire("flood", 0)
    with ThreadPoolExecutor(6) as pool:
        for party in ("flood", "flood", "flood", "flood", "one", "other"):
            queue_up(pool, slots, party, admitted)
        for _ in range(6):
            slots.release(order[-1])
            order.append(admitted.get(timeout=PATIENCE))
    assert order[1:] == ["flood", "one", "other", "flood", "flood", "flood"]


def test_a_freed_slot_goes_to_the_party_that_holds_the_fewest():
    slots, admitted = FairSlots(3), Queue()
    assert all(slots.acquire("flood", 0) for _ in range(3))
    with ThreadPoolExecutor(2) as pool:
        for party in ("flood", "other"):
            queue_up(pool, slots, party, admitted)
        for expected in ("other", "flood"):
            slots.release("flood")
            assert admitted.get(timeout=PATIENCE) == expected


def test_no_slot_is_lost_or_given_twice_when_waits_run_out():
    slots, inside, most = FairSlots(4), [], []

    def call(number):
        if slots.acquire(number % 3, number % 4 / 5000):
            inside.append(number)
            time.sleep(0.0002)
            most.append(len(inside))
            inside.remove(number)
            slots.release(number % 3)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(call, range(2000)))
    assert max(most) <= 4
    assert [slots.acquire(None, 0) for _ in range(5)] == [True] * 4 + [False]


@pytest.mark.django_db(transaction=True)
def test_slow_calls_with_many_tokens_leave_a_slot_for_another_user(
    endpoint, owner, endpoint_options
):
    endpoint_options(MAX_IN_FLIGHT=4, IN_FLIGHT_WAIT_SECONDS=0.05)
    running, finish = Queue(), Event()

    def slow() -> str:
        running.put(True)
        finish.wait(PATIENCE)
        return "Done."

    def send(token, message):
        try:
            headers = {"Authorization": f"Bearer {token}"}
            return Client().post("/mcp", message, "application/json", headers=headers).status_code
        finally:
            connection.close()

    endpoint.tool("slow", slow, scope=READ)
    tokens = [issue_token(owner) for _ in range(4)]
    colleague = issue_token(User.objects.create_user("colleague"))
    with ThreadPoolExecutor(3) as pool, ExitStack() as stack:
        stack.callback(finish.set)
        flood = [pool.submit(send, token, rpc("tools/call", name="slow")) for token in tokens[:3]]
        for _ in flood:
            running.get(timeout=PATIENCE)
        assert [send(tokens[3], rpc("ping")) for _ in range(2)] == [503, 503]
        assert send(colleague, rpc("ping")) == 200
    assert [each.result() for each in flood] == [200] * 3
    assert send(tokens[3], rpc("ping")) == 200


def test_rest_counts_towards_the_same_share(client, clerk, viewer, endpoint_options):
    endpoint_options(MAX_IN_FLIGHT=4, IN_FLIGHT_WAIT_SECONDS=0.01)
    tokens = [issue_token(user, audience="api") for user in (clerk, viewer)]

    def statuses():
        headers = ({"Authorization": f"Bearer {token}"} for token in tokens)
        return [client.get("/api/v1/items/", headers=each).status_code for each in headers]

    assert statuses() == [200, 200]
    with ExitStack() as stack:
        for _ in range(3):
            slot = cap.ConcurrencySlot()
            stack.callback(slot.leave)
            slot.take()
            slot.assign_to(clerk)
        assert statuses() == [503, 200]


def test_callers_who_cannot_be_told_apart_may_have_every_slot():
    with ExitStack() as stack:
        assert all(stack.enter_context(in_flight(writes=False)) for _ in range(8))


def test_a_write_waits_for_its_two_slots_for_under_a_second_in_all(monkeypatch):
    clock, answers = [0.0], iter([True, False, False])

    def wait_to_the_end(self, party, seconds):
        clock[0] += max(seconds, 0)
        return next(answers)

    monkeypatch.setattr(FairSlots, "acquire", wait_to_the_end)
    monkeypatch.setattr(FairSlots, "release", lambda self, party: None)
    monkeypatch.setattr(cap, "monotonic", lambda: clock[0])
    slot = cap.ConcurrencySlot()
    slot.take()
    with pytest.raises(CallError, match="busy"):
        slot.switch_to_write()
    assert 0 < clock[0] < 1
