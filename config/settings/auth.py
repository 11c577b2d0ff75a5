"""Sign-in, permissions and the OAuth server."""

from django.utils.translation import gettext_lazy as _

# `configure` adds to these in place.
from config.settings.base import CELERY_BEAT_SCHEDULE, INSTALLED_APPS, MIDDLEWARE, PUBLIC_URL  # noqa: F401
from config.settings.endpoint import MCP_ENDPOINT  # noqa: F401
from config.settings.environment import flag, read
from config.settings.web import CSRF_TRUSTED_ORIGINS, SILENCED_SYSTEM_CHECKS  # noqa: F401
from mcp_endpoint import configure

AUTHENTICATION_BACKENDS = ["mcp_endpoint.oauth.backends.OneQueryModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "mcp_oauth:sign-in"

OAUTH2_PROVIDER = {
    "DCR_ENABLED": read("OAUTH_REGISTRATION", "1", flag, "1 or 0"),
    "CIMD_ENABLED": read("OAUTH_METADATA_DOCUMENTS", "1", flag, "1 or 0"),
}

configure(
    globals(),
    public_url=PUBLIC_URL,
    scopes={
        "inventory:read": _("See items, stock levels, history and reports"),
        "inventory:write": _("Move, count and reserve stock, and edit items"),
        "esa:read": _("Read your team's esa posts"),
    },
)

CELERY_BEAT_SCHEDULE["clean-up-oauth"] = {
    "task": "mcp_endpoint.oauth.tasks.clean_up",
    "schedule": 24 * 3600,
}
