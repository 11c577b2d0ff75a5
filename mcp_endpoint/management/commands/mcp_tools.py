from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.registry.api_tools import api_tools
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.registry.discovery.views import other_views
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import describe_tool, model_facing_size


class Command(BaseCommand):
    help = (
        "List the MCP tools, with the bytes that each adds to a model's context. "
        "Also list what endpoint.api found, and what it left out."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print the whole tool list.")

    def handle(self, *, json: bool, **options: Any) -> None:
        listed = [(tool.scope, describe_tool(tool)) for tool in catalog().listed.values()]
        listed += api_tools()
        if json:
            self.stdout.write(to_json([tool for _, tool in listed]))
            return
        self._write_sizes(listed)
        self._write_discovered()

    def _write_sizes(self, listed: list[tuple[str, dict[str, Any]]]) -> None:
        rows: list[tuple[Any, ...]] = []
        for scope, tool in listed:
            kind = "read" if tool["annotations"]["readOnlyHint"] else "write"
            whole = len(to_json(tool).encode())
            rows.append((tool["name"], kind, scope, model_facing_size(tool), whole))
        total = ("total", "", "", sum(row[3] for row in rows), sum(row[4] for row in rows))
        width = max([24, *(len(row[0]) + 1 for row in rows)])
        for name, *rest in [("tool", "kind", "scope", "bytes", "with output"), *rows, total]:
            self.stdout.write(name.ljust(width) + "{:<7}{:<18}{:>7}{:>13}".format(*rest))

    def _write_discovered(self) -> None:
        tools = catalog()
        unlisted, left_out = {}, dict(tools.left_out)
        for name, found in tools.discovered.items():
            if obstacle := tools.obstacle(name):
                left_out[found.rest_call] = obstacle
            elif name not in tools.listed:
                unlisted[name] = found.rest_call
        # At the root, this would be every page of the site.
        for api in (each for each in registry.apis if each.prefix != "/"):
            left_out |= {route.path: "it is not a DRF view" for route in other_views(api)}
        by_route = sorted(unlisted.items(), key=lambda each: each[1].partition(" ")[2])
        self._write_table("Found with search_api", by_route)
        self._write_table("Left out", sorted(left_out.items(), key=lambda each: each[::-1]))

    def _write_table(self, heading: str, rows: list[tuple[str, str]]) -> None:
        if rows:
            self.stdout.write(f"\n{heading} ({len(rows)}):")
            width = max(len(first) for first, _ in rows)
            for first, second in rows:
                self.stdout.write(f"  {first:<{width}}  {second}")
