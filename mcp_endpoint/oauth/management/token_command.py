from typing import Any, Literal

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError, CommandParser

from mcp_endpoint.oauth.tokens import DEFAULT_DAYS, issue_token


class TokenCommand(BaseCommand):
    audience: Literal["mcp", "api"]
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", help="The user that the token acts as.")
        parser.add_argument(
            "--scope", action="append", help="A scope to grant; repeat for more. Default: all."
        )
        parser.add_argument(
            "--days",
            type=int,
            default=DEFAULT_DAYS,
            help="How long it lasts. Default: %(default)s.",
        )
        parser.add_argument(
            "--name",
            default=f"{self.audience}_token",
            help="What the audit log and the connected apps page call it.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        user_model = get_user_model()
        try:
            user = user_model._default_manager.get_by_natural_key(options["user"])
        except user_model.DoesNotExist:
            raise CommandError(
                f"There is no user {options['user']!r}. Check the name, or create the user first."
            ) from None
        if not user.is_active:
            raise CommandError(f"{options['user']!r} is deactivated. Activate the user first.")
        try:
            token = issue_token(
                user,
                audience=self.audience,
                scopes=options["scope"],
                days=options["days"],
                name=options["name"],
                approve_each=options.get("approve_each", False),
            )
        except ValueError as error:
            raise CommandError(error) from None
        self.stdout.write(token)
