import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inventory import ledger
from inventory.management.console import print_line, progress_and_errors
from inventory.spreadsheets import files


class Command(BaseCommand):
    help = "Write items and their balances to a file that import_inventory reads back unchanged."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="Ends in .xlsx, .csv or .tsv.")
        parser.add_argument(
            "--encoding", default="", help="Of CSV or TSV. Default: IMPORT_ENCODING."
        )
        parser.add_argument(
            "--location", help="Only what is in stock in this location or its bins."
        )
        parser.add_argument("--category", default="", help="Only the items of this category.")

    def handle(self, *args: Any, **given: Any) -> None:
        path = Path(given["file"])
        format = path.suffix.lower().removeprefix(".")
        if format not in files.FORMATS:
            raise CommandError("End the file's name in .xlsx, .csv or .tsv, to choose its format.")
        with (
            progress_and_errors("Nothing was exported", sys.stderr, given["verbosity"]) as progress,
            # So that an export that fails leaves an earlier file as it was.
            tempfile.TemporaryFile(dir=path.parent) as draft,
        ):
            try:
                location = ledger.find_location(given["location"]) if given["location"] else None
            except ledger.LedgerError as error:
                raise CommandError(str(error)) from None
            rows = files.write_export(
                draft,
                format,
                encoding=given["encoding"],
                location=location,
                category=given["category"],
                progress=progress,
            )
            too_large = rows > files.MAX_ROWS or draft.tell() > files.MAX_FILE_MB * 2**20
            draft.seek(0)
            with path.open("wb") as file:
                shutil.copyfileobj(draft, file)
        if given["verbosity"]:
            print_line(self.stdout, f"Rows exported: {rows:,}")
        if too_large:
            self.stderr.write(
                f"An import takes at most {files.MAX_ROWS:,} rows and {files.MAX_FILE_MB} MB. To"
                " import this back, export it in parts with --location or --category."
            )
