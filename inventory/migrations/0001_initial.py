from decimal import Decimal
from typing import Any

import django.core.validators
import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import inventory.models

TABLES = ["inventory_change", "inventory_movement"]
REFUSAL = "Stock history is append-only: undo the change instead."


def protect_history(apps: Any, schema_editor: Any) -> None:
    # SQLite drops a table's triggers when a later migration rebuilds it: run this again then.
    if schema_editor.connection.vendor == "sqlite":
        for table in TABLES:
            for verb in ("update", "delete"):
                schema_editor.execute(
                    f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table}"
                    f" BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
                )
        return
    schema_editor.execute(
        "CREATE OR REPLACE FUNCTION inventory_append_only() RETURNS trigger LANGUAGE plpgsql AS"
        f" $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$"
    )
    for table in TABLES:
        schema_editor.execute(
            f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE ON {table}"
            " FOR EACH ROW EXECUTE FUNCTION inventory_append_only()"
        )


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("token", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("result", models.JSONField(null=True)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
                ),
                (
                    "via",
                    models.CharField(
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
                ("client", models.CharField(blank=True, max_length=255, verbose_name="client")),
                ("reason", models.CharField(blank=True, max_length=500, verbose_name="reason")),
                (
                    "reference",
                    models.CharField(blank=True, max_length=100, verbose_name="reference"),
                ),
                (
                    "undoes",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="undone_by",
                        to="inventory.change",
                        verbose_name="undoes",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "stock change",
                "verbose_name_plural": "stock changes",
                "permissions": [("undo_any_change", "Can undo anyone's change")],
                "default_permissions": ["view", "add"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sku", models.CharField(max_length=64, verbose_name="SKU")),
                ("name", models.CharField(max_length=255, verbose_name="name")),
                ("category", models.CharField(blank=True, max_length=100, verbose_name="category")),
                ("notes", models.TextField(blank=True, max_length=4000, verbose_name="notes")),
                ("unit", models.CharField(default="pcs", max_length=20, verbose_name="unit")),
                (
                    "pack_size",
                    inventory.models.QuantityField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0.0001"))],
                        verbose_name="pack size",
                    ),
                ),
                ("supplier", models.CharField(blank=True, max_length=200, verbose_name="supplier")),
                (
                    "unit_cost",
                    inventory.models.QuantityField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="unit cost",
                    ),
                ),
                (
                    "reorder_point",
                    inventory.models.QuantityField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="reorder point",
                    ),
                ),
                (
                    "reorder_quantity",
                    inventory.models.QuantityField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="reorder quantity",
                    ),
                ),
                (
                    "esa_url",
                    models.URLField(
                        blank=True,
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="esa link",
                    ),
                ),
                ("active", models.BooleanField(default=True, verbose_name="active")),
                ("sku_key", models.TextField(editable=False)),
                ("name_key", models.TextField(editable=False)),
                ("search_text", models.TextField(editable=False)),
                (
                    "on_hand",
                    inventory.models.QuantityField(
                        default=Decimal("0"), editable=False, verbose_name="on hand"
                    ),
                ),
                (
                    "sellable",
                    inventory.models.QuantityField(
                        default=Decimal("0"), editable=False, verbose_name="sellable on hand"
                    ),
                ),
                (
                    "reserved",
                    inventory.models.QuantityField(
                        default=Decimal("0"), editable=False, verbose_name="reserved"
                    ),
                ),
                (
                    "on_order",
                    inventory.models.QuantityField(
                        default=Decimal("0"), editable=False, verbose_name="on order"
                    ),
                ),
                (
                    "needs_reorder",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(
                                active=True,
                                reorder_point__gte=django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        models.F("sellable"), "-", models.F("reserved")
                                    ),
                                    "+",
                                    models.F("on_order"),
                                ),
                                then=True,
                            ),
                            default=False,
                        ),
                        output_field=models.BooleanField(),
                        verbose_name="needs reordering",
                    ),
                ),
            ],
            options={
                "verbose_name": "item",
                "verbose_name_plural": "items",
                "permissions": [("import_inventory", "Can import items and counts")],
                "indexes": [
                    models.Index(fields=["name_key"], name="item_name"),
                    models.Index(
                        condition=models.Q(("needs_reorder", True)),
                        fields=["supplier", "sku_key"],
                        name="item_reorder",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("sku_key",), name="item_sku_unique"),
                    models.CheckConstraint(
                        condition=models.Q(("sku_key", ""), _negated=True), name="item_has_sku"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("on_hand__gte", models.F("sellable")),
                            ("on_order__gte", 0),
                            ("reserved__gte", 0),
                            ("sellable__gte", 0),
                        ),
                        name="item_totals_not_negative",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("pack_size__gt", 0),
                            ("reorder_point__gte", 0),
                            ("reorder_quantity__gte", 0),
                            ("unit_cost__gte", 0),
                        ),
                        name="item_figures_not_negative",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("reserved", "reserved"), ("expected", "expected")],
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "open"),
                            ("fulfilled", "fulfilled"),
                            ("released", "released"),
                        ],
                        default="open",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("quantity", inventory.models.QuantityField(verbose_name="quantity")),
                (
                    "fulfilled",
                    inventory.models.QuantityField(
                        default=Decimal("0"), verbose_name="fulfilled so far"
                    ),
                ),
                (
                    "reference",
                    models.CharField(blank=True, max_length=100, verbose_name="reference"),
                ),
                ("reference_key", models.TextField(blank=True, editable=False)),
                ("due_on", models.DateField(blank=True, null=True, verbose_name="due date")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="created"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="holds",
                        to="inventory.item",
                        verbose_name="item",
                    ),
                ),
            ],
            options={
                "verbose_name": "hold",
                "verbose_name_plural": "holds",
                "default_permissions": ["view", "add", "change"],
            },
        ),
        migrations.CreateModel(
            name="Barcode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(editable=False)),
                ("text", models.CharField(max_length=64, verbose_name="barcode")),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="barcodes",
                        to="inventory.item",
                        verbose_name="item",
                    ),
                ),
            ],
            options={
                "verbose_name": "barcode",
                "verbose_name_plural": "barcodes",
                "ordering": ["id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(editable=False)),
                ("text", models.CharField(max_length=255, verbose_name="alias")),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="inventory.item",
                        verbose_name="item",
                    ),
                ),
            ],
            options={
                "verbose_name": "alias",
                "verbose_name_plural": "aliases",
                "ordering": ["id"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Location",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=64, verbose_name="code")),
                ("name", models.CharField(blank=True, max_length=200, verbose_name="name")),
                (
                    "sellable",
                    models.BooleanField(
                        default=True,
                        help_text="Turn off for returns or quarantine: on hand, but not available or picked.",
                        verbose_name="sellable",
                    ),
                ),
                ("code_key", models.TextField(editable=False)),
                ("name_key", models.TextField(editable=False)),
            ],
            options={
                "verbose_name": "location",
                "verbose_name_plural": "locations",
                "ordering": ["code_key"],
                "indexes": [models.Index(fields=["name_key"], name="location_name")],
                "constraints": [
                    models.UniqueConstraint(fields=("code_key",), name="location_code_unique"),
                    models.CheckConstraint(
                        condition=models.Q(("code_key", ""), _negated=True),
                        name="location_has_code",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Balance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lot", models.CharField(blank=True, max_length=64, verbose_name="lot")),
                ("expires_on", models.DateField(blank=True, null=True, verbose_name="expiry date")),
                (
                    "quantity",
                    inventory.models.QuantityField(default=Decimal("0"), verbose_name="quantity"),
                ),
                (
                    "moved_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="last moved"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="balances",
                        to="inventory.item",
                        verbose_name="item",
                    ),
                ),
                (
                    "location",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="balances",
                        to="inventory.location",
                        verbose_name="location",
                    ),
                ),
            ],
            options={
                "verbose_name": "balance",
                "verbose_name_plural": "balances",
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Movement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("receive", "receive"),
                            ("issue", "issue"),
                            ("discard", "discard"),
                            ("transfer", "transfer"),
                            ("count", "count"),
                            ("undo", "undo"),
                        ],
                        max_length=10,
                        verbose_name="action",
                    ),
                ),
                ("lot", models.CharField(blank=True, max_length=64, verbose_name="lot")),
                ("quantity", inventory.models.QuantityField(verbose_name="quantity")),
                ("after", inventory.models.QuantityField(verbose_name="balance after")),
                (
                    "hold_quantity",
                    inventory.models.QuantityField(default=Decimal("0"), editable=False),
                ),
                ("at", models.DateTimeField(verbose_name="time")),
                ("reference_key", models.TextField(editable=False, null=True)),
                ("lot_key", models.TextField(editable=False, null=True)),
                (
                    "change",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="movements",
                        to="inventory.change",
                        verbose_name="change",
                    ),
                ),
                (
                    "hold",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="movements",
                        to="inventory.hold",
                        verbose_name="hold",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="movements",
                        to="inventory.item",
                        verbose_name="item",
                    ),
                ),
                (
                    "location",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="movements",
                        to="inventory.location",
                        verbose_name="location",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "movement",
                "verbose_name_plural": "movements",
                "default_permissions": ["view"],
            },
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["at", "id"], name="change_at"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["via", "id"], name="change_via"),
        ),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(fields=["item", "status"], name="hold_item"),
        ),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(fields=["reference_key"], name="hold_reference"),
        ),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(fields=["status", "id"], name="hold_status"),
        ),
        migrations.AddConstraint(
            model_name="hold",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("quantity", 0), ("status", "fulfilled")),
                    models.Q(("quantity__gt", 0), ("status__in", ["open", "released"])),
                    _connector="OR",
                ),
                name="hold_quantity_fits_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="hold",
            constraint=models.CheckConstraint(
                condition=models.Q(("fulfilled__gte", 0), ("kind__in", ["reserved", "expected"])),
                name="hold_valid",
            ),
        ),
        migrations.AddConstraint(
            model_name="barcode",
            constraint=models.UniqueConstraint(fields=("key",), name="barcode_unique"),
        ),
        migrations.AddConstraint(
            model_name="alias",
            constraint=models.UniqueConstraint(fields=("key", "item"), name="alias_unique"),
        ),
        migrations.AddIndex(
            model_name="balance",
            index=models.Index(fields=["location", "item"], name="balance_location"),
        ),
        migrations.AddIndex(
            model_name="balance",
            index=models.Index(
                condition=models.Q(("expires_on__isnull", False), ("quantity__gt", 0)),
                fields=["expires_on", "id"],
                name="balance_expiring",
            ),
        ),
        migrations.AddConstraint(
            model_name="balance",
            constraint=models.UniqueConstraint(
                fields=("item", "location", "lot"), name="balance_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="balance",
            constraint=models.CheckConstraint(
                condition=models.Q(("quantity__gte", 0)), name="balance_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="balance",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("expires_on", None), models.Q(("lot", ""), _negated=True), _connector="OR"
                ),
                name="balance_expiry_needs_lot",
            ),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["at", "id"], name="movement_at"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["change", "at", "id"], name="movement_change"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["item", "at", "id"], name="movement_item"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["location", "at", "id"], name="movement_location"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(fields=["action", "at", "id"], name="movement_action"),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(
                condition=models.Q(("user__isnull", False)),
                fields=["user", "at", "id"],
                name="movement_user",
            ),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(
                condition=models.Q(("hold__isnull", False)),
                fields=["hold", "at", "id"],
                name="movement_hold",
            ),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(
                condition=models.Q(("reference_key__isnull", False)),
                fields=["reference_key", "at", "id"],
                name="movement_reference_key",
            ),
        ),
        migrations.AddIndex(
            model_name="movement",
            index=models.Index(
                condition=models.Q(("lot_key__isnull", False)),
                fields=["lot_key", "at", "id"],
                name="movement_lot_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="movement",
            constraint=models.CheckConstraint(
                condition=models.Q(("after__gte", 0), ("after__gte", models.F("quantity"))),
                name="movement_balance_not_negative",
            ),
        ),
        migrations.AddConstraint(
            model_name="movement",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("action", "receive"), ("quantity__gt", 0)),
                    models.Q(("action__in", ["issue", "discard"]), ("quantity__lt", 0)),
                    ("action__in", ["transfer", "count", "undo"]),
                    _connector="OR",
                ),
                name="movement_sign_fits_action",
            ),
        ),
        migrations.CreateModel(
            name="Redating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lot", models.CharField(max_length=64)),
                ("old", models.DateField(null=True)),
                ("new", models.DateField(null=True)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="redatings",
                        to="inventory.change",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inventory.item",
                    ),
                ),
            ],
            options={"default_permissions": ()},
        ),
        migrations.RunPython(protect_history, migrations.RunPython.noop),
    ]
