from decimal import Decimal
from typing import Any

import django.core.validators
import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import inventory.models

REFUSAL = "Stock history is append-only: undo the change instead."


def protect(schema_editor: Any, *tables: str) -> None:
    """SQLite drops a table's triggers when it rebuilds the table, so this puts them back."""
    for table in tables:
        if schema_editor.connection.vendor == "sqlite":
            for verb in ("update", "delete"):
                schema_editor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{verb} BEFORE {verb} ON {table}"
                    f" BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
                )
        elif table == "inventory_edit":
            schema_editor.execute(
                f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE ON {table}"
                " FOR EACH ROW EXECUTE FUNCTION inventory_append_only()"
            )


def protect_history(apps: Any, schema_editor: Any) -> None:
    protect(schema_editor, "inventory_change", "inventory_movement", "inventory_edit")


def protect_history_without_edits(apps: Any, schema_editor: Any) -> None:
    protect(schema_editor, "inventory_change", "inventory_movement")


class Migration(migrations.Migration):
    dependencies = [
        ("inventory", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RunPython(migrations.RunPython.noop, protect_history_without_edits),
        migrations.CreateModel(
            name="Edit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        choices=[
                            ("item", "item"),
                            ("hold", "hold"),
                            ("location", "location"),
                            ("lot", "lot"),
                        ],
                        max_length=10,
                    ),
                ),
                ("lot", models.CharField(blank=True, max_length=64)),
                ("label", models.CharField(max_length=64)),
                ("field", models.CharField(max_length=30)),
                ("old", models.JSONField(null=True)),
                ("new", models.JSONField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UserSite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "verbose_name": "site",
                "verbose_name_plural": "sites",
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="item",
            options={
                "permissions": [
                    ("import_inventory", "Can import items and counts"),
                    ("view_cost", "Can view costs and values"),
                ],
                "verbose_name": "item",
                "verbose_name_plural": "items",
            },
        ),
        migrations.AlterModelManagers(
            name="change",
            managers=[
                ("log", django.db.models.manager.Manager()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="movement",
            name="movement_sign_fits_action",
        ),
        migrations.AddField(
            model_name="balance",
            name="blocked",
            field=models.BooleanField(db_default=False, default=False, verbose_name="blocked"),
        ),
        migrations.AddField(
            model_name="balance",
            name="counted_expired",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="change",
            name="connection",
            field=models.CharField(
                blank=True, db_default="", default="", max_length=255, verbose_name="connection"
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="kind",
            field=models.CharField(
                choices=[
                    ("stock", "stock"),
                    ("item", "item"),
                    ("hold", "hold"),
                    ("location", "location"),
                ],
                db_default="stock",
                default="stock",
                max_length=10,
                verbose_name="kind",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="party",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                max_length=200,
                verbose_name="customer or supplier",
            ),
        ),
        migrations.AddField(
            model_name="hold",
            name="backorder",
            field=models.BooleanField(db_default=False, default=False, verbose_name="backorder"),
        ),
        migrations.AddField(
            model_name="hold",
            name="location",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="holds",
                to="inventory.location",
                verbose_name="location",
            ),
        ),
        migrations.AddField(
            model_name="hold",
            name="party",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                max_length=200,
                verbose_name="customer or supplier",
            ),
        ),
        migrations.AddField(
            model_name="hold",
            name="party_key",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="hold",
            name="unit_cost",
            field=inventory.models.QuantityField(blank=True, null=True, verbose_name="unit cost"),
        ),
        migrations.AddField(
            model_name="item",
            name="blocked",
            field=inventory.models.QuantityField(
                db_default=0, default=Decimal("0"), editable=False, verbose_name="blocked"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="expired",
            field=inventory.models.QuantityField(
                db_default=0, default=Decimal("0"), editable=False, verbose_name="expired"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="has_stock",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Q(("on_hand__gt", 0)),  # type: ignore[arg-type]
                output_field=models.BooleanField(),
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="none_available",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Q(("sellable__lte", models.F("reserved"))),  # type: ignore[arg-type]
                output_field=models.BooleanField(),
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="lead_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                null=True,
                validators=[django.core.validators.MaxValueValidator(999)],
                verbose_name="lead time in days",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="min_order",
            field=inventory.models.QuantityField(
                blank=True,
                null=True,
                validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                verbose_name="minimum order",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="packs",
            field=models.JSONField(blank=True, db_default=[], default=list, verbose_name="packs"),
        ),
        migrations.AddField(
            model_name="item",
            name="smallest_pack",
            field=inventory.models.QuantityField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="location",
            name="parent",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="children",
                to="inventory.location",
                verbose_name="part of",
            ),
        ),
        migrations.AddField(
            model_name="location",
            name="parent_sellable",
            field=models.BooleanField(db_default=True, default=True, editable=False),
        ),
        migrations.AddField(
            model_name="location",
            name="path",
            field=models.CharField(
                db_default="", db_index=True, default="", editable=False, max_length=255
            ),
        ),
        migrations.AddField(
            model_name="movement",
            name="pack",
            field=models.CharField(editable=False, max_length=20, null=True, verbose_name="pack"),
        ),
        migrations.AddField(
            model_name="movement",
            name="pack_size",
            field=inventory.models.QuantityField(
                editable=False, null=True, verbose_name="pack size"
            ),
        ),
        migrations.AddField(
            model_name="movement",
            name="party",
            field=models.CharField(
                editable=False, max_length=200, null=True, verbose_name="customer or supplier"
            ),
        ),
        migrations.AddField(
            model_name="movement",
            name="party_key",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="movement",
            name="item_unit",
            field=models.CharField(editable=False, max_length=20, null=True, verbose_name="unit"),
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
                ],
                max_length=10,
                verbose_name="action",
            ),
        ),
        migrations.AddIndex(
            model_name="balance",
            index=models.Index(
                condition=models.Q(("expires_on__isnull", False), ("quantity__gt", 0)),
                fields=["counted_expired", "expires_on"],
                name="balance_counted_expired",
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["user", "connection", "at"], name="change_connection"),
        ),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(fields=["party_key"], name="hold_party"),
        ),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(fields=["status", "kind", "due_on"], name="hold_due"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("lead_days__gt", 0)),
                fields=["lead_days"],
                name="item_lead_days",
            ),
        ),
        *(
            migrations.AddIndex(
                model_name="item",
                index=models.Index(
                    condition=models.Q((flag, True)), fields=["sku_key"], name=f"item_{flag}"
                ),
            )
            for flag in ("has_stock", "none_available")
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(
                condition=models.Q(("party_key__isnull", False)),
                fields=["party_key", "at", "id"],
                name="movement_party_key",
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
                    models.Q(("action__in", ["block", "unblock"]), ("quantity", 0)),
                    ("action__in", ["transfer", "count", "undo"]),
                    _connector="OR",
                ),
                name="movement_sign_fits_action",
            ),
        ),
        migrations.AddField(
            model_name="edit",
            name="change",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="edits",
                to="inventory.change",
            ),
        ),
        migrations.AddField(
            model_name="edit",
            name="hold",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="edits",
                to="inventory.hold",
            ),
        ),
        migrations.AddField(
            model_name="edit",
            name="item",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="inventory.item",
            ),
        ),
        migrations.AddField(
            model_name="edit",
            name="location",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="inventory.location",
            ),
        ),
        migrations.AddField(
            model_name="usersite",
            name="location",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="user_sites",
                to="inventory.location",
                verbose_name="site",
            ),
        ),
        migrations.AddField(
            model_name="usersite",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="inventory_sites",
                to=settings.AUTH_USER_MODEL,
                verbose_name="user",
            ),
        ),
        migrations.AddConstraint(
            model_name="usersite",
            constraint=models.UniqueConstraint(
                fields=("user", "location"), name="user_site_unique"
            ),
        ),
        migrations.RunPython(protect_history, migrations.RunPython.noop),
    ]
