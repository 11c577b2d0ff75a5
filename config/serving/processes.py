"""The command lines that `serve` runs."""

import json
import os
import resource
import sys

from django.conf import settings

from config.serving.address import Address

# Far more than the calls in flight plus the callers that may wait on slow jobs, because a client
# that stalls in its body holds a thread until BODY_TIMEOUT. Threads start on demand.
WSGI_THREADS = 512
OPEN_FILES = 10_240

_CELERY = [sys.executable, "-m", "celery", "--app=config", "--quiet"]


def environment() -> dict[str, str]:
    return os.environ | {
        # Absolute, since the children run in the project's folder.
        "INVENTORY_DATA_DIR": str(settings.DATA_ROOT),
        "INVENTORY_PROCESS": "server",
        "CELERY_SKIP_CHECKS": "1",
    }


def allow_more_open_files() -> None:
    """Each client and each thread's database connection is a file. macOS starts with only 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        unlimited = hard == resource.RLIM_INFINITY
        wanted = OPEN_FILES if unlimited else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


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
        "--no-ws",
        "--respawn-failed-workers",
        "--respawn-interval=0",
        "--workers-kill-timeout=5",
        "--log-level=error",
        f"--log-config={log_config}",
    ]
    # One granian for each worker, all on one port: when a worker dies twice within seconds,
    # granian stops all of its workers.
    command = [sys.executable, "-m", "granian", *options, *application]
    return {f"web {number + 1}": command for number in range(workers)}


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
