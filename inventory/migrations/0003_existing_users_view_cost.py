"""Costs were visible to everyone before `view_cost` existed, so everyone who had access gets it."""

from typing import Any

from django.conf import settings
from django.db import migrations


def grant_view_cost(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    # Django creates content types after migrating, so a new database has none yet.
    item = rows("contenttypes.ContentType").filter(app_label="inventory", model="item").first()
    if item is None:
        return
    permission, _ = rows("auth.Permission").get_or_create(
        content_type=item, codename="view_cost", defaults={"name": "Can view costs and values"}
    )
    for group in rows("auth.Group"):
        group.permissions.add(permission)
    users = rows(settings.AUTH_USER_MODEL)
    for user in users.filter(user_permissions__content_type__app_label="inventory").distinct():
        user.user_permissions.add(permission)


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("inventory", "0002_warehouse"),
    ]

    operations = [migrations.RunPython(grant_view_cost, migrations.RunPython.noop)]
