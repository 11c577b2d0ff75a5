import os
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.template.defaultfilters import filesizeformat

from config.backups.errors import BackupError
from config.backups.taking import back_up, dated_file


class Command(BaseCommand):
    help = "Write the database and the secret key to one checked file. The server may be running."
    # Some checks open the database, which on SQLite would create a missing one.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        # Not a Path, which would drop the slash that marks a folder.
        parser.add_argument(
            "file", help="Such as backup.zip. In a folder, the file is named by date."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        file = Path(options["file"])
        if file.is_dir():
            file = dated_file(file, "backup")
        elif str(options["file"]).endswith(("/", os.sep)):
            raise BackupError(f"There is no folder {file.absolute()}. Make it, or name a file.")
        back_up(file)
        self.stdout.write(f"Wrote and checked {file} ({filesizeformat(file.stat().st_size)}).")
