import os
from urllib.parse import urlsplit

from config.settings._base import CELERY_BEAT_SCHEDULE
from config.settings._environment import read, whole_number


def _api_url(value: str) -> str:
    url = urlsplit(value)
    if url.scheme not in ("http", "https") or not url.hostname or url.query or url.fragment:
        raise ValueError(value)
    _ = url.port  # Raises unless it is a port number.
    return value.rstrip("/")


def _seconds(value: str) -> int:
    if whole_number(value) == 0:
        raise ValueError(value)
    return int(value)


ESA_API_TOKEN = os.environ.get("ESA_API_TOKEN", "").strip()
ESA_WEBHOOK_SECRET = os.environ.get("ESA_WEBHOOK_SECRET", "").strip()
ESA_API_URL = read("ESA_API_URL", "https://api.esa.io", _api_url, "like https://api.esa.io")
ESA_TEAMS = os.environ.get("ESA_TEAMS", "").lower().replace(",", " ").split()
ESA_FRESH_SECONDS = read("ESA_FRESH_SECONDS", "300", _seconds, "a number of seconds, 1 or more")
ESA_TIMEOUT = read("ESA_TIMEOUT", "30", _seconds, "a number of seconds, 1 or more")

CELERY_BEAT_SCHEDULE |= {
    "warm-esa": {"task": "inventory.esa.tasks.warm", "schedule": 60, "options": {"expires": 60}},
    "revive-jobs": {"task": "mcp_endpoint.jobs.revive", "schedule": 15, "options": {"expires": 15}},
}
