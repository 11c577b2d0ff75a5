"""Start the real product, as a user does, on scratch data and free loopback ports.

with Product(folder, services=True, env={"TIME_ZONE": "Asia/Tokyo"}) as product:
    server = product.serve(asgi=True)
    token = product.token(product.user("clerk", "Clerk"))
    httpx2.post(server.mcp_url, ...)
"""

import os
import re
import secrets
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2

from tests import migrated
from tests.migrated import ROOT

MANAGE = [sys.executable, str(ROOT / "manage.py")]
READY = "Inventory is running"
# A developer's own settings must not reach a server under test.
_SETTINGS = ("DATABASE_", "REDIS_", "INVENTORY_", "ESA_", "MCP_", "LOG_", "CELERY_", "DJANGO_")
_SETTINGS += ("SECRET_KEY", "PUBLIC_URL", "TIME_ZONE", "LANGUAGE_CODE", "IMPORT_ENCODING", "PROXY_")
_SETTINGS += ("COSTING", "CURRENCY")
_SETTINGS += ("OAUTH_", "REST_", "OTEL_", "BACKUP_", "BODY_TIMEOUT")
_SETTINGS += ("EMAIL_", "WEBHOOK_", "EVENT_", "DIGEST_")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, timeout=90):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return value


def services_available():
    return os.environ.get("DATABASE_URL", "").startswith("postgres") and "REDIS_URL" in os.environ


def running_processes():
    """{pid: (parent's pid, command line)}, without zombies.

    A zombie whose other threads have not ended yet ("l") still holds its ports and locks.
    """
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="])
    rows = (line.split(None, 3) for line in listing.decode(errors="replace").splitlines())
    return {int(r[0]): (int(r[1]), r[-1]) for r in rows if r[2][0] != "Z" or "l" in r[2]}


class Product:
    """One installation: a data folder and an environment, shared by its servers and commands.

    `postgres` makes a fresh database on DATABASE_URL's server, and `redis` uses REDIS_URL under a
    key prefix of its own; `services` is both. `settings` names another settings module.
    The database starts as a copy of a migrated one, unless `empty`.
    """

    def __init__(
        self,
        folder,
        *,
        demo=False,
        empty=False,
        services=False,
        postgres=False,
        redis=False,
        settings=None,
        env=None,
        program=MANAGE,
        cwd=ROOT,
    ):
        self.folder, self.program, self.cwd = Path(folder), program, cwd
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self._flags = ["--demo"] if demo else []
        self._cleanup = ExitStack()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_SETTINGS)}
        self.env["INVENTORY_DATA_DIR"] = str(self.folder / "data")
        # esa is reached only through a stand-in that the test starts and names in `env`.
        self.env["ESA_API_URL"] = "http://127.0.0.1:0"
        name = f"e2e_{secrets.token_hex(6)}"
        if postgres or services:
            self.env["DATABASE_URL"] = self._fresh_database(name, empty)
        elif not (empty or "DATABASE_URL" in (env or {}) or program is not MANAGE):
            self._copy_sqlite(self.folder / ("data/demo" if demo else "data"))
        if redis or services:
            self.env |= {"REDIS_URL": os.environ["REDIS_URL"], "REDIS_PREFIX": name}
        if settings:
            self.env["DJANGO_SETTINGS_MODULE"] = settings
        self.env |= env or {}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._cleanup.close()

    def serve(self, *arguments, only=(), asgi=False, workers=1, port=None, env=None):
        """Run `serve` until it answers. `only` picks from "web", "worker" and "beat".

        Give a second web server its own `port`, and the first one's PUBLIC_URL in `env`.
        """
        port = port or self.port
        command = [*self.program, "serve", *self._flags, f"--port={port}", f"--workers={workers}"]
        command += [*arguments, *(f"--only={part}" for part in only), *(["--asgi"] if asgi else [])]
        server = Server(self, command, self.env | (env or {}), port)
        self._cleanup.callback(server.stop)
        server.wait_until_ready()
        return server

    def run(self, *arguments, env=None, input="", check=True):
        """Run a management command; returns the CompletedProcess, with text output."""
        done = subprocess.run(
            [*self.program, *map(str, arguments), *self._flags],
            env=self.env | (env or {}),
            cwd=self.cwd,
            input=input,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not (check and done.returncode), f"{arguments} failed:\n{done.stdout}{done.stderr}"
        return done

    def python(self, code):
        """Run code with Django set up, and return what it printed."""
        return self.run("shell", "--no-imports", "-c", textwrap.dedent(code)).stdout.strip()

    def user(self, name, group=None, *, superuser=False):
        """Make a staff user whose password is "<name>-password", and return the name."""
        self.python(f"""
            from django.contrib.auth.models import Group, User
            user = User.objects.create_user(
                {name!r}, password={f"{name}-password"!r}, is_staff=True, is_superuser={superuser}
            )
            user.groups.set([Group.objects.get(name={group!r})] if {group!r} else [])
        """)
        return name

    def token(self, user, *scopes, audience="mcp"):
        """A bearer token, bound to the address that was last served."""
        scope_options = [f"--scope={scope}" for scope in scopes]
        return self.run(f"{audience}_token", user, *scope_options).stdout.strip()

    def _copy_sqlite(self, data_dir):
        if not data_dir.exists():
            data_dir.mkdir(parents=True)
            migrated.copy_sqlite(data_dir / "inventory.sqlite3")

    def _fresh_database(self, name, empty):
        def execute(statement):
            with migrated.administrator() as database:
                database.execute(statement)

        template = "template1" if empty else migrated.postgresql_template()
        execute(f'CREATE DATABASE {name} TEMPLATE "{template}"')
        self._cleanup.callback(execute, f"DROP DATABASE {name} WITH (FORCE)")
        return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()


class Server:
    """One running `serve`."""

    def __init__(self, product, command, env, port):
        self.product, self.port = product, port
        self.url = f"http://127.0.0.1:{port}"
        self.mcp_url = f"{self.url}/mcp"
        stem = product.folder / f"serve-{secrets.token_hex(3)}"
        self._stdout, self._stderr = stem.with_suffix(".out"), stem.with_suffix(".log")
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                command, env=env, cwd=product.cwd, stdout=stdout, stderr=stderr
            )

    @property
    def output(self):
        return self._stdout.read_text()

    @property
    def log(self):
        return self._stderr.read_text()

    def wait_until_ready(self):
        wait_for(lambda: READY in self.output or self.process.poll() is not None, "serve", 240)
        assert self.process.poll() is None, f"serve ended:\n{self.output}{self.log}"

    def demo_password(self, user):
        return re.search(rf"^  {user} +(\w+)$", self.output, re.MULTILINE)[1]

    def call(self, token, tool, **arguments):
        """One plain tools/call; returns the JSON-RPC result."""
        params = {"name": tool, "arguments": arguments}
        return self.request(token, "tools/call", params)

    def request(self, token, method, params):
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json",
            "MCP-Protocol-Version": "2025-11-25",
        }
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        response = httpx2.post(self.mcp_url, json=message, headers=headers, timeout=60)
        assert "result" in response.json(), response.text
        return response.json()["result"]

    def health(self):
        """The body of /healthz, or {} while nothing answers."""
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", timeout=20, trust_env=False).json()
        return {}

    def wait_until_healthy(self):
        """`serve` is ready when the web server is; this also waits for a worker."""
        wait_for(lambda: self.health().get("status") == "ok", "a healthy server")

    def pids(self, containing=""):
        """Descendants whose command line has this text, parents first.

        "granian" gives the web servers' main processes and then their workers; "--queues=default",
        "--queues=outside" and " beat" give Celery's processes.
        """
        processes = running_processes()
        family = [self.process.pid]
        for parent in family:
            family += [pid for pid, (ppid, _) in processes.items() if ppid == parent]
        return [pid for pid in family[1:] if containing in processes[pid][1]]

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL. Waits for its children to follow, or a worker could take one more message."""
        children = set(self.pids()) if self.process.poll() is None else set()
        self.process.kill()
        self.process.wait()
        if children:
            wait_for(lambda: children.isdisjoint(running_processes()), "serve's children to end")
