import os
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.utils import timezone

from config.backups.restoring import restore
from inventory.models import Change, Item


class Command(BaseCommand):
    help = "Check a backup, keep a copy of the present data, and replace it. Stop the server first."
    # Some checks open the database, which may be the damaged one.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, help="A file from `backup`, or from sqlite3 or pg_dump."
        )

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        restored = restore(file)
        last = Change.objects.order_by("pk").last()
        change = f"last change #{last.pk} at {_local(last.at)}" if last else "no changes"
        self.stdout.write(
            f"Restored the backup taken at {_local(restored.taken_at)}: "
            f"{Item.objects.count():,} items, {change}."
        )
        if restored.kept:
            self.stdout.write(f"What it replaced is in {restored.kept}.")
        if restored.secret_key is None:
            self.stdout.write("The file has no secret key, so this installation keeps its own.")
        elif os.environ.get("SECRET_KEY") and restored.secret_key != settings.SECRET_KEY:
            self.stdout.write(
                f"SECRET_KEY differs from the backup's, now in {settings.SECRET_KEY_FILE}. "
                "Use that one to keep people signed in."
            )
        call_command("verify_ledger", stdout=self.stdout)


def _local(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M:%S %Z}"
