"""The command lines that `serve` runs."""

import json
import os
import sys

from django.conf import settings

from config.serving.address import Address

# More than the endpoint's calls in flight plus the callers that may wait on slow jobs, so that
# a thread is always free to refuse the next call, or to serve the admin. They start on demand.
WSGI_THREADS = 96

_CELERY = [sys.executable, "-m", "celery", "--app=config", "--quiet"]


def environment() -> dict[str, str]:
    return os.environ | {
        # Absolute, since the children run in the project's folder.
        "INVENTORY_DATA_DIR": str(settings.DATA_ROOT),
        "INVENTORY_PROCESS": "server",
        "CELERY_SKIP_CHECKS": "1",
    }


def web(address: Address, *, workers: int, asgi: bool) -> dict[str, list[str]]:
    log_config = settings.DATA_DIR / f"logging-{address.port}.json"
    log_config.write_text(json.dumps(settings.LOGGING))
    application = (
        ["--interface=asginl", "config.asgi:application"]
        if asgi
        else ["--interface=wsgi", f"--blocking-threads={WSGI_THREADS}", "config.wsgi:application"]
    )
    options = [
        f"--host={address.ip}",
        f"--port={address.port}",
        f"--workers={workers}",
        "--no-ws",
        "--respawn-failed-workers",
        "--respawn-interval=0",
        "--workers-kill-timeout=5",
        "--log-level=error",
        f"--log-config={log_config}",
    ]
    return {"web": [sys.executable, "-m", "granian", *options, *application]}


def workers() -> dict[str, list[str]]:
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return {
        f"{queue} worker": [
            *_CELERY,
            "worker",
            f"--queues={queue}",
            f"--hostname={queue}-{os.getpid()}@%h",
            *alone,
        ]
        for queue in settings.CELERY_TASK_QUEUES
    }


def beat() -> dict[str, list[str]]:
    return {"beat": [*_CELERY, "beat"]}
