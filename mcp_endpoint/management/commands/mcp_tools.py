from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import describe_tool

# What hosts put before the model in every conversation.
_SHOWN = ("name", "description", "inputSchema")


class Command(BaseCommand):
    help = "List the MCP tools, with the bytes that each adds to a model's context."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print the whole tool list.")

    def handle(self, *, json: bool, **options: Any) -> None:
        if json:
            self.stdout.write(to_json([describe_tool(tool) for tool in registry.tools.values()]))
            return
        rows: list[tuple[Any, ...]] = []
        for tool in registry.tools.values():
            listed = describe_tool(tool)
            shown = _size({key: listed[key] for key in _SHOWN})
            kind = "write" if tool.operation.writes else "read"
            rows.append((tool.name, kind, tool.scope, shown, _size(listed)))
        total = ("total", "", "", sum(row[3] for row in rows), sum(row[4] for row in rows))
        for row in [("tool", "kind", "scope", "bytes", "with output"), *rows, total]:
            self.stdout.write("{:<24}{:<7}{:<18}{:>7}{:>13}".format(*row))


def _size(value: Any) -> int:
    return len(to_json(value).encode())
