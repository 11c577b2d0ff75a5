"""Gives the forms that other packages register our guard against overwriting a colleague."""

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin
from django.contrib.auth.models import Group
from django.db.models import Model
from oauth2_provider.models import get_application_model

from inventory.admin.base.stale import StaleGuardForm, StaleGuardMixin
from mcp_endpoint.admin import ApprovalRuleAdmin
from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.oauth.admin import ClientAdmin


def _register_guarded(model: type[Model], model_admin: type[admin.ModelAdmin]) -> None:
    form = type(model_admin.form.__name__, (StaleGuardForm, model_admin.form), {})
    guarded = type(model_admin.__name__, (StaleGuardMixin, model_admin), {"form": form})
    admin.site.unregister(model)
    admin.site.register(model, guarded)


_register_guarded(Group, GroupAdmin)
_register_guarded(ApprovalRule, ApprovalRuleAdmin)
_register_guarded(get_application_model(), ClientAdmin)
