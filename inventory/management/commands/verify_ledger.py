from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection, transaction

from inventory import ledger
from inventory.ledger.books import checkpoints


class Command(BaseCommand):
    help = "Check balances, item totals, checkpoints and closed months against the movements."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--rebuild-checkpoints",
            action="store_true",
            help="First make every checkpoint anew, from the movements.",
        )

    def handle(self, *args: Any, rebuild_checkpoints: bool = False, **options: Any) -> None:
        if rebuild_checkpoints:
            checkpoints.rebuild()
        if connection.vendor == "postgresql":
            # Reading all history may rightly take longer than a request is allowed.
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET LOCAL statement_timeout = 0")
                found = list(ledger.discrepancies())
        else:
            found = list(ledger.discrepancies())
        for line in found:
            self.stdout.write(line)
        if found:
            raise CommandError(f"Figures that differ from the ledger: {len(found)}.")
        self.stdout.write("Every balance equals its movements, and every total its parts.")
