from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from mcp_endpoint.calls.measures import measure_named
from mcp_endpoint.core.pagination import CappedCountMixin
from mcp_endpoint.models import ApprovalRule, AuditEntry
from mcp_endpoint.registry.catalog import catalog, find_tool, write_tool_names
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.reviews import WRITES


class _ToolFilter(admin.SimpleListFilter):
    """Takes its choices from the registry: asking a large log for them would scan it."""

    title = _("tool")
    parameter_name = "tool"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in catalog().tools]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(name=self.value()) if self.value() else queryset


@admin.register(AuditEntry)
class AuditEntryAdmin(CappedCountMixin, admin.ModelAdmin):
    list_display = ["at", "username", "client_name", "name", "outcome", "calls", "duration_ms"]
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


class ApprovalRuleForm(forms.ModelForm):
    """Offers only the tools and measures that exist: a rule with a misspelt one never matches."""

    tool = forms.ChoiceField(label=_("Tool"), required=False)
    measure = forms.ChoiceField(label=_("Measure"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        tools = {name: name for name in write_tool_names()}
        measures = {name: measure.label for name, measure in registry.measures.items()}
        for field, blank, choices in [
            ("tool", _("Every tool that writes"), tools),
            ("measure", _("None: always wait"), measures),
        ]:
            if stored := getattr(self.instance, field):
                choices.setdefault(stored, stored)
            self.fields[field].choices = [("", blank), *choices.items()]  # type: ignore[attr-defined]

    def clean(self) -> None:
        given = super().clean() or {}
        measure, limit = given.get("measure"), given.get("limit")
        if self.errors:
            return
        if measure and (limit is None or limit < 0):
            self.add_error("limit", _("Give a limit of 0 or more for the measure."))
        if not measure and limit is not None:
            self.add_error("measure", _("Choose what the limit measures, or clear the limit."))
        tool = find_tool(given["tool"])
        if tool and tool.measures is None and measure not in ("", WRITES.name):
            self.add_error("measure", _("This tool does not report that measure."))


@admin.register(ApprovalRule)
class ApprovalRuleAdmin(admin.ModelAdmin):
    form = ApprovalRuleForm
    fields = ["tool", "group", "measure", "limit", "period", "approver"]
    list_display = ["condition", "tools", "people", "approver"]
    list_select_related = ["group"]
    ordering = ["pk"]

    @admin.display(description=_("waits when"))
    def condition(self, rule: ApprovalRule) -> str:
        if not rule.measure:
            return str(_("Always"))
        measure = measure_named(rule.measure)
        limit = measure.format(rule.limit or Decimal(0))
        return f"{measure.label} > {limit} ({rule.get_period_display()})"

    @admin.display(description=_("tool"))
    def tools(self, rule: ApprovalRule) -> Any:
        return rule.tool or _("Every tool that writes")

    @admin.display(description=_("group"))
    def people(self, rule: ApprovalRule) -> Any:
        return rule.group or _("Everyone")
