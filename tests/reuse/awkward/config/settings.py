"""A project with the awkward habits of real ones. `checks/` holds the tests that run inside it."""

import os
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from mcp_endpoint import configure

_folder = tempfile.TemporaryDirectory(prefix="awkward-", ignore_cleanup_errors=True)
DATA_DIR = Path(_folder.name)

SECRET_KEY = "only-for-tests-of-the-awkward-project"
ALLOWED_HOSTS = ["clubs.test"]
ROOT_URLCONF = "config.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = DATA_DIR / "media"
STATIC_URL = "static/"
TIME_ZONE = "UTC"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "rest_framework",
    "rest_framework.authtoken",
    "clubs",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "clubs.middleware.sign_in_by_token",
    "clubs.middleware.choose_club",
    "clubs.middleware.use_time_zone",
    "clubs.middleware.log_changes",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

_url = urlsplit(os.environ.get("DATABASE_URL", ""))
if _url.scheme.startswith("postgres"):
    _database = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _url.path[1:] + "_awkward",
        "USER": _url.username,
        "PASSWORD": _url.password,
        "HOST": _url.hostname,
        "PORT": _url.port,
    }
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "db.sqlite3",
        "OPTIONS": {"init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF"},
        "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
    }
# A process that a test starts is told where that test's database is.
_database["NAME"] = os.environ.get("AWKWARD_DATABASE", _database["NAME"])
DATABASES = {"default": {**_database, "ATOMIC_REQUESTS": True}}

CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "database": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"},
}

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
    "PAGE_SIZE": 20,
}

MCP_ENDPOINT = {"NAME": "clubs", "RATE_LIMIT": None, "AUDIT_FLUSH_SECONDS": 0}
configure(globals(), public_url="https://clubs.test")
