import os
from typing import Any
from zoneinfo import ZoneInfo

from config.settings import environment
from config.settings.database import database
from config.settings.environment import read

# The demo has a folder of its own, and ignores every setting that points at real data.
DEMO = read("INVENTORY_DEMO", "0", environment.flag, "1 or 0")
DATA_ROOT = environment.data_root()
DATA_DIR = DATA_ROOT / "demo" if DEMO else DATA_ROOT
environment.prepare(DATA_DIR)

SECRET_KEY_FILE = DATA_DIR / "secret_key"
SECRET_KEY = (not DEMO and os.environ.get("SECRET_KEY")) or environment.stored_secret(
    SECRET_KEY_FILE
)

# `serve` notes its address here, so that a token made by another command is good for it.
SERVED_URL_FILE = DATA_DIR / "served_url"
PUBLIC_URL = read(
    "PUBLIC_URL",
    (SERVED_URL_FILE.exists() and SERVED_URL_FILE.read_text()) or "http://127.0.0.1:8000",
    environment.origin,
    "an http or https address without a path, like https://stock.example.com",
)
REDIS_URL = "" if DEMO else read("REDIS_URL", "", environment.redis_url, "like redis://host:6379/0")
REDIS_PREFIX = os.environ.get("REDIS_PREFIX") or "inventory"

TIME_ZONE = read("TIME_ZONE", "UTC", ZoneInfo, "a zone name like Asia/Tokyo").key
LANGUAGES = [("en", "English"), ("ja", "日本語")]
LANGUAGE_CODE = read(
    "LANGUAGE_CODE", "en", environment.one_of("en", "en-us", "en-gb", "ja", "ja-jp"), "en or ja"
)
IMPORT_ENCODING = read("IMPORT_ENCODING", "utf-8", environment.encoding, "an encoding like cp932")

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {
    "default": database(
        DATA_DIR, embedded=DEMO, for_command=os.environ.get("INVENTORY_PROCESS") == "command"
    )
}

CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": REDIS_PREFIX,
        "OPTIONS": {"socket_connect_timeout": 0.5, "socket_timeout": 0.5},
    }
    if REDIS_URL
    else {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": str(DATA_DIR / "cache"),
        "OPTIONS": {"MAX_ENTRIES": 2000},
    }
}

# Other settings modules add their own entries to these three.
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {}

INSTALLED_APPS = [
    "config",
    "inventory",
    "inventory.esa",
    "inventory.spreadsheets",
    "mcp_endpoint.oauth",
    "mcp_endpoint",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "config.web.request_bodies.WholeBodyMiddleware",
    "config.web.shortcut.MCPShortcutMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "config.web.middleware.ApiCapMiddleware",
    "config.web.refusals.RefusalPageMiddleware",
    # Sync only, and so placed last: under ASGI all of the above then run in one hop to a thread,
    # not two hops each.
    "whitenoise.middleware.WhiteNoiseMiddleware",
]
