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
        "inventory:read": {
            "inventory.view_item inventory.view_balance inventory.view_movement": _(
                "See items, stock levels, history and reports"
            )
        },
        "inventory:write": {
            "inventory.add_change": _("Move and count stock"),
            "inventory.add_hold inventory.change_hold": _("Reserve stock and record orders"),
            "inventory.add_item inventory.change_item": _("Add and edit items"),
            "inventory.add_location inventory.change_location": _("Add and edit locations"),
        },
        "esa:read": {"esa.view_post": _("Read your team's esa posts")},
    },
)

CELERY_BEAT_SCHEDULE["clean-up-oauth"] = {
    "task": "mcp_endpoint.oauth.tasks.clean_up",
    "schedule": 24 * 3600,
}
