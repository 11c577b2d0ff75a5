from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError, CommandParser

from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.transports.stdio import StdioServer


class Command(BaseCommand):
    help = "Serve MCP over standard input and output, with one user's permissions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", required=True, help="The user to act as.")
        parser.add_argument(
            "--scope", action="append", dest="scopes", help="Repeatable. All scopes if left out."
        )

    def handle(self, *, user: str, scopes: list[str] | None, **options: Any) -> None:
        model = get_user_model()
        found = model._default_manager.filter(**{model.USERNAME_FIELD: user}).first()
        if found is None or not found.is_active:
            raise CommandError(f"There is no active user {user!r}. Create one, or name another.")
        known = registry.scopes()
        if unknown := [scope for scope in scopes or () if scope not in known]:
            raise CommandError(f"Unknown scope {unknown[0]!r}. Choose from: {', '.join(known)}.")
        StdioServer(found, scopes or known).run()
