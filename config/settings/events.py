import re
from email.utils import parseaddr
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import environ

from config.settings.base import CELERY_BEAT_SCHEDULE, PUBLIC_URL
from config.settings.environment import positive_number, read

_MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}


def _hosts(value: str) -> list[str]:
    hosts = [each.strip("[]") for each in value.lower().replace(",", " ").split()]
    return [h if re.fullmatch(r"[a-z0-9_.-]+", h) else str(ip_address(h)) for h in hosts]


def _mail_server(value: str) -> dict[str, Any]:
    if not value:
        return {}
    url = urlsplit(value)
    if not url.hostname or url.scheme not in _MAIL_PORTS:
        raise ValueError(value)
    return {
        **environ.Env.email_url_config(value),
        "EMAIL_PORT": url.port or _MAIL_PORTS[url.scheme],
    }


def _sender(value: str) -> str:
    if "@" not in parseaddr(value)[1] or "\n" in value:
        raise ValueError(value)
    return value


def _hour(value: str) -> int:
    return range(24).index(int(value))


EVENT_RETENTION_DAYS = read(
    "EVENT_RETENTION_DAYS", "30", positive_number, "a number of days, 1 or more"
)
WEBHOOK_ALLOWED_HOSTS = read(
    "WEBHOOK_ALLOWED_HOSTS", "", _hosts, "hosts without ports, like shop.internal,10.0.0.5"
)
DIGEST_HOUR = read("DIGEST_HOUR", "7", _hour, "an hour from 0 to 23")

_mail = read(
    "EMAIL_URL",
    "",
    _mail_server,
    "like smtp+tls://user:password@host:587, smtp+ssl://user:password@host:465 or smtp://host:25",
)
SENDS_MAIL = bool(_mail)
EMAIL_HOST = _mail.get("EMAIL_HOST", "")
EMAIL_PORT = _mail.get("EMAIL_PORT", 25)
EMAIL_HOST_USER = _mail.get("EMAIL_HOST_USER") or ""
EMAIL_HOST_PASSWORD = _mail.get("EMAIL_HOST_PASSWORD") or ""
EMAIL_USE_TLS = _mail.get("EMAIL_USE_TLS", False)
EMAIL_USE_SSL = _mail.get("EMAIL_USE_SSL", False)
EMAIL_TIMEOUT = 10
_own_host = urlsplit(PUBLIC_URL).hostname or ""
DEFAULT_FROM_EMAIL = read(
    "EMAIL_FROM",
    f"inventory@{'localhost' if re.fullmatch(r'[0-9.]+|.*:.*', _own_host) else _own_host}",
    _sender,
    "an address like Stock <stock@example.com>",
)

CELERY_BEAT_SCHEDULE |= {
    "relay": {"task": "inventory.events.tasks.relay", "schedule": 2, "options": {"expires": 2}},
    "digests": {
        "task": "inventory.events.tasks.write_digests",
        "schedule": 60,
        "options": {"expires": 60},
    },
    "prune-events": {"task": "inventory.events.tasks.prune", "schedule": 3600},
}
