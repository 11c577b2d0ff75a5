import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import mcp_endpoint.models.approvals


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("mcp_endpoint", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ApprovalRequest",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=mcp_endpoint.models.approvals.new_request_id,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("code", models.CharField(db_index=True, max_length=16)),
                ("username", models.TextField()),
                ("client_id", models.CharField(blank=True, max_length=255)),
                ("client_name", models.TextField(blank=True)),
                ("host_name", models.TextField(blank=True)),
                ("connection", models.JSONField()),
                ("tool", models.CharField(max_length=128)),
                ("called_as", models.CharField(max_length=128)),
                ("arguments", models.TextField()),
                ("arguments_digest", models.CharField(max_length=64)),
                ("preview", models.TextField()),
                ("promise_digest", models.CharField(max_length=64)),
                ("measures", models.JSONField()),
                ("reasons", models.JSONField()),
                (
                    "approver",
                    models.CharField(
                        choices=[
                            ("self", "The person who asked, or an approver"),
                            ("other", "An approver other than the person who asked"),
                        ],
                        max_length=5,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                "verbose_name": "approval request",
                "verbose_name_plural": "approval requests",
                "permissions": [
                    ("approve_request", "Can approve the changes of others' AI assistants")
                ],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("username", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "pause",
                "permissions": [
                    ("pause_writes", "Can pause and resume all changes by AI assistants")
                ],
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="auditentry",
            name="calls",
            field=models.PositiveIntegerField(default=1, verbose_name="calls"),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("ok", "Answered"),
                    ("previewed", "Previewed"),
                    ("applied", "Applied"),
                    ("replayed", "Repeated, not applied again"),
                    ("held", "Waiting for approval"),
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
        migrations.AlterField(
            model_name="confirmation",
            name="state",
            field=models.CharField(
                choices=[
                    ("open", "Open"),
                    ("applied", "Applied"),
                    ("held", "Held"),
                    ("declined", "Declined"),
                    ("outdated", "Outdated"),
                ],
                default="open",
                max_length=8,
            ),
        ),
        migrations.CreateModel(
            name="ApprovalRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", models.CharField(blank=True, max_length=128, verbose_name="tool")),
                ("measure", models.CharField(blank=True, max_length=64, verbose_name="measure")),
                (
                    "limit",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        help_text="A change waits if its measure is over this, or is unknown.",
                        max_digits=17,
                        null=True,
                        verbose_name="limit",
                    ),
                ),
                (
                    "period",
                    models.CharField(
                        choices=[("call", "In one call"), ("day", "In 24 hours")],
                        default="call",
                        help_text="24 hours adds up a person's unapproved changes through all their assistants.",
                        max_length=4,
                        verbose_name="period",
                    ),
                ),
                (
                    "approver",
                    models.CharField(
                        choices=[
                            ("self", "The person who asked, or an approver"),
                            ("other", "An approver other than the person who asked"),
                        ],
                        default="self",
                        max_length=5,
                        verbose_name="who approves",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        help_text="The rule applies to the assistants of its members. Blank: everyone.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                        verbose_name="group",
                    ),
                ),
            ],
            options={
                "verbose_name": "approval rule",
                "verbose_name_plural": "approval rules",
            },
        ),
        migrations.CreateModel(
            name="ApprovalDecision",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="decision",
                        serialize=False,
                        to="mcp_endpoint.approvalrequest",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("applied", "Approved and applied"),
                            ("declined", "Declined"),
                            ("failed", "Could not be applied"),
                        ],
                        max_length=8,
                    ),
                ),
                ("username", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reason", models.TextField(blank=True)),
                ("result", models.TextField(blank=True)),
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
            name="MeasuredWrite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", models.CharField(max_length=128)),
                ("called_as", models.CharField(max_length=128)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("measures", models.JSONField()),
                ("self_approved", models.BooleanField(default=False)),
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
                "indexes": [models.Index(fields=["user", "at"], name="mcp_measured_by_user")],
            },
        ),
    ]
