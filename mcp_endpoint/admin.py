from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from mcp_endpoint.core.pagination import CappedCountMixin
from mcp_endpoint.models import AuditEntry
from mcp_endpoint.registry.endpoint import registry


class _ToolFilter(admin.SimpleListFilter):
    """Takes its choices from the registry: asking a large log for them would scan it."""

    title = _("tool")
    parameter_name = "tool"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in registry.tools]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(name=self.value()) if self.value() else queryset


@admin.register(AuditEntry)
class AuditEntryAdmin(CappedCountMixin, admin.ModelAdmin):
    list_display = ["at", "username", "client_name", "name", "outcome", "duration_ms"]
    list_filter = ["at", "outcome", _ToolFilter, "method", "transport"]
    search_fields = [
        "username",
        "client_name",
        "host_name",
        "name",
        "arguments",
        "change",
        "reference",
    ]
    search_help_text = _("A user, client, tool, argument, change or error reference.")
    exclude = ["user"]
    ordering = ["-at"]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
