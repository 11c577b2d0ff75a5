from django.apps import AppConfig


class OAuthConfig(AppConfig):
    name = "mcp_endpoint.oauth"
    label = "mcp_oauth"
    default_auto_field = "django.db.models.BigAutoField"
