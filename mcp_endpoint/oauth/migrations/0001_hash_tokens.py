from typing import Any

from django.db import migrations, router
from oauth2_provider.settings import oauth2_settings

MODELS = [oauth2_settings.ACCESS_TOKEN_MODEL, oauth2_settings.REFRESH_TOKEN_MODEL]


def blank_tokens(apps: Any, schema_editor: Any) -> None:
    """Tokens are found by their checksum, so they work without the clear text.

    Tokens that a project issues for anything but `/mcp` are left as they are.
    """
    database = schema_editor.connection.alias
    for model in map(apps.get_model, MODELS):
        # A swapped model may get this field from a later migration. Then it has no token of ours.
        has_resource = any(field.name == "resource" for field in model._meta.fields)
        if not has_resource or not router.allow_migrate_model(database, model):
            continue
        rows = model._base_manager.using(database)
        ours = [
            pk
            for pk, resources in rows.exclude(token="").values_list("pk", "resource")
            if any(resource.endswith("/mcp") for resource in resources or ())
        ]
        for start in range(0, len(ours), 500):
            rows.filter(pk__in=ours[start : start + 500]).update(token="")


class Migration(migrations.Migration):
    dependencies = [
        ("oauth2_provider", "0022_refreshtoken_token_family_index"),
        *map(migrations.swappable_dependency, MODELS),
    ]

    operations = [migrations.RunPython(blank_tokens, migrations.RunPython.noop)]
