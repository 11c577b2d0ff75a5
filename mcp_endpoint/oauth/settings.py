"""Runs while a project's settings load, so it imports nothing that reads them."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

_DEFAULT_SCOPES = {"read": _("See your data"), "write": _("Add, change and delete your data")}
_DAY = 24 * 3600
# The oldest version of each package that OAuth works with, and what to install otherwise.
_REQUIREMENTS = {
    "django-oauth-toolkit": ((3, 4, 2), ">=3.4.2,<3.5"),
    "django-axes": ((7, 1), ">=7.1"),
}


def configure(
    settings: dict[str, Any], *, public_url: str, scopes: Mapping[str, Any] | None = None
) -> None:
    """Add the endpoint and its authorization server to a project, at the end of its settings.

        configure(globals(), public_url="https://example.com")

    `scopes` maps each scope to the words that the consent page shows for it, or to a dictionary
    of words by permission, so that each person is shown only what they may do. What the project
    has set already is kept, and its REST framework and authentication backends are not touched.
    """
    _check_versions()
    scopes = dict(scopes or _DEFAULT_SCOPES)
    by_permission = {scope: parts for scope, parts in scopes.items() if isinstance(parts, Mapping)}
    for scope, parts in by_permission.items():
        scopes[scope] = format_lazy("; ".join(["{}"] * len(parts)), *parts.values())
    _set_default_keys(settings, "MCP_SCOPE_PERMISSIONS", by_permission)
    public_url = public_url.rstrip("/")
    _set_default_keys(settings, "MCP_ENDPOINT", {"PUBLIC_URL": public_url})
    _set_default_keys(settings, "OAUTH2_PROVIDER", _toolkit_defaults(public_url, scopes))
    _add_to_list(
        settings, "INSTALLED_APPS", ["mcp_endpoint", "mcp_endpoint.oauth", "oauth2_provider"]
    )
    _add_to_list(
        settings, "MIDDLEWARE", ["mcp_endpoint.oauth.middleware.CorsMiddleware"], first=True
    )
    _add_to_list(settings, "CSRF_TRUSTED_ORIGINS", [public_url])
    # W006: our validator hashes tokens without that setting. W008: http is for loopback only.
    _add_to_list(
        settings, "SILENCED_SYSTEM_CHECKS", ["oauth2_provider.W006", "oauth2_provider.W008"]
    )
    if not any(app.partition(".")[0] == "axes" for app in settings["INSTALLED_APPS"]):
        _add_lockout(settings)


def _check_versions() -> None:
    for package, (oldest, specifier) in _REQUIREMENTS.items():
        try:
            installed = version(package)
        except PackageNotFoundError:
            installed = ""
        if tuple(map(int, re.findall(r"\d+", installed)[:3])) < oldest:
            found = f"{installed} is installed" if installed else "it is not installed"
            raise ImproperlyConfigured(
                f"configure() sets up OAuth, which needs {package}{specifier}, but {found}. "
                f"Run: pip install '{package}{specifier}'. To keep your own authentication "
                'instead, remove configure(), add "mcp_endpoint" to INSTALLED_APPS and set '
                'MCP_ENDPOINT["AUTHENTICATION_CLASSES"].'
            )


def _toolkit_defaults(public_url: str, scopes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "SCOPES": dict(scopes),
        "OIDC_ISS_ENDPOINT": public_url,
        "OAUTH2_PROTECTED_RESOURCE_IDENTIFIER": f"{public_url}/mcp",
        "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
        "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": [
            "none",
            "client_secret_basic",
            "client_secret_post",
        ],
        "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
        "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * _DAY,
        # Hosts refresh from two places at once, and disconnect when one of them is refused.
        "REFRESH_TOKEN_GRACE_PERIOD_SECONDS": 120,
        "REFRESH_TOKEN_REUSE_PROTECTION": True,
        "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
        "ALLOW_LOCALHOST_LOOPBACK": True,
        "DCR_ENABLED": True,
        "CIMD_ENABLED": True,
        "CIMD_METADATA_FETCHER": "mcp_endpoint.oauth.provider.clients.MetadataFetcher",
        "CIMD_REGISTRATION_PERMISSION_CLASSES": [
            "mcp_endpoint.oauth.provider.clients.FetchPermission"
        ],
        "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
        "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
        "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
        "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
        "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    }


def _add_lockout(settings: dict[str, Any]) -> None:
    # Our middleware replaces axes' middleware and backend (W002, W003). A second backend
    # would break a project's calls to login(), and would lock out its REST clients.
    _add_to_list(settings, "INSTALLED_APPS", ["axes"])
    _add_to_list(
        settings, "MIDDLEWARE", ["mcp_endpoint.oauth.middleware.LockoutMiddleware"], first=True
    )
    _add_to_list(settings, "SILENCED_SYSTEM_CHECKS", ["axes.W002", "axes.W003"])
    for name, value in {
        "AXES_FAILURE_LIMIT": 5,
        "AXES_COOLOFF_TIME": timedelta(minutes=15),
        # Count each pair of name and address. By address alone, one person would lock out a whole
        # office. By name alone, a stranger could lock out any user.
        "AXES_LOCKOUT_PARAMETERS": [["username", "ip_address"]],
        "AXES_RESET_ON_SUCCESS": True,
        "AXES_DISABLE_ACCESS_LOG": True,
        "AXES_VERBOSE": False,
        "AXES_USERNAME_CALLABLE": "mcp_endpoint.oauth.provider.lockout.attempted_username",
        "AXES_HANDLER": "mcp_endpoint.oauth.provider.lockout.SignInPageHandler",
        "AXES_CLIENT_IP_CALLABLE": "mcp_endpoint.oauth.provider.addresses.client_address",
    }.items():
        settings.setdefault(name, value)


def _add_to_list(
    settings: dict[str, Any], name: str, values: Iterable[str], first: bool = False
) -> None:
    # A list is changed in place, for settings that are split over several modules.
    if not isinstance(settings.get(name), list):
        settings[name] = list(settings.get(name, ()))
    present = settings[name]
    position = 0 if first else len(present)
    present[position:position] = [
        value
        for value in values
        if not any(entry == value or entry.startswith(f"{value}.apps.") for entry in present)
    ]


def _set_default_keys(settings: dict[str, Any], name: str, defaults: dict[str, Any]) -> None:
    options = settings.setdefault(name, {})
    options.update(defaults | options)
