from django.apps import AppConfig
from django.core import checks


class OAuthConfig(AppConfig):
    name = "mcp_endpoint.oauth"
    label = "mcp_oauth"

    def ready(self) -> None:
        from mcp_endpoint.oauth.checks import check_deployment, check_setup

        checks.register(check_setup, checks.Tags.security)
        checks.register(check_deployment, checks.Tags.security, deploy=True)
