"""An installation with a clerk, and a view of its books that does not go through the servers."""

import json
import sqlite3
import subprocess
import textwrap
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from tests.e2e.callers import Caller, insist
from tests.servers import free_port

DATABASES = ["sqlite", "postgresql"]
NO_RATE_LIMIT = {"MCP_RATE_LIMIT": "1000000/min"}
# What an overloaded or deadlocked database leaves in the log, even if a retry then succeeds.
DATABASE_TROUBLE = ("deadlock", "database is locked", "couldn't get a connection", "too many")

_OPEN = """
    import json
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from inventory.models import Location
    from mcp_endpoint.oauth.tokens import issue_token

    call_command("migrate", verbosity=0)
    for code in ("MAIN", "SHOP"):
        Location.objects.get_or_create(code=code, defaults={"name": code.title()})
    tokens = {}
    for name in ("clerk", "manager"):
        user = User.objects.create_user(name)
        user.groups.add(Group.objects.get(name=name.title()))
        tokens[name] = {each: issue_token(user, audience=each) for each in ("mcp", "api")}
    print(json.dumps(tokens))
"""
_SLOW_IMPORT = """
    import sys
    from inventory.ledger import Actor
    from inventory.spreadsheets import files

    def wait(report):
        print("saved", flush=True)
        sys.stdin.read()

    data = b"sku,name,quantity\\n{sku},Imported,7"
    files.apply_import(data, files.Options(), Actor(None, via="import"), after_saving=wait)
"""


def line(action, sku, quantity=1, location="MAIN", **more):
    return {"action": action, "sku": sku, "quantity": quantity, "location": location, **more}


class Warehouse:
    def __init__(self, product):
        self.product = product
        self.servers = []
        product.env["PUBLIC_URL"] = f"http://127.0.0.1:{product.port}"
        self.tokens = json.loads(product.python(_OPEN))

    def serve(self, *only, **options):
        """One more web server on a port of its own; or, with `only`, those parts."""
        only = only or ("web",)
        server = self.product.serve("--no-migrate", only=only, port=free_port(), **options)
        if "web" in only:
            self.servers.append(server)
        return server

    def callers(self, count, user="clerk", servers=None):
        ports = [server.port for server in servers or self.servers]
        return [Caller(self.tokens[user], ports, first=number) for number in range(count)]

    def caller(self, user="clerk", servers=None):
        return self.callers(1, user, servers)[0]

    def stock(self, quantity, *skus):
        """New items, each with this many in MAIN."""
        manager = self.caller("manager")
        for sku in skus:
            made = insist(manager.rest, "items/", {"sku": sku, "name": f"Bolt {sku}"}, key=sku)
            assert made.kind == "ok", made
        lines = [line("receive", sku, quantity) for sku in skus]
        assert manager.change("rest", f"opening {skus[0]}", lines).kind == "ok"

    def item(self, sku):
        return insist(self.caller().rest, f"items/{sku}/").data

    def connect(self):
        if url := self.product.env.get("DATABASE_URL"):
            return psycopg.connect(url)
        folder = Path(self.product.env["INVENTORY_DATA_DIR"])
        return sqlite3.connect(folder / "inventory.sqlite3", timeout=60)

    def rows(self, sql):
        with closing(self.connect()) as database:
            return database.execute(sql).fetchall()

    def audited(self, name, containing=""):
        """How many audit rows of each outcome a tool has."""
        rows = self.rows("SELECT name, arguments, outcome FROM mcp_endpoint_auditentry")
        return Counter(row[2] for row in rows if row[0] == name and containing in row[1])

    def check_books(self, prefix, acknowledged):
        """Of the references with this prefix, the books hold {reference: change_id} and no more.

        Every change made through MCP has one audit row, and every such row has its change.
        """
        changes = self.rows("SELECT reference, id, via FROM inventory_change")
        booked = [(reference, pk) for reference, pk, _ in changes if reference.startswith(prefix)]
        assert sorted(booked) == sorted(acknowledged.items())
        applied = self.rows("SELECT change FROM mcp_endpoint_auditentry WHERE outcome = 'applied'")
        audited = [json.loads(change).get("change_id") for (change,) in applied]
        assert sorted(filter(None, audited)) == sorted(pk for _, pk, via in changes if via == "mcp")
        self.product.run("verify_ledger")

    def database_trouble(self):
        lines = [line for server in self.servers for line in server.log.splitlines()]
        return [line[-300:] for line in lines if any(words in line for words in DATABASE_TROUBLE)]

    @contextmanager
    def importing(self, sku):
        """A real import of one item, in a process of its own, that commits when the block ends."""
        product, code = self.product, textwrap.dedent(_SLOW_IMPORT).format(sku=sku)
        with subprocess.Popen(
            [*product.program, "shell", "--no-imports", "-c", code],
            env=product.env,
            cwd=product.cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as importer:
            assert importer.stdout.readline() == "saved\n"
            yield
        assert importer.returncode == 0
