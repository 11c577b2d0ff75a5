from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection, transaction

from inventory import ledger


class Command(BaseCommand):
    help = "Check every balance against its movements, and every item's totals against their parts."

    def handle(self, *args: Any, **options: Any) -> None:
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
