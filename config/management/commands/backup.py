from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.template.defaultfilters import filesizeformat

from config.backups.taking import back_up, dated_file


class Command(BaseCommand):
    help = "Write the database and the secret key to one checked file. The server may be running."
    # Some checks open the database, which on SQLite would create a missing one.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, help="Such as backup.zip. In a folder, the file is named by date."
        )

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.is_dir():
            file = dated_file(file, "backup")
        back_up(file)
        self.stdout.write(f"Wrote and checked {file} ({filesizeformat(file.stat().st_size)}).")
