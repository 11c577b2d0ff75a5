"""An existing Manager group gets the permissions that a new one is created with."""

from typing import Any

from django.db import migrations

PERMISSIONS = [
    ("approvalrequest", "approve_request", "Can approve the changes of others' AI assistants"),
    ("pause", "pause_writes", "Can pause and resume all changes by AI assistants"),
    *(
        ("approvalrule", f"{action}_approvalrule", f"Can {action} approval rule")
        for action in ("add", "change", "delete", "view")
    ),
]


def let_managers_approve(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    for managers in rows("auth.Group").filter(name="Manager"):
        for model, codename, name in PERMISSIONS:
            # Django would create these rows only after migrating.
            content_type, _ = rows("contenttypes.ContentType").get_or_create(
                app_label="mcp_endpoint", model=model
            )
            permission, _ = rows("auth.Permission").get_or_create(
                content_type=content_type, codename=codename, defaults={"name": name}
            )
            managers.permissions.add(permission)


class Migration(migrations.Migration):
    dependencies = [
        ("inventory", "0003_existing_users_view_cost"),
        ("mcp_endpoint", "0002_approvals"),
    ]

    operations = [migrations.RunPython(let_managers_approve, migrations.RunPython.noop)]
