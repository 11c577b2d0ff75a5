"""Installing a peer, and serving it as `serve` serves us."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import version

from config.serving.processes import WSGI_THREADS
from tests.benchmarks.support import kept
from tests.servers import ROOT, free_port, wait_for

# For each package: its version, the module that mounts it, and the SDK that it needs.
PEERS = {
    "django-mcp-server": ("0.5.7", "with_mcp_server", ["mcp<2"]),
    "django-stateless-mcp": ("0.1.11", "with_stateless_mcp", [f"mcp=={version('mcp')}"]),
    "django-mcpz": ("1.2.0", "with_mcpz", []),
}
_AT_OUR_VERSIONS = [
    "asgiref",
    "django",
    "django-environ",
    "django-oauth-toolkit",
    "djangorestframework",
    "granian",
    "psycopg",
    "psycopg-binary",
    "psycopg-pool",
]


@contextmanager
def serving(name, keep, product, *, asgi):
    """Yields the port and the process id of the peer, which uses the product's database."""
    release, module, sdk = PEERS[name]
    common = [f"{package}=={version(package)}" for package in _AT_OUR_VERSIONS]
    python = kept.environment(keep, name, [f"{name}=={release}", *sdk, *common])
    port = free_port()
    command = [python, "-m", "granian", f"--port={port}", "--no-ws", "--log-level=error"]
    command += ["--workers-kill-timeout=5", "--factory"]
    if asgi:
        command += ["--interface=asginl", "django.core.asgi:get_asgi_application"]
    else:
        command += ["--interface=wsgi", f"--blocking-threads={WSGI_THREADS}"]
        command += ["django.core.wsgi:get_wsgi_application"]
    env = {
        "DJANGO_SETTINGS_MODULE": f"{__package__}.settings",
        "PRODUCT_SETTINGS": shared_settings(product.env),
        "PEER_URLCONF": f"{__package__}.{module}",
    }
    with subprocess.Popen(command, env=product.env | env, cwd=ROOT) as process:
        try:
            wait_for(lambda: process.poll() is not None or _listens(port), name)
            assert process.poll() is None, f"{name} did not start."
            yield port, process.pid
        finally:
            process.terminate()


def shared_settings(env):
    """What the peers take over of our settings, as JSON. A command's would have no pool."""
    names = ["SECRET_KEY", "ALLOWED_HOSTS", "DATABASES", "AUTHENTICATION_BACKENDS", "MIDDLEWARE"]
    code = "import json; from config import settings; "
    code += f"print(json.dumps({{name: getattr(settings, name) for name in {names}}}))"
    return subprocess.check_output([sys.executable, "-c", code], env=env, cwd=ROOT, text=True)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
