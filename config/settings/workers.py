from typing import Any

from config.settings.base import CELERY_BEAT_SCHEDULE, DATA_DIR, REDIS_PREFIX, REDIS_URL, TIME_ZONE

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": f"{REDIS_PREFIX}:",
        "socket_connect_timeout": 0.5,
        "socket_timeout": 2,
        # For publishing. Workers reconnect by the CELERY_BROKER_CONNECTION_* settings.
        "max_retries": 0,
    }
else:
    CELERY_BROKER_URL = "filesystem://localhost//"
    CELERY_BROKER_TRANSPORT = "config.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(DATA_DIR / "queue"),
        "control_folder": str(DATA_DIR / "queue"),
        "polling_interval": 0.05,
    }
    CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

# One more try at once replaces a stale connection; after that the caller hears of it.
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0, "interval_step": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TIMEZONE = TIME_ZONE
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 8
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "beat")

# Tasks that wait on another service have a queue and a worker of their own, so that a slow
# esa.io holds up nothing else. A worker started without --queues takes both.
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_QUEUES = {name: {"routing_key": name} for name in ("default", "outside")}
CELERY_TASK_ROUTES = {
    "inventory.events.tasks.send_*": {"queue": "outside"},
    "inventory.esa.*": {"queue": "outside"},
    "mcp_endpoint.jobs.*": {"queue": "outside"},
}

CELERY_BEAT_SCHEDULE |= {
    "heartbeat": {"task": "config.tasks.heartbeat", "schedule": 10, "options": {"expires": 10}},
    "clear-sessions": {"task": "config.tasks.clear_sessions", "schedule": 24 * 3600},
    "prune-endpoint": {"task": "mcp_endpoint.tasks.prune", "schedule": 24 * 3600},
    "sweep-imports": {"task": "inventory.spreadsheets.tasks.sweep", "schedule": 60},
    "warm-summary": {
        "task": "inventory.tasks.warm_summary",
        "schedule": 10,
        "options": {"expires": 10},
    },
}
