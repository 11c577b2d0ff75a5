"""Writing items and their balances in the form that an import reads."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from inventory.ledger.storage.locks import lock_all
from inventory.models import Alias, Balance, Barcode, Item, Location, format_quantity
from inventory.spreadsheets.cells.numbers import AMBIGUOUS_NUMBER
from inventory.spreadsheets.cells.text import escape_text, join_list, tidy
from inventory.spreadsheets.headers import FIELDS, NUMBER_FIELDS
from inventory.spreadsheets.importing.stored import CHUNK, balances_by_item, labels_by_item
from inventory.spreadsheets.options import ROWS_IN_A_SHEET, Progress, no_progress
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.delimited import unknown_encoding
from inventory.spreadsheets.reading.fields import ITEM_FIELDS

FORMATS = ("xlsx", "csv", "tsv")
_WIDTHS = {"sku": 18, "name": 36, "barcode": 18, "notes": 30, "supplier": 20, "exported_at": 32}
_OOXML_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def write_export(
    file: IO[bytes],
    format: str,
    *,
    encoding: str = "",
    location: Location | None = None,
    category: str = "",
    progress: Progress = no_progress,
) -> int:
    """Write a row for each balance, and for each item without stock. Returns how many."""
    items = Item.objects.all()
    if category:
        items = items.filter(category__iexact=category)
    if location:
        here = Balance.objects.filter(item=OuterRef("pk"), location=location, quantity__gt=0)
        items = items.filter(Exists(here))
    rows = _rows(items, location, progress)
    if format == "xlsx":
        return _write_workbook(file, rows)
    # By default the encoding that an import expects, so that the file imports back.
    encoding = encoding or settings.IMPORT_ENCODING
    return _write_delimited(file, rows, "\t" if format == "tsv" else ",", encoding)


def _time_after_pending_writes() -> datetime:
    # Wait for running writes. One stamped before this time could otherwise commit after its
    # balance is read, and an import would not know that the file lacks it.
    with transaction.atomic():
        lock_all()
        return timezone.localtime()


def _rows(items: QuerySet[Item], only: Location | None, progress: Progress) -> Iterator[list[Any]]:
    exported_at = _time_after_pending_writes().isoformat()
    total, done = items.count(), 0
    ordered = items.order_by("sku_key").values("id", "sku", "sku_key", *ITEM_FIELDS)
    chunk: list[Any] = list(ordered[:CHUNK])
    while chunk:
        ids = [item["id"] for item in chunk]
        barcodes, aliases = labels_by_item(Barcode, ids), labels_by_item(Alias, ids)
        balances = balances_by_item(ids)
        places = Location.objects.filter(balances__item__in=ids).distinct()
        codes = dict(places.values_list("id", "code"))
        for item in chunk:
            item["barcode"] = join_list(barcodes[item["id"]].values())
            item["aliases"] = join_list(aliases[item["id"]].values())
            item["exported_at"] = exported_at
            stock: list[tuple[Any, ...]] = sorted(
                (codes[balance.location_id], balance.lot, balance.quantity, balance.expires_on)
                for balance in balances[item["id"]]
                if balance.quantity and (only is None or balance.location_id == only.pk)
            )
            for figures in stock or [(None,) * 4]:
                item.update(
                    zip(("location", "lot", "quantity", "expires_on"), figures, strict=True)
                )
                yield [item[name] for name in FIELDS]
        done += len(chunk)
        progress("saving", done, max(total, done))
        chunk = list(ordered.filter(sku_key__gt=chunk[-1]["sku_key"])[:CHUNK])


def _write_delimited(
    file: IO[bytes], rows: Iterator[list[Any]], separator: str, encoding: str
) -> int:
    try:
        # Excel takes UTF-8 without a byte order mark for the local code page.
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        text = io.TextIOWrapper(file, codec, newline="")
    except (LookupError, ValueError):
        raise Refused(unknown_encoding(encoding)) from None
    count = 0
    try:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(FIELDS)
        for row in rows:
            cells = [_as_text(value) for value in row]
            line = "".join(cells)
            # Check the round trip, since cp932 writes 〜 without an error and reads it back as ～.
            if line.encode(encoding, "replace").decode(encoding) != line:
                message = _(
                    "Item %(sku)s has text that %(encoding)s cannot hold. Export as xlsx or UTF-8."
                ) % {"sku": printable(row[0]), "encoding": encoding}
                raise Refused(Problem(message, option="encoding"))
            writer.writerow(cells)
            count += 1
    finally:
        text.detach()
    return count


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return escape_text(tidy(value))
    if isinstance(value, Decimal):
        text = format_quantity(value)
        # Write 1.234 as 1.2340, so that its point cannot be read as a thousands separator.
        return text + "0" if AMBIGUOUS_NUMBER.fullmatch(text) else text
    return "" if value is None else str(value).lower()


def _write_workbook(file: IO[bytes], rows: Iterator[list[Any]]) -> int:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("stock")
    sheet.freeze_panes = "B2"
    header = []
    for index, name in enumerate(FIELDS, 1):
        column = sheet.column_dimensions[get_column_letter(index)]
        column.width = _WIDTHS.get(name, max(12, len(name) + 3))
        if name not in (*NUMBER_FIELDS, "expires_on", "active"):
            column.number_format = "@"  # So that a code typed into a new row keeps its zeros too.
        header.append(_as_cell(sheet, name))
        header[-1].font = Font(bold=True)
    sheet.append(header)
    count = 0
    for count, row in enumerate(rows, 1):
        if count == ROWS_IN_A_SHEET:
            sheet.close()
            raise Refused(Problem(_("A workbook cannot hold this many rows. Export as CSV.")))
        sheet.append([_as_cell(sheet, value) for value in row])
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(FIELDS))}{count + 1}"
    book.save(file)
    return count


def _as_cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, date) and value.year <= 1904:
        value = value.isoformat()  # Excel has no dates this early.
    if not isinstance(value, str):
        return value
    if not (text := tidy(value)):
        return None
    cell = WriteOnlyCell(sheet, _OOXML_ESCAPE.sub("_x005F_", text))
    cell.data_type = "s"  # openpyxl takes text that starts with = for a formula.
    cell.number_format = "@"
    if escape_text(text) != text:
        cell.quotePrefix = True
    return cell
