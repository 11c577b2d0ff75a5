import sys
from argparse import ArgumentTypeError
from contextlib import suppress
from dataclasses import fields
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from inventory.ledger import Actor
from inventory.management.console import print_line, progress_and_errors
from inventory.models import Via
from inventory.spreadsheets import files
from inventory.spreadsheets.headers import IMPORT_FIELDS
from inventory.spreadsheets.problems import printable

_MAX_LISTED = 20


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError("Give the day as YYYY-MM-DD, such as 2026-03-31.") from None


def _time(text: str) -> datetime:
    with suppress(ValueError):
        # A day alone would be read as its midnight, before all of its movements.
        if ":" in text:
            time = datetime.fromisoformat(text)
            return time if timezone.is_aware(time) else timezone.make_aware(time)
    raise ArgumentTypeError("Give the day and time, such as '2026-03-31 09:00'.")


class Command(BaseCommand):
    help = (
        "Import items and counts from a CSV, TSV or xlsx file of up to"
        f" {files.MAX_ROWS:,} rows and {files.MAX_FILE_MB} MB: all of it, or nothing."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", metavar="FILE")
        add("--dry-run", action="store_true", help="Show what would change, and change nothing.")
        add("--encoding", default="", help="Of a CSV or TSV file. Default: IMPORT_ENCODING.")
        add(
            "--map",
            action="append",
            default=[],
            metavar="'HEADER=FIELD'",
            help="Read a column as a field; 'A+B=name' joins two, and 'HEADER=' ignores one."
            f" Fields: {', '.join(IMPORT_FIELDS)}.",
        )
        add(
            "--sum-duplicates",
            action="store_true",
            help="Add up rows of the same item, location and lot.",
        )
        add(
            "--on-conflict",
            choices=["first", "last"],
            help="The row that wins when rows of one SKU or lot disagree.",
        )
        add("--decimal-mark", choices=["point", "comma"], help="Settles 1,234 and 1.234.")
        add("--date-order", choices=["dmy", "mdy", "ymd"], help="Settles 03/04/2027.")
        add("--sheet", default="", help="The sheet to read, of a workbook with several.")
        add(
            "--overwrite",
            action="store_true",
            help="Where someone else changed the same value after the export, use the file's.",
        )
        add(
            "--relocated",
            choices=["move", "add"],
            help="Whether an exported row with a changed location or lot moves stock, or adds it.",
        )
        add(
            "--occurred-on",
            type=_day,
            metavar="YYYY-MM-DD",
            help="The day of the delivery, or of the counts, which are then as of its end.",
        )
        add(
            "--counted-at",
            type=_time,
            metavar="'YYYY-MM-DD HH:MM'",
            help="When stock was counted, in TIME_ZONE. What was booked later stays on top.",
        )
        add(
            "--receive",
            action="store_true",
            help="The file is a delivery: add its quantities to stock, at its costs.",
        )
        add("--party", help="The supplier of the delivery.")
        add("--reference", help="Of the change, such as the delivery note's number.")
        add("--user", help="Import as this user, within their sites and permissions.")

    def handle(self, *args: Any, **given: Any) -> None:
        path = Path(given["file"])
        names = [field.name for field in fields(files.Options)]
        options = files.Options(**{name: given[name] for name in names if given[name]})
        with progress_and_errors(
            "Nothing was imported", sys.stderr, given["verbosity"]
        ) as progress:
            actor = Actor(self._user(given["user"]), via=Via.IMPORT)
            with path.open("rb") as file:
                data = file.read(files.MAX_FILE_MB * 2**20 + 1)
            if given["dry_run"]:
                report = files.preview_import(data, options, progress, user=actor.user)
            else:
                reason = f"Import of {printable(path.name)}"
                report = files.apply_import(data, options, actor, progress, reason=reason)
        if given["verbosity"]:
            listed = None if given["verbosity"] > 1 else _MAX_LISTED if given["dry_run"] else 0
            self._print(report, listed)
            self._say(self._outcome(report, dry_run=given["dry_run"]))

    def _user(self, name: str | None) -> Any:
        if name is None:
            return None
        user = get_user_model().objects.filter(username=name).first()
        if user is None or not user.has_perm("inventory.import_inventory"):
            raise CommandError(f"No active user called {name} may import. Name a Manager.")
        return user

    def _print(self, report: files.Report, listed: int | None) -> None:
        self._say(f"Rows read: {report.rows:,}")
        if renamed := [f"{theirs} as {ours}" for theirs, ours in report.columns if theirs != ours]:
            self._say(f"Columns read: {', '.join(renamed)}")
        if report.ignored:
            self._say(f"Columns ignored: {', '.join(report.ignored)}")
        if report.lacks_quantities:
            self._say(
                "No quantity column, so no quantity changes. If the file has one, name it:"
                " --map 'Their header=quantity'."
            )
        for note in report.notes:
            self._say(note)
        sections: dict[str, tuple[str, list[str]]] = {
            "new_locations": ("New locations", [printable(code) for code in report.new_locations]),
            "new_items": (
                "New items",
                [
                    f"{printable(sku)}  {printable(name)}  {printable(rest, 400)}"
                    for sku, name, rest in report.new_items
                ],
            ),
            "edits": (
                "Item values changed",
                ["{}  {}: {} -> {}".format(*map(printable, edit)) for edit in report.edits],
            ),
            "recounts": (
                "Balances changed",
                [
                    "{}  {}  {}  {} -> {} ({})  {}".format(*map(printable, c))
                    for c in report.recounts
                ],
            ),
        }
        if report.receipts:
            receipts = [
                "{}  {}  {}  +{}  {}  {}".format(*map(printable, r)) for r in report.receipts
            ]
            sections = {"receipts": ("Receipts", receipts)}
        if report.expected:
            deliveries = ["{}  {}".format(*map(printable, row)) for row in report.expected]
            sections["expected"] = ("Expected deliveries added", deliveries)
        for key, (title, lines) in sections.items():
            self._say(f"{title}: {report.totals[key]:,}")
            for line in lines[:listed]:
                self._say(f"  {line}".rstrip())
            if listed != 0 and (more := report.totals[key] - len(lines[:listed])):
                self._say(f"  and {more:,} more")
        for name, total in (("quantity", report.total_quantity), ("value", report.total_value)):
            if total:
                before, after = (f"{Decimal(figure):,f}" for figure in total)
                self._say(f"Total {name} of the file's items: {before} -> {after}")

    def _outcome(self, report: files.Report, *, dry_run: bool) -> str:
        if dry_run:
            return "Dry run: nothing was changed."
        if report.changes_nothing:
            return "Nothing to change."
        return f"Imported as change {report.change_id}." if report.change_id else "Imported."

    def _say(self, line: str) -> None:
        print_line(self.stdout, line)
