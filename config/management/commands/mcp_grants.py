from collections.abc import Iterator
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection
from psycopg.sql import Identifier

# The privileges that serving /mcp takes, and the tables on which it takes them.
PRIVILEGES = {
    "SELECT": [
        "django_migrations",
        "django_content_type",
        "auth_user",
        "auth_user_groups",
        "auth_user_user_permissions",
        "auth_group",
        "auth_group_permissions",
        "auth_permission",
        "inventory_usersite",
        "inventory_closing",
        # Triggers keep these three, with their owner's rights.
        "inventory_search",
        "inventory_total_now",
        "inventory_total_largest",
        # Workers fetch these.
        "esa_post",
        "esa_search",
        # It obeys these, and cannot change them: approving is for the admin's processes.
        "mcp_endpoint_approvalrule",
        "mcp_endpoint_approvaldecision",
        "mcp_endpoint_pause",
    ],
    # Not the columns that hold a token or a client's secret.
    "SELECT (id, user_id, application_id, expires, scope, resource, token_checksum)": [
        "oauth2_provider_accesstoken"
    ],
    "SELECT (id, client_id, name)": ["oauth2_provider_application"],
    # It adds events, and can read neither them nor the webhooks that they go to.
    "INSERT": ["inventory_event"],
    # Django reads the id of each row that it inserts.
    "SELECT (id), INSERT": ["mcp_endpoint_auditentry"],
    "SELECT, INSERT": [
        "inventory_change",
        "inventory_movement",
        "inventory_edit",
        "inventory_redating",
        "mcp_endpoint_approvalrequest",
        "mcp_endpoint_measuredwrite",
        "mcp_endpoint_resourceupdate",
    ],
    # Undoing the creation of a location deletes it.
    "SELECT, INSERT, UPDATE, DELETE": ["inventory_location"],
    "SELECT, INSERT, UPDATE": [
        "inventory_item",
        "inventory_balance",
        "inventory_hold",
        "mcp_endpoint_confirmation",
        "mcp_endpoint_job",
        "mcp_endpoint_task",
    ],
    "SELECT, INSERT, DELETE": [
        "inventory_alias",
        "inventory_barcode",
        "inventory_checkpoint",
        "inventory_pastcost",
    ],
}


class Command(BaseCommand):
    help = "Print the SQL that lets a PostgreSQL role serve /mcp, and do nothing else."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", help="A role of its own, not the database's owner.")

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise CommandError("Only PostgreSQL has roles. Set DATABASE_URL to its owner's URL.")
        with connection.cursor() as cursor:
            cursor.execute(
                """SELECT current_database(), current_schema(), EXISTS (
                    SELECT FROM pg_roles
                    WHERE rolname = %s AND pg_has_role(oid, current_user, 'MEMBER'))""",
                [role],
            )
            database, schema, acts_as_owner = cursor.fetchone()
        # Even in quotes, "public" means every role.
        if acts_as_owner or role in ("", "public"):
            raise CommandError(
                f"Grants cannot limit {role!r}. Name a role that is neither a superuser nor a "
                "member of the owner's role: CREATE ROLE inventory_mcp LOGIN PASSWORD '...'."
            )
        names = (Identifier(name).as_string() for name in (database, schema, role))
        self.stdout.write("\n".join(_statements(*names)))


def _statements(database: str, schema: str, role: str) -> Iterator[str]:
    yield "BEGIN;"
    yield "-- No DDL. A temporary table could also stand in for one that a trigger writes."
    yield f"REVOKE CREATE, TEMPORARY ON DATABASE {database} FROM PUBLIC, {role};"
    yield f"REVOKE CREATE ON SCHEMA {schema} FROM PUBLIC, {role};"
    yield f"REVOKE ALL ON ALL TABLES IN SCHEMA {schema} FROM {role};"
    yield f"GRANT CONNECT ON DATABASE {database} TO {role};"
    yield f"GRANT USAGE ON SCHEMA {schema} TO {role};"
    for privileges, tables in PRIVILEGES.items():
        for table in tables:
            yield f"GRANT {privileges} ON {schema}.{table} TO {role};"
    yield "COMMIT;"
