from django.apps import AppConfig
from django.core import checks


class OAuthConfig(AppConfig):
    name = "mcp_endpoint.oauth"
    label = "mcp_oauth"

    def ready(self) -> None:
        from mcp_endpoint.oauth import _checks

        checks.register(_checks.check_setup, checks.Tags.security)
        checks.register(_checks.check_deployment, checks.Tags.security, deploy=True)
