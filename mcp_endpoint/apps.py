from django.apps import AppConfig
from django.core import checks
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _


class EndpointConfig(AppConfig):
    name = "mcp_endpoint"
    verbose_name = _("AI hosts")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from mcp_endpoint.limits.rate_limit import check_store
        from mcp_endpoint.registry.checks import check_declarations, check_routes, check_settings

        checks.register(check_settings, "mcp_endpoint")
        checks.register(check_declarations, "mcp_endpoint")
        checks.register(check_routes, "mcp_endpoint")
        checks.register(check_store, "mcp_endpoint")
        autodiscover_modules("mcp")
