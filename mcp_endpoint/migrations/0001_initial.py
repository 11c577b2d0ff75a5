import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Confirmation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=16, unique=True)),
                ("client_id", models.CharField(blank=True, max_length=255)),
                ("tool", models.CharField(max_length=128)),
                ("arguments_digest", models.CharField(max_length=64)),
                ("promise_digest", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("applied", "Applied"),
                            ("declined", "Declined"),
                            ("outdated", "Outdated"),
                        ],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("result", models.TextField(blank=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, verbose_name="time")),
                ("username", models.TextField(verbose_name="user")),
                (
                    "client_id",
                    models.CharField(blank=True, max_length=255, verbose_name="OAuth client ID"),
                ),
                ("client_name", models.TextField(blank=True, verbose_name="OAuth client")),
                ("token_id", models.CharField(blank=True, max_length=64, verbose_name="token")),
                (
                    "host_name",
                    models.TextField(blank=True, verbose_name="host, as it names itself"),
                ),
                (
                    "transport",
                    models.CharField(
                        choices=[("http", "HTTP"), ("stdio", "stdio")],
                        max_length=8,
                        verbose_name="transport",
                    ),
                ),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("tools/call", "Tool"),
                            ("resources/read", "Resource"),
                            ("prompts/get", "Prompt"),
                        ],
                        max_length=32,
                        verbose_name="kind",
                    ),
                ),
                ("name", models.TextField(verbose_name="name")),
                ("arguments", models.TextField(blank=True, verbose_name="arguments")),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("ok", "Answered"),
                            ("previewed", "Previewed"),
                            ("applied", "Applied"),
                            ("replayed", "Repeated, not applied again"),
                            ("declined", "Declined by the person"),
                            ("pending", "Still working"),
                            ("error", "Bad request"),
                            ("refused", "Not allowed"),
                            ("limited", "Over a limit"),
                            ("timed_out", "Timed out"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Server failure"),
                        ],
                        max_length=16,
                        verbose_name="outcome",
                    ),
                ),
                ("message", models.TextField(blank=True, verbose_name="message")),
                (
                    "reference",
                    models.CharField(blank=True, max_length=16, verbose_name="error reference"),
                ),
                ("duration_ms", models.PositiveIntegerField(verbose_name="duration (ms)")),
                ("change", models.TextField(blank=True, verbose_name="change made")),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit log",
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["user", "client_id", "at"], name="mcp_audit_last_use")
                ],
            },
        ),
        migrations.CreateModel(
            name="IdempotencyKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("request_digest", models.CharField(max_length=64)),
                ("status", models.PositiveSmallIntegerField(default=0)),
                ("body", models.TextField(blank=True)),
                ("location", models.TextField(blank=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("user", "key"), name="mcp_key_per_user")
                ],
            },
        ),
    ]
