import re
from typing import Any

from config.settings.base import DATA_DIR, PUBLIC_URL, REDIS_URL
from config.settings.environment import origin, read
from config.settings.esa import ESA_API_TOKEN, ESA_WEBHOOK_SECRET


def _rate(value: str) -> str | None:
    if value.lower() == "off":
        return None
    if not re.fullmatch(r"[1-9][0-9]*/(s|sec|second|m|min|minute|h|hour|d|day)", value):
        raise ValueError(value)
    return value


def _seconds(value: str) -> int:
    if int(value) < 1:
        raise ValueError(value)
    return int(value)


def _origins(value: str) -> list[str]:
    return [origin(each) for each in value.replace(",", " ").split()]


_RATE_EXAMPLE = "like 600/min (or sec, hour, day), or off"
REST_RATE_LIMIT = read("REST_RATE_LIMIT", "off", _rate, _RATE_EXAMPLE)

MCP_ENDPOINT: dict[str, Any] = {
    "NAME": "inventory",
    "TITLE": "Inventory",
    "VERSION": "0.2.0",
    "PUBLIC_URL": PUBLIC_URL,
    "ALLOWED_ORIGINS": read(
        "MCP_ALLOWED_ORIGINS", "", _origins, "like https://app.example.com,http://localhost:6274"
    ),
    # What the middleware does for /mcp holds for the tools too: none of it depends on the user.
    "INNER_MIDDLEWARE": [],
    "SECRETS": [ESA_API_TOKEN, ESA_WEBHOOK_SECRET],
    "RATE_LIMIT": read("MCP_RATE_LIMIT", "600/min", _rate, _RATE_EXAMPLE),
    "RATE_LIMIT_STORE": REDIS_URL or DATA_DIR / "rate-counters.sqlite3",
    "MAX_WAITERS": 64,
    "BUSY_REASON": "inventory.spreadsheets.running.busy_reason",
    "MAX_LISTENERS": 128,
    "JOB_LEASE_SECONDS": read("MCP_JOB_LEASE_SECONDS", "9", _seconds, "seconds, 1 or more"),
}
