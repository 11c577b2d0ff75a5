from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inventory import ledger
from inventory.ledger import books


class Command(BaseCommand):
    help = "Freeze quantities, values and the costing method up to the end of a month."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("month", metavar="YYYY-MM")
        parser.add_argument(
            "--reopen", action="store_true", help="Reopen this month, and every later one."
        )

    def handle(self, *args: Any, month: str, reopen: bool, **options: Any) -> None:
        try:
            closing = (ledger.reopen_month if reopen else ledger.close_month)(
                books.parse_month(month)
            )
        except ledger.LedgerError as error:
            raise CommandError(error) from None
        name = f"{closing.month:%Y-%m}"
        if reopen:
            self.stdout.write(f"Reopened {name} and every later month.")
        else:
            self.stdout.write(
                f"Closed {name} and every earlier month. The stock on {closing.closed_through}"
                f" is worth {closing.value} ({closing.method})."
            )
