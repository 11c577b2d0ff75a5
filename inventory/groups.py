"""The three groups that `migrate` creates."""

from typing import Any

from django.apps import apps as installed_apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import transaction

_VIEWER = {
    "inventory.view_item",
    "inventory.view_cost",
    "inventory.view_location",
    "inventory.view_balance",
    "inventory.view_hold",
    "inventory.view_change",
    "inventory.view_movement",
    "esa.view_post",
}
_CLERK = _VIEWER | {"inventory.add_change", "inventory.add_hold", "inventory.change_hold"}
_MANAGER = _CLERK | {
    "inventory.add_item",
    "inventory.change_item",
    "inventory.delete_item",
    "inventory.add_location",
    "inventory.change_location",
    "inventory.delete_location",
    "inventory.import_inventory",
    "inventory.undo_any_change",
    "inventory.close_month",
    "mcp_endpoint.view_auditentry",
    "mcp_endpoint.approve_request",
    "mcp_endpoint.pause_writes",
    "mcp_endpoint.add_approvalrule",
    "mcp_endpoint.change_approvalrule",
    "mcp_endpoint.delete_approvalrule",
    "mcp_endpoint.view_approvalrule",
}
GROUPS = {"Viewer": _VIEWER, "Clerk": _CLERK, "Manager": _MANAGER}


def create_groups(using: str, apps: Any = installed_apps, **kwargs: Any) -> None:
    """Create each missing group. One that exists is left as its administrator has set it."""
    try:
        apps.get_model("auth", "Group")
    except LookupError:
        return
    existing = Group.objects.using(using).filter(name__in=GROUPS).values_list("name", flat=True)
    missing = [name for name in GROUPS if name not in existing]
    if not missing:
        return
    # Django creates permissions app by app, and may not have reached these yet.
    labels = {permission.partition(".")[0] for permission in _MANAGER}
    for app in installed_apps.get_app_configs():
        if app.label in labels:
            create_permissions(app, verbosity=0, using=using)
    rows = Permission.objects.using(using).values_list("content_type__app_label", "codename", "pk")
    ids = {f"{label}.{codename}": pk for label, codename, pk in rows}
    with transaction.atomic(using):
        for name in missing:
            group = Group.objects.using(using).create(name=name)
            group.permissions.set(ids[permission] for permission in GROUPS[name] & ids.keys())
