import os
import re
from urllib.parse import urlsplit

from config.settings.base import CELERY_BEAT_SCHEDULE
from config.settings.environment import positive_number, read


def _api_url(value: str) -> str:
    url = urlsplit(value)
    if url.scheme not in ("http", "https") or not url.hostname or url.query or url.fragment:
        raise ValueError(value)
    _ = url.port  # Raises unless it is a port number.
    # Every post would be "not found".
    if url.path.rstrip("/").endswith("/v1"):
        raise ValueError(value)
    return value.rstrip("/")


def _teams(value: str) -> list[str]:
    teams = value.lower().replace(",", " ").split()
    if not all(re.fullmatch(r"[a-z0-9][a-z0-9-]*", team) for team in teams):
        raise ValueError(value)
    return teams


ESA_API_TOKEN = os.environ.get("ESA_API_TOKEN", "").strip()
ESA_WEBHOOK_SECRET = os.environ.get("ESA_WEBHOOK_SECRET", "").strip()
ESA_API_URL = read(
    "ESA_API_URL", "https://api.esa.io", _api_url, "like https://api.esa.io, without /v1"
)
ESA_TEAMS = read("ESA_TEAMS", "", _teams, "names like acme,acme-ops (the TEAM in TEAM.esa.io)")
ESA_FRESH_SECONDS = read(
    "ESA_FRESH_SECONDS", "300", positive_number, "a number of seconds, 1 or more"
)
ESA_TIMEOUT = read("ESA_TIMEOUT", "30", positive_number, "a number of seconds, 1 or more")

CELERY_BEAT_SCHEDULE |= {
    "warm-esa": {"task": "inventory.esa.tasks.warm", "schedule": 60, "options": {"expires": 60}},
    "revive-jobs": {"task": "mcp_endpoint.jobs.revive", "schedule": 15, "options": {"expires": 15}},
}
