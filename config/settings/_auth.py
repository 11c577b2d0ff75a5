from config.settings._base import INSTALLED_APPS

INSTALLED_APPS += ["oauth2_provider"]
AUTHENTICATION_BACKENDS = ["mcp_endpoint.oauth.backends.OneQueryModelBackend"]
OAUTH2_PROVIDER = {
    "SCOPES": {
        "inventory:read": "See items, stock levels, history and reports",
        "inventory:write": "Change stock, reservations and items",
        "esa:read": "Read your team's esa posts",
    }
}
