"""`mcp_stdio` as a process: its pipes, its signals and how it ends."""

import json
import signal
import subprocess
from contextlib import ExitStack

import pytest

from tests import esa_stand_in
from tests.servers import services_available, wait_for

# As a project would be whose code prints, both on import and in a view.
NOISY = """
import os, subprocess
from django.core.management import call_command
from mcp_endpoint import endpoint

def noisy() -> str:
    print("noise from print")
    os.write(1, b"noise from a library\\n")
    subprocess.run(["echo", "noise from a child"])
    return "quiet"

print("noise from an import")
endpoint.tool("noisy", noisy, scope="inventory:read", description="Prints.")
call_command("mcp_stdio", user="clerk")
print("noise on the way out")
"""


class Host:
    def __init__(self, process):
        self.process = process

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self.write(json.dumps(message | ({} if id is None else {"id": id})).encode())

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(method, 1, **params)
        return self.read()

    def call(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)

    def start_waiting(self):
        post = {"team_name": "acme", "post_number": self.process.pid}
        self.send("tools/call", 7, name="get_esa_post", arguments=post, _meta={"progressToken": 1})
        assert self.read()["method"] == "notifications/progress"


@pytest.fixture(scope="module")
def product(make_module_product):
    with esa_stand_in.EsaStandIn() as esa:
        esa.hang()
        env = {"ESA_API_URL": esa.url, "ESA_API_TOKEN": esa_stand_in.TOKEN}
        # Hosts give a pipe, which Python buffers.
        env["PYTHONUNBUFFERED"] = ""
        product = make_module_product(env=env, postgres=services_available())
        product.run("migrate")
        product.user("clerk", "Clerk")
        yield product


@pytest.fixture
def start(product):
    with ExitStack() as stack:

        def connect(*arguments, name="host", env=None):
            command = [*product.program, *(arguments or ["mcp_stdio", "--user=clerk"])]
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = subprocess.Popen(command, env=product.env | (env or {}), **pipes)
            stack.callback(process.wait)
            stack.callback(process.kill)
            host, client = Host(process), {"name": name, "version": "1"}
            host.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
            host.send("notifications/initialized")
            return host

        yield connect


def outcomes(product, host_name):
    return product.python(f"""
        from mcp_endpoint.models import AuditEntry
        entries = AuditEntry.objects.filter(transport="stdio", host_name={host_name!r})
        print(*entries.order_by("at").values_list("outcome", flat=True))
    """).split()


def test_whatever_is_printed_goes_to_stderr(start):
    host = start("shell", "--no-imports", "-c", NOISY)
    assert host.call("noisy")["result"]["content"][0]["text"] == "quiet"
    rest, log = host.process.communicate(timeout=30)
    assert (host.process.returncode, rest) == (0, b"")
    assert log.count(b"noise") == 5


def test_the_debug_log_and_an_ascii_locale_leave_the_protocol_alone(start):
    host = start(env={"LOG_LEVEL": "debug", "LC_ALL": "C", "PYTHONIOENCODING": "ascii"})
    assert "軍手" in host.call("get_item", sku="軍手")["result"]["content"][0]["text"]
    rest, log = host.process.communicate(timeout=30)
    assert rest == b""
    assert b"DEBUG" in log


def test_a_bad_line_does_not_end_the_server(start):
    host = start()
    for line in [b"", b"{", b"\xff", b"[" * 100_000, b"5", b'{"jsonrpc": "2.0", "id": 3}']:
        host.write(line)
    host.send("ping", "last")
    while (answer := host.read()).get("id") != "last":
        assert "error" in answer
    assert answer["result"] == {}


def test_scopes_the_rate_limit_and_deactivation_apply(start, product):
    user = product.user("temp", "Clerk")
    options = [f"--user={user}", "--scope=inventory:read"]
    host = start("mcp_stdio", *options, name="limited", env={"MCP_RATE_LIMIT": "1/day"})
    assert "undo_change" not in [tool["name"] for tool in host.ask("tools/list")["result"]["tools"]]
    refusal = host.call("undo_change", change_id=1)["result"]
    assert refusal["isError"]
    assert "inventory:write" in refusal["content"][0]["text"]
    assert "error" in host.call("search_inventory", query="x")
    product.python("""
        from django.contrib.auth.models import User
        User.objects.filter(username="temp").update(is_active=False)
    """)
    assert "deactivated" in host.call("search_inventory", query="x")["error"]["message"]
    host.process.communicate(timeout=30)
    assert outcomes(product, "limited") == ["refused", "limited", "refused"]


def test_a_waiting_call_blocks_no_other_and_can_be_cancelled(start, product):
    host = start(name="impatient")
    host.start_waiting()
    host.send("tools/call", 8, name="search_inventory", arguments={"query": "x"})
    assert wait_for(lambda: host.read().get("id"), "an answer") == 8
    host.send("notifications/cancelled", requestId=7)
    wait_for(lambda: outcomes(product, "impatient") == ["cancelled", "ok"], "the audit rows", 30)


@pytest.mark.parametrize("ending", ["end of input", "no reader", "SIGTERM", "SIGINT"])
def test_it_ends_at_once_and_quietly_with_every_call_audited(start, product, ending):
    host = start(name=ending)
    host.call("search_inventory", query="x")
    host.start_waiting()
    if ending == "end of input":
        host.process.stdin.close()
    elif ending == "no reader":
        host.process.stdout.close()
    else:
        host.process.send_signal(getattr(signal, ending))
    # Sooner than the call or its job would end.
    assert host.process.wait(15) == 0
    assert b"Traceback" not in host.process.stderr.read()
    assert outcomes(product, ending) == ["ok", "cancelled"]
