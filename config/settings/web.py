"""Hosts, TLS and cookies, which all follow from PUBLIC_URL; templates and static files."""

from urllib.parse import urlsplit

from config.settings.base import PUBLIC_URL
from config.settings.environment import positive_number, read, whole_number

_public = urlsplit(PUBLIC_URL)
_https = _public.scheme == "https"

ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"

LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
ALLOWED_HOSTS = [_public.netloc.removesuffix(f":{_public.port}"), *LOOPBACK_HOSTS]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
CSRF_FAILURE_VIEW = "config.web.refusals.csrf_failure"
PROXY_COUNT = read("PROXY_COUNT", "1" if _https else "0", whole_number, "a number of proxies")

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_SSL_REDIRECT = _https
# Programs post to these, and would follow a redirect with a GET.
SECURE_REDIRECT_EXEMPT = [r"^(mcp|healthz)/?$", r"^webhooks/", r"^oauth/(token|revoke|register)"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Joining the browsers' preload list is hard to undo, and is up to the owner of the domain.
SILENCED_SYSTEM_CHECKS = ["security.W021"]

# A stock form of many lines has more than Django's 1,000 fields.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 3000

BODY_TIMEOUT = read("BODY_TIMEOUT", "15", positive_number, "a number of seconds, 1 or more")

STATIC_URL = "/static/"
# Served from the installed apps, so there is no collectstatic step and nothing to write.
WHITENOISE_USE_FINDERS = True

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
