from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from mcp_endpoint.calls.approvals import pause


class Command(BaseCommand):
    help = "Stop all writes through MCP, in every process at once. Reads go on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--resume", action="store_true", help="Allow writes again.")

    def handle(self, *, resume: bool, **options: Any) -> None:
        if resume:
            said = "Resumed: assistants can write." if pause.resume() else "Writes were not paused."
        elif pause.pause():
            said = "Paused: assistants can read, but not write. Undo it with mcp_pause --resume."
        else:
            said = "Writes were paused already. Undo it with mcp_pause --resume."
        self.stdout.write(said)
