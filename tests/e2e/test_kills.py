"""`kill -9` of the web workers during a stream of writes, with clients that retry."""

import os
import random
import signal
import time

import pytest

from tests.e2e.callers import repeating, tally, together
from tests.e2e.warehouse import DATABASES, NO_RATE_LIMIT, Warehouse, line
from tests.servers import wait_for

pytestmark = pytest.mark.stress

KILLS = 20
CLIENTS = 4
OPENING = 100_000


@pytest.mark.parametrize("database", DATABASES)
def test_every_acknowledged_write_is_there_once_after_20_kills(make_product, database):
    warehouse = Warehouse(make_product(services=database == "postgresql", env=NO_RATE_LIMIT))
    servers = [warehouse.serve(), warehouse.serve(asgi=True)]
    warehouse.stock(OPENING, "A", "B")
    # Each keeps to one server, or all would be waiting for one that starts while the other idles.
    callers = [each for server in servers for each in warehouse.callers(CLIENTS, servers=[server])]
    answers, killed = {}, set()

    def write(number, caller, turn):
        reference = f"stream-{number}-{turn}"
        lines = [line("issue", "A"), line("receive", "B")]
        answers[reference] = caller.change("rest" if number % 2 else "mcp", reference, lines)

    def busy_worker(server):
        """Its worker, once that has answered some writes: one that is starting has none to lose."""
        workers = [pid for pid in server.pids("granian")[1:] if pid not in killed]
        if workers and server.log.count(f'"process": {workers[0]},') >= 4 * CLIENTS:
            return workers[0]

    def keep_killing(number, server):
        chance = random.Random(number)
        for _ in range(KILLS // len(servers)):
            worker = wait_for(lambda: busy_worker(server), "a worker at work")
            time.sleep(chance.uniform(0, 0.2))
            os.kill(worker, signal.SIGKILL)
            killed.add(worker)

    with repeating(callers, write):
        together(servers, keep_killing)

    assert len(killed) == KILLS
    assert {answer.kind for answer in answers.values()} == {"ok"}
    assert tally(callers)["cut"] >= KILLS
    warehouse.check_books("stream-", {key: each.data["change_id"] for key, each in answers.items()})
    on_hand = [warehouse.item(sku)["on_hand"] for sku in "AB"]
    assert on_hand == [OPENING - len(answers), OPENING + len(answers)]
    assert warehouse.database_trouble() == []
    replayed = sum(answer.replayed for answer in answers.values())
    print(f"\n{len(answers)} writes, {replayed} known only by a retry; {dict(tally(callers))}")
