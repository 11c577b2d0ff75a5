"""200 clients for a minute, with no pause between calls, on one web process."""

import re
import time
from pathlib import Path
from statistics import median

import pytest

from tests.e2e.callers import repeating, tally
from tests.e2e.warehouse import DATABASES, NO_RATE_LIMIT, Warehouse, line
from tests.servers import wait_for

pytestmark = pytest.mark.stress

CLIENTS = 200
SECONDS = 60
SKUS = [f"LOAD-{number}" for number in range(10)]
MAX_GROWTH = 1.15


def resident_megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@pytest.mark.parametrize("asgi", [False, True], ids=["wsgi", "asgi"])
@pytest.mark.parametrize("database", DATABASES)
def test_each_of_200_clients_gets_an_answer_or_a_refusal(make_product, database, asgi):
    warehouse = Warehouse(make_product(services=database == "postgresql", env=NO_RATE_LIMIT))
    server = warehouse.serve(asgi=asgi)
    warehouse.stock(100_000, *SKUS)
    callers, applied, searches, refusals = warehouse.callers(CLIENTS), {}, [], set()

    def write(via, caller, sku, reference):
        body = {"lines": [line("issue", sku)], "reference": reference}
        if via == "rest":
            answer = caller.rest("changes/", body, key=reference)
        elif (answer := caller.tool("update_inventory", **body)).kind == "ok":
            code = answer.data["confirmation"]
            answer = caller.tool("update_inventory", **body, confirmation=code)
        if answer.kind == "ok":
            applied[reference] = answer.data["change_id"]
        return answer

    def step(number, caller, turn):
        sku, reference = SKUS[number % len(SKUS)], f"load-{number}-{turn}"
        match (number + turn) % 5:
            case 0:
                answer = write("mcp", caller, sku, reference)
            case 1:
                answer = write("rest", caller, sku, reference)
            case 2:
                answer = caller.rest(f"items/{sku}/")
            case _:
                answer = caller.tool("search_inventory", query="bolt")
                searches.append(answer.kind)
        if answer.kind != "ok":
            refusals.add((answer.kind, bool(answer.retry_after), answer.text[:200]))

    _, worker = server.pids("granian")
    memory = []
    with repeating(callers, step):
        for _ in range(SECONDS):
            time.sleep(1)
            memory.append(resident_megabytes(worker))

    middle, end = median(memory[25:35]), median(memory[-10:])
    waits = {kind: max(each.longest_wait[kind] for each in callers) for kind in ("ok", "busy")}
    print(f"\n{dict(tally(callers))}, {len(applied)} writes, longest waits {waits}")
    print(f"{middle:.0f} MB half way, {end:.0f} MB at the end")

    assert [each for each in refusals if each[:2] != ("busy", True)] == []
    assert warehouse.database_trouble() == []
    assert tally(callers)["ok"] > CLIENTS
    assert end < middle * MAX_GROWTH
    warehouse.check_books("load-", applied)
    answered = searches.count("ok")
    wait_for(lambda: warehouse.audited("search_inventory")["ok"] == answered, "the audit rows")
    assert warehouse.caller().tool("search_inventory", query="bolt").kind == "ok"
