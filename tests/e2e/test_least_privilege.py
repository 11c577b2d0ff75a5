"""/mcp served by a process whose PostgreSQL role has only what `mcp_grants` prints."""

import re
import secrets
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx2
import psycopg
import pytest

from tests import task_wire
from tests.approving import hidden_fields
from tests.e2e.manual import administer, as_role, blocks, follow, owned_database
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn
from tests.servers import Product, free_port, wait_for

REPORTS = ["reorder", "expiring", "location", "holds", "valuation", "top_movers", "idle"]


class Host:
    """Calls the limited process, and notes which tools it has used."""

    def __init__(self, product, esa, role_url):
        self.product, self.esa, self.role_url = product, esa, role_url
        self.token = product.token(product.user("manager", "Manager"))
        product.serve("--no-migrate", only=["worker", "beat"])
        self.web = product.serve("--no-migrate", only=["web"], env={"DATABASE_URL": role_url})
        self.used = set()

    def ask(self, method, tasks=False, **params):
        headers, body = task_wire.request(self.token, method, params, tasks=tasks)
        answer = httpx2.post(self.web.mcp_url, headers=headers, json=body, timeout=60).json()
        assert "result" in answer, f"{answer}\n{self.web.log}"
        assert not answer["result"].get("isError"), f"{answer}\n{self.web.log}"
        return answer["result"]

    def call(self, tool, /, **arguments):
        self.used.add(tool)
        return self.ask("tools/call", name=tool, arguments=arguments)["structuredContent"]

    def apply(self, tool, /, **arguments):
        arguments["confirmation"] = self.call(tool, **arguments)["confirmation"]
        applied = self.call(tool, **arguments)
        assert self.call(tool, **arguments) == applied | {"replayed": True}
        return applied["result"]

    def move(self, action, quantity, **fields):
        line = {"action": action, "sku": "GLV-1", "quantity": quantity, **fields}
        return self.apply("update_inventory", lines=[line])


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    role = f"e2e_{secrets.token_hex(6)}"
    with ExitStack() as stack:
        # The role is dropped last, after the database that holds its grants.
        last = stack.enter_context(ExitStack())
        url = stack.enter_context(owned_database())
        last.callback(administer, f"DROP ROLE IF EXISTS {role}")
        administer(f"CREATE ROLE {role} LOGIN PASSWORD 'choose-one'")
        esa = stack.enter_context(EsaStandIn())
        env = {"DATABASE_URL": url, "ESA_API_URL": esa.url, "ESA_API_TOKEN": TOKEN}
        product = stack.enter_context(Product(tmp_path_factory.mktemp("role"), redis=True, env=env))
        product.run("migrate")
        [grant] = blocks("A least-privilege role for /mcp", "sh")
        follow(product, grant.replace("inventory_mcp", role) * 2)
        yield Host(product, esa, as_role(url, role))


def test_every_tool_resource_prompt_and_completion_works(host):
    host.apply("save_item", sku="GLV-1", create=True, name="軍手", add_barcodes=["2001"])
    host.apply("save_item", sku="GLV-1", add_aliases=["gloves", "mitts"], reorder_point=90)
    host.apply("save_item", sku="GLV-1", remove_aliases=["mitts"], remove_barcodes=["2001"])
    host.move("receive", 20, lot="L1", expires_on="2099-01-01")
    host.apply("save_location", code="SHOP", create=True)
    packed = host.apply("save_item", sku="GLV-1", packs=[{"name": "case", "size": 6}])
    host.apply("undo_change", change_id=packed["change_id"])
    five = [{"sku": "GLV-1", "quantity": 5}]
    [hold] = host.apply("hold_stock", action="reserve", lines=five, reference="O-1")["holds"]
    host.apply("hold_stock", action="expect", lines=five, reference="P-1")
    host.apply("hold_stock", action="update", reference="P-1", due_on="2099-01-01")
    host.apply("undo_change", change_id=host.move("issue", 5, hold_id=hold["hold_id"])["change_id"])
    host.apply("hold_stock", action="release", reference="P-1")
    host.move("transfer", 2, location="MAIN", to_location="SHOP")
    host.move("discard", 1, location="MAIN")
    host.move("count", 3, location="SHOP", lot="L1")

    [found] = host.call("search_inventory", query="gloves")["results"]
    assert (found["on_hand"], found["available"]) == (20, 15)
    assert host.call("get_item", sku="軍手")["sku"] == "GLV-1"
    assert len(host.call("list_movements", user="manager")["results"]) == 7
    counts = {kind: host.call("stock_report", kind=kind)["count"] for kind in REPORTS}
    assert (counts["reorder"], counts["location"], counts["holds"]) == (1, 2, 1)

    host.esa.write(1)
    host.web.wait_until_healthy()
    assert host.call("get_esa_post", team_name=TEAM, post_number=1)["title"] == "Packing guide"
    assert host.call("search_esa_posts", team_name=TEAM, query="box")["results"]
    assert host.used == {tool["name"] for tool in host.ask("tools/list")["tools"]}

    for uri, text in {
        "inventory://summary": "MAIN",
        "inventory://items/GLV-1": "軍手",
        "inventory://locations/SHOP": "GLV-1",
        f"esa://{TEAM}/posts/1": "Fold the box.",
    }.items():
        assert text in host.ask("resources/read", uri=uri)["contents"][0]["text"]
    assert host.ask("prompts/get", name="stocktake", arguments={"location": "SHOP"})["messages"]
    for reference, name, expected in [
        ({"type": "ref/resource", "uri": "inventory://items/{sku}"}, "sku", ["GLV-1"]),
        ({"type": "ref/prompt", "name": "stocktake"}, "location", ["MAIN", "SHOP"]),
        ({"type": "ref/prompt", "name": "reorder_review"}, "supplier", []),
    ]:
        offered = host.ask(
            "completion/complete", ref=reference, argument={"name": name, "value": ""}
        )
        assert offered["completion"]["values"] == expected

    with psycopg.connect(host.product.env["DATABASE_URL"], autocommit=True) as owner:
        audited = "SELECT name FROM mcp_endpoint_auditentry WHERE method = 'tools/call'"
        wait_for(lambda: {name for (name,) in owner.execute(audited)} == host.used, "audit rows")
    host.product.run("verify_ledger")
    assert "permission denied" not in host.web.log


def test_a_write_is_held_under_the_role_and_approved_by_the_owners_process(host):
    host.apply("save_item", sku="RICE", create=True, name="Rice", unit_cost=2700)
    rice = {"sku": "RICE", "quantity": 456, "location": "MAIN"}
    host.apply("update_inventory", lines=[rice | {"action": "receive"}])
    session = host.product.python("""
        from django.contrib.auth.models import User
        from django.test import Client
        from mcp_endpoint.models import ApprovalRule

        ApprovalRule.objects.create(measure="loss", limit=100_000, period="day", approver="other")
        client = Client()
        client.force_login(User.objects.create_superuser("boss"))
        print(client.session.session_key)
    """)
    discard = {"lines": [rice | {"action": "discard"}]}
    discard["confirmation"] = host.call("update_inventory", **discard)["confirmation"]
    path = urlsplit(host.call("update_inventory", **discard)["approval_url"]).path
    assert host.call("update_inventory", **discard)["status"] == "pending_approval"

    pages = host.product.serve("--no-migrate", only=["web"], port=free_port())
    with httpx2.Client(cookies={"sessionid": session}, timeout=60, trust_env=False) as browser:
        form = hidden_fields(browser.get(pages.url + path).text) | {"approve": "1"}
        browser.post(pages.url + path, data=form)
    pages.stop()

    assert host.call("update_inventory", **discard)["approved_by"] == "boss"
    assert host.call("get_item", sku="RICE")["on_hand"] == 0
    assert "permission denied" not in host.web.log


def test_a_task_is_made_and_finished(host):
    host.esa.write(2, name="Returns")
    host.esa.hang()
    arguments = {"team_name": TEAM, "post_number": 2}
    task = host.ask("tools/call", tasks=True, name="get_esa_post", arguments=arguments)
    host.esa.release()

    def result():
        return host.ask("tasks/get", tasks=True, taskId=task["taskId"]).get("result")

    assert wait_for(result, "the task")["structuredContent"]["title"] == "Returns"


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE extra (id int)",
        "CREATE TEMPORARY TABLE extra (id int)",
        "CREATE SCHEMA extra",
        "ALTER TABLE inventory_movement DISABLE TRIGGER USER",
        "DROP TABLE inventory_hold CASCADE",
        "TRUNCATE inventory_movement",
        "UPDATE auth_user SET is_superuser = true",
        "INSERT INTO auth_user_groups (user_id, group_id) VALUES (1, 1)",
        "INSERT INTO auth_user_user_permissions (user_id, permission_id) VALUES (1, 1)",
        "DELETE FROM auth_group_permissions",
        "UPDATE inventory_movement SET quantity = 0",
        "DELETE FROM inventory_movement",
        "UPDATE inventory_change SET reason = ''",
        "DELETE FROM inventory_change",
        "DELETE FROM inventory_balance",
        "UPDATE mcp_endpoint_auditentry SET name = ''",
        "DELETE FROM mcp_endpoint_auditentry",
        "SELECT arguments FROM mcp_endpoint_auditentry",
        "SELECT token FROM oauth2_provider_accesstoken",
        "UPDATE oauth2_provider_accesstoken SET scope = ''",
        "SELECT token FROM oauth2_provider_refreshtoken",
        "SELECT client_secret FROM oauth2_provider_application",
        "SELECT session_key FROM django_session",
        "SELECT secret FROM inventory_webhook",
        "SELECT chat_url FROM inventory_noticechoice",
        "SELECT data FROM inventory_event",
        "INSERT INTO mcp_endpoint_approvaldecision (request_id) VALUES ('x')",
        "UPDATE mcp_endpoint_approvaldecision SET state = 'applied'",
        "UPDATE mcp_endpoint_approvalrequest SET approver = 'self'",
        "INSERT INTO mcp_endpoint_approvalrule (tool) VALUES ('')",
        "UPDATE mcp_endpoint_approvalrule SET tool = 'none'",
        "DELETE FROM mcp_endpoint_approvalrule",
        "DELETE FROM mcp_endpoint_measuredwrite",
        "DELETE FROM mcp_endpoint_pause",
    ],
)
def test_the_role_is_refused(host, statement):
    refused = pytest.raises(psycopg.errors.InsufficientPrivilege)
    with refused, psycopg.connect(host.role_url) as limited:
        limited.execute(statement)


def test_pruning_takes_the_owners_role(host):
    host.product.run("mcp_prune")
    done = host.product.run("mcp_prune", env={"DATABASE_URL": host.role_url}, check=False)
    [line] = done.stderr.splitlines()
    assert "permission denied" in line


def test_grants_are_refused_for_a_role_that_they_would_not_limit(host):
    owner = re.search(r"//(\w+):", host.product.env["DATABASE_URL"])[1]
    for role in (owner, "public"):
        done = host.product.run("mcp_grants", role, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert "CREATE ROLE" in done.stderr
