from django.core.management.base import CommandParser

from mcp_endpoint.oauth.management.token_command import TokenCommand


class Command(TokenCommand):
    help = "Print a new bearer token for /mcp. It cannot be shown again."
    audience = "mcp"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--approve-each",
            action="store_true",
            help="Each write waits until the user, or an approver, approves it in the browser.",
        )
