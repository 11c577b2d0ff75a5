"""Dates, costs and closed months.

Existing movements get no cost of their own, so they take the item's cost as it is now.
"""

from collections import defaultdict
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models
from django.db.models.functions import TruncDate

import inventory.models

REFUSAL = "Stock history is append-only: undo the change instead."


def protect(schema_editor: Any, table: str, columns: list[str] | None = None) -> None:
    """Refuse to delete a row, or to update it: any of it, or only these columns."""
    update = "UPDATE"
    if columns:
        update += f" OF {', '.join(map(schema_editor.quote_name, columns))}"
    if schema_editor.connection.vendor == "sqlite":
        for verb, event in {"update": update, "delete": "DELETE"}.items():
            schema_editor.execute(f"DROP TRIGGER IF EXISTS {table}_no_{verb}")
            schema_editor.execute(
                f"CREATE TRIGGER {table}_no_{verb} BEFORE {event} ON {table}"
                f" BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
            )
    else:
        schema_editor.execute(f"DROP TRIGGER IF EXISTS {table}_append_only ON {table}")
        schema_editor.execute(
            f"CREATE TRIGGER {table}_append_only BEFORE {update} OR DELETE ON {table}"
            " FOR EACH ROW EXECUTE FUNCTION inventory_append_only()"
        )


def protect_history(apps: Any, schema_editor: Any) -> None:
    """SQLite drops a table's triggers when it rebuilds the table, so this puts them back."""
    for table in ("inventory_change", "inventory_movement"):
        protect(schema_editor, table)


def protect_history_and_closings(apps: Any, schema_editor: Any) -> None:
    protect_history(apps, schema_editor)
    protect(schema_editor, "inventory_closing")


def date_history(apps: Any, schema_editor: Any) -> None:
    """Fill the new columns. The triggers guard all that was recorded meanwhile."""
    if schema_editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its rows are pending.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    day = TruncDate("at", tzinfo=django.utils.timezone.get_default_timezone())
    rows = {}
    for name in ("Change", "Movement"):
        model = apps.get_model("inventory", name)
        recorded = [f.column for f in model._meta.fields if f.name not in ("occurred_on", "origin")]
        protect(schema_editor, model._meta.db_table, recorded)
        rows[name] = model._base_manager.using(schema_editor.connection.alias)
        rows[name].update(occurred_on=day)
    for undo, original in rows["Change"].exclude(undoes=None).values_list("pk", "undoes"):
        link_undo(rows["Movement"], undo, original)
    protect_history(apps, schema_editor)


def link_undo(movements: Any, undo: int, original: int) -> None:
    """An undo has the opposite of each of its original's movements, the newest first."""
    originals = defaultdict(list)
    for each in movements.filter(change=original).order_by("pk"):
        originals[each.item_id, each.location_id, each.lot, each.quantity].append(each.pk)
    opposites = list(movements.filter(change=undo).order_by("pk"))
    for each in opposites:
        each.origin_id = originals[each.item_id, each.location_id, each.lot, -each.quantity].pop()
    movements.bulk_update(opposites, ["origin"], batch_size=200)


def let_managers_close(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    for managers in rows("auth.Group").filter(name="Manager"):
        # Django would create these rows only after migrating.
        content_type, _ = rows("contenttypes.ContentType").get_or_create(
            app_label="inventory", model="closing"
        )
        permission, _ = rows("auth.Permission").get_or_create(
            content_type=content_type,
            codename="close_month",
            defaults={"name": "Can close and reopen a month"},
        )
        managers.permissions.add(permission)


class Migration(migrations.Migration):
    dependencies = [
        ("inventory", "0005_events"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RunPython(migrations.RunPython.noop, protect_history),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=20)),
                ("day", models.DateField()),
                ("state", models.JSONField()),
                ("movement_values", models.JSONField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Closing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField(verbose_name="month")),
                ("reopened", models.BooleanField(default=False, verbose_name="reopened")),
                ("closed_through", models.DateField(null=True, verbose_name="closed through")),
                ("method", models.CharField(max_length=20, verbose_name="costing method")),
                ("quantity", models.TextField(blank=True, editable=False)),
                ("value", models.TextField(blank=True, editable=False)),
                (
                    "at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
                ),
                (
                    "via",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("admin", "admin site"),
                            ("rest", "REST"),
                            ("mcp", "MCP"),
                            ("import", "import"),
                        ],
                        max_length=10,
                        verbose_name="made through",
                    ),
                ),
            ],
            options={
                "permissions": [("close_month", "Can close and reopen a month")],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="PastCost",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("replaced_on", models.DateField()),
                ("unit_cost", inventory.models.QuantityField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.RemoveConstraint(
            model_name="movement",
            name="movement_sign_fits_action",
        ),
        migrations.AddField(
            model_name="change",
            name="occurred_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="movement",
            name="counted_at",
            field=models.DateTimeField(editable=False, null=True, verbose_name="counted at"),
        ),
        migrations.AddField(
            model_name="movement",
            name="occurred_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="movement",
            name="origin",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="inventory.movement",
            ),
        ),
        migrations.AddField(
            model_name="movement",
            name="unit_cost",
            field=inventory.models.QuantityField(
                editable=False, null=True, verbose_name="unit cost"
            ),
        ),
        migrations.RunPython(date_history, migrations.RunPython.noop),
        *(
            migrations.AlterField(
                model_name=model,
                name="occurred_on",
                field=models.DateField(blank=True, verbose_name="date"),
            )
            for model in ("change", "movement")
        ),
        migrations.AlterField(
            model_name="movement",
            name="action",
            field=models.CharField(
                choices=[
                    ("receive", "receive"),
                    ("issue", "issue"),
                    ("discard", "discard"),
                    ("transfer", "transfer"),
                    ("count", "count"),
                    ("undo", "undo"),
                    ("return_in", "customer return"),
                    ("return_out", "return to supplier"),
                    ("consume", "consume"),
                    ("produce", "produce"),
                    ("block", "block"),
                    ("unblock", "unblock"),
                    ("reprice", "reprice"),
                ],
                max_length=10,
                verbose_name="action",
            ),
        ),
        migrations.AddIndex(
            model_name="balance",
            index=models.Index(
                condition=models.Q(("blocked", True), ("quantity__gt", 0)),
                fields=["item"],
                name="balance_blocked",
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["kind", "id"], name="change_kind"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["occurred_on", "id"], name="change_day"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["category", "sku_key"], name="item_category"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["supplier", "sku_key"], name="item_supplier"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("active", False)), fields=["sku_key"], name="item_inactive"
            ),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["occurred_on", "id"], name="movement_day"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["item", "occurred_on"], name="movement_item_day"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["action", "occurred_on"], name="movement_action_day"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(
                condition=models.Q(("origin__isnull", False)),
                fields=["origin"],
                name="movement_origin",
            ),
        ),
        migrations.AddConstraint(
            model_name="movement",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("action__in", ["receive", "return_in", "produce"]), ("quantity__gt", 0)
                    ),
                    models.Q(
                        ("action__in", ["issue", "discard", "return_out", "consume"]),
                        ("quantity__lt", 0),
                    ),
                    models.Q(("action__in", ["block", "unblock", "reprice"]), ("quantity", 0)),
                    ("action__in", ["transfer", "count", "undo"]),
                    _connector="OR",
                ),
                name="movement_sign_fits_action",
            ),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="inventory.item",
            ),
        ),
        migrations.AddField(
            model_name="closing",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
                verbose_name="user",
            ),
        ),
        migrations.AddField(
            model_name="pastcost",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="inventory.item",
            ),
        ),
        migrations.AddConstraint(
            model_name="checkpoint",
            constraint=models.UniqueConstraint(
                fields=("item", "method", "day"), name="checkpoint_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="pastcost",
            index=models.Index(fields=["item", "replaced_on"], name="past_cost_item"),
        ),
        migrations.RunPython(protect_history_and_closings, migrations.RunPython.noop),
        migrations.RunPython(let_managers_close, migrations.RunPython.noop),
    ]
