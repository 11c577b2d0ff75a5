from collections import Counter
from contextlib import closing
from fnmatch import fnmatchcase
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import NoReverseMatch

from mcp_endpoint.management.doctor import Doctor, changing_nothing
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.testing import MCPRefusal


class Command(BaseCommand):
    help = (
        "Check that /mcp reaches the endpoint, then run each read over both REST and MCP as one "
        "user. Exits with 1 if an answer differs. The database is not changed."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", required=True, help="Choose one who has some data.")
        parser.add_argument(
            "--skip",
            action="append",
            default=[],
            metavar="NAME",
            help="A read not to run, such as one that calls another service. May have *.",
        )

    def handle(self, *, user: str, skip: list[str], verbosity: int, **options: Any) -> None:
        model = get_user_model()
        account = model._default_manager.filter(**{model.USERNAME_FIELD: user}).first()
        if account is None or not account.is_active:
            raise CommandError(f"There is no active user {user!r}.")
        with changing_nothing(), closing(Doctor(account)) as doctor:
            self._check_route(doctor)
            counts: Counter[str] = Counter()
            for finding in map(doctor.compare, self._reads(skip)):
                counts[finding.verdict] += 1
                counts["empty"] += finding.detail == "empty"
                if finding.verdict != "same" or verbosity > 1:
                    self.stdout.write(f"{finding.verdict:<10}{finding.tool}  {finding.detail}")
        self.stdout.write(
            f"{counts['same']} the same ({counts['empty']} of them empty), {counts['refused']} "
            f"refused by both, {counts['skipped']} skipped, {counts['DIFFERENT']} different."
        )
        if counts["DIFFERENT"]:
            raise CommandError("MCP and REST differ. Mend or exclude those operations.")

    def _check_route(self, doctor: Doctor) -> None:
        try:
            offered = doctor.mcp.tools()
        except NoReverseMatch:
            raise CommandError(
                'There is no /mcp. Put path("", include("mcp_endpoint.urls")) first in urlpatterns.'
            ) from None
        except MCPRefusal as refusal:
            raise CommandError(f"/mcp does not list its tools: {refusal}") from None
        self.stdout.write(f"/mcp reaches the endpoint, and offers this user {len(offered)} tools.")

    def _reads(self, skip: list[str]) -> list[Any]:
        reads = [
            tool
            for name, tool in catalog().tools.items()
            if not tool.operation.writes
            and not any(fnmatchcase(name, pattern) for pattern in skip)
            and not catalog().obstacle(name)
        ]
        return sorted(reads, key=lambda tool: tool.operation.route.path)
