"""The example programs follow the stock while eight clients write and the workers are killed."""

import json
import os
import random
import subprocess
import sys
from contextlib import ExitStack

import pytest

from examples.receive_webhooks import Receiver
from inventory.models.events import new_secret
from tests.e2e.callers import insist, together
from tests.e2e.warehouse import DATABASES, NO_RATE_LIMIT, Warehouse, line
from tests.receivers import running, smtp_server
from tests.servers import ROOT, wait_for

pytestmark = pytest.mark.stress

WRITERS, ROUNDS = 8, 6
SKUS = [f"BOLT-{number}" for number in range(6)]


class FlakyReceiver(Receiver):
    """Fails every second request, once its signature has been verified."""

    verified = 0

    def take(self, event):
        self.verified += 1
        return 500 if self.verified % 2 else super().take(event)


@pytest.mark.parametrize("database", DATABASES)
def test_the_mirror_and_a_flaky_receiver_end_equal_to_the_ledger(make_product, database, tmp_path):
    with ExitStack() as stack:
        secret, file = new_secret(), tmp_path / "stock.json"
        receiver = stack.enter_context(running(FlakyReceiver(0, secret)))
        mailbox = stack.enter_context(smtp_server())
        env = {"WEBHOOK_ALLOWED_HOSTS": "127.0.0.1", "DIGEST_HOUR": "0", **NO_RATE_LIMIT}
        env["EMAIL_URL"] = f"smtp://127.0.0.1:{mailbox.port}"
        warehouse = Warehouse(make_product(services=database == "postgresql", env=env))
        warehouse.product.python(f"""
            from django.contrib.auth.models import User
            from inventory.models import Webhook
            from mcp_endpoint.models import ApprovalRule

            url = "http://127.0.0.1:{receiver.server_port}/"
            Webhook.objects.create(url=url, secret="{secret}")
            ApprovalRule.objects.create(approver="other")
            User.objects.filter(username="manager").update(email="manager@example.com")
        """)
        server = warehouse.serve()
        workers = warehouse.serve("worker", "beat")
        warehouse.stock(1000, *SKUS)
        mirror = subprocess.Popen(
            [sys.executable, ROOT / "examples/mirror_stock.py", server.url, file],
            env=os.environ | {"INVENTORY_TOKEN": warehouse.tokens["clerk"]["api"], "no_proxy": "*"},
        )
        stack.callback(mirror.wait)
        stack.callback(mirror.kill)
        wait_for(lambda: file.exists() and receiver.verified, "both copies to begin")

        def write(number, caller):
            choose = random.Random(number)
            for turn in range(ROUNDS):
                if (number, turn) == (0, ROUNDS // 2):
                    before = receiver.verified
                    wait_for(lambda seen=before: receiver.verified > seen, "a delivery")
                    workers.kill()
                key, skus = f"{number}-{turn}", choose.sample(SKUS, 2)
                lines = [line("issue", sku, choose.randint(1, 9)) for sku in skus]
                assert caller.change("rest", key, lines).kind == "ok"
            reserve = {"action": "reserve", "lines": [{"sku": skus[0], "quantity": 2}]}
            assert insist(caller.rest, "holds/", reserve, key=f"hold-{number}").kind == "ok"

        together(warehouse.callers(WRITERS), write)
        warehouse.serve("worker", "beat")
        totals = warehouse.rows("SELECT sku, on_hand, sellable - reserved FROM inventory_item")
        ledger = {sku: {"on_hand": a / 10_000, "available": b / 10_000} for sku, a, b in totals}

        def received():
            names = ("on_hand", "available")
            return {sku: {n: row[n] for n in names} for sku, row in receiver.stock.copy().items()}

        wait_for(lambda: json.loads(file.read_text())["stock"] == ledger, "the mirror")
        wait_for(lambda: received() == ledger, "the receiver")
        assert receiver.verified > WRITERS * ROUNDS / 2
        assert ("401",) not in warehouse.rows("SELECT outcome FROM inventory_delivery")
        assert warehouse.database_trouble() == []

        caller, lines = warehouse.caller(), [line("discard", SKUS[0])]
        code = caller.tool("update_inventory", lines=lines).data["confirmation"]
        url = caller.tool("update_inventory", lines=lines, confirmation=code).data["approval_url"]
        wait_for(lambda: any(url in mail.get_content() for mail in mailbox), "the approver's mail")
