"""Writing items and their balances in the form that an import reads."""

import codecs
import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from operator import itemgetter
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

from inventory import summary
from inventory.access import Scope, scope_of
from inventory.ledger.storage.locks import lock_all
from inventory.models import (
    Alias,
    Balance,
    Barcode,
    Item,
    Location,
    below,
    format_quantity,
    lookup_key,
)
from inventory.reports.hints import near_names
from inventory.spreadsheets.cells.numbers import AMBIGUOUS_NUMBER
from inventory.spreadsheets.cells.packs import join_packs
from inventory.spreadsheets.cells.text import escape_text, join_list, tidy
from inventory.spreadsheets.headers import FIELDS, FLAG_FIELDS, NUMBER_FIELDS
from inventory.spreadsheets.importing.stored import CHUNK, labels_by_item, pack_list
from inventory.spreadsheets.options import ROWS_IN_A_SHEET, Progress, no_progress
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.delimited import unknown_encoding
from inventory.spreadsheets.reading.fields import ITEM_FIELDS

FORMATS = ("xlsx", "csv", "tsv")
_WIDTHS = {"sku": 18, "name": 36, "barcode": 18, "notes": 30, "supplier": 20, "exported_at": 32}
_NO_STOCK = dict.fromkeys(
    ("location", "lot", "quantity", "expires_on", "location_parent", "location_sellable")
)
_OOXML_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def write_export(
    file: IO[bytes],
    format: str,
    *,
    encoding: str = "",
    location: Location | None = None,
    category: str = "",
    progress: Progress = no_progress,
    user: Any = None,
) -> int:
    """Write a row for each balance, and for each item without stock. Returns how many.

    With a `user`, only their sites' balances are written, and costs only if they may see them.
    """
    scope, items = scope_of(user), Item.objects.all()
    fields = [name for name in FIELDS if name != "unit_cost" or scope.sees_cost]
    if category:
        items = items.filter(category__in=_spellings(category))
    here = scope.balances().filter(quantity__gt=0)
    if location:
        here = here.filter(below(location))
        items = items.filter(Exists(here.filter(item=OuterRef("pk"))))
    rows = ([row[name] for name in fields] for row in _rows(items, here, scope, progress))
    if format == "xlsx":
        return _write_workbook(file, fields, rows)
    # By default the encoding that an import expects, so that the file imports back.
    encoding = encoding or settings.IMPORT_ENCODING
    return _write_delimited(file, fields, rows, "\t" if format == "tsv" else ",", encoding)


def write_table(
    file: IO[bytes],
    format: str,
    headings: list[str],
    rows: Iterator[list[Any]],
    totals: Sequence[tuple[str, Any]] = (),
) -> None:
    """Write any table as xlsx, or as CSV in UTF-8. Text stays text, as in an export.

    A workbook has `totals` on a second sheet, so that its table can still be sorted and summed.
    """
    if format == "xlsx":
        _write_workbook(file, headings, rows, totals)
    else:
        _write_delimited(file, headings, rows, ",", "utf-8")


def _spellings(category: str) -> list[str]:
    """The stored categories that differ from this one at most in case or width."""
    names = summary.values_in_use("category")
    if found := [name for name in names if lookup_key(name) == lookup_key(category)]:
        return found
    if near := near_names(category, names):
        message = _("No item is in the category “%(category)s”. Near matches: %(names)s.")
    else:
        message = _("No item is in the category “%(category)s”. Categories include: %(names)s.")
    listed = ", ".join(map(printable, near or names[:10])) or "-"
    raise Refused(Problem(message % {"category": printable(category), "names": listed}))


def _rows(
    items: QuerySet[Item], balances: QuerySet[Balance], scope: Scope, progress: Progress
) -> Iterator[dict[str, Any]]:
    total, done = items.count(), 0
    ordered = items.order_by("sku_key").values_list("id", "sku_key")
    chunk = list(ordered[:CHUNK])
    while chunk:
        yield from _read_chunk([pk for pk, _key in chunk], balances, scope)
        done += len(chunk)
        progress("saving", done, max(total, done))
        chunk = list(ordered.filter(sku_key__gt=chunk[-1][1])[:CHUNK])


def _read_chunk(
    ids: list[int], balances: QuerySet[Balance], scope: Scope
) -> Iterator[dict[str, Any]]:
    # Writes wait while a chunk is read. Its rows are then exactly as they were at `exported_at`,
    # which an import relies on to tell the user's edits from other people's.
    with transaction.atomic():
        lock_all()
        exported_at = timezone.localtime().isoformat()
        chunk = Item.objects.filter(pk__in=ids).order_by("sku_key")
        items: list[Any] = list(chunk.values("id", "sku", "packs", *ITEM_FIELDS))
        barcodes, aliases = labels_by_item(Barcode, ids), labels_by_item(Alias, ids)
        figures = ("item", "location", "lot", "quantity", "expires_on")
        rows = list(balances.filter(item__in=ids).values_list(*figures))
        places = _location_cells({row[1] for row in rows}, scope)

    stock = defaultdict(list)
    for item_id, place, lot, quantity, expires_on in rows:
        cells = {"lot": lot, "quantity": quantity, "expires_on": expires_on}
        stock[item_id].append(places[place] | cells)
    for item in items:
        packs = pack_list(item["packs"])
        for pack in packs:
            barcodes[item["id"]].pop(lookup_key(pack.barcode), None)
        item["packs"] = join_packs(packs)
        item["barcode"] = join_list(barcodes[item["id"]].values())
        item["aliases"] = join_list(aliases[item["id"]].values())
        item["exported_at"] = exported_at
        for cells in sorted(stock[item["id"]], key=itemgetter("location", "lot")) or [_NO_STOCK]:
            yield item | cells


def _location_cells(ids: set[int], scope: Scope) -> dict[int, dict[str, Any]]:
    locations = Location.objects.in_bulk(ids).values()
    above = Location.objects.in_bulk({pk for place in locations for pk in place.lineage[:-1]})
    codes = {pk: place.code for pk, place in above.items() if scope.covers(place)}
    return {
        place.pk: {
            "location": place.code,
            "location_parent": join_list(codes[pk] for pk in place.lineage[:-1] if pk in codes),
            "location_sellable": place.sellable,
        }
        for place in locations
    }


def _write_delimited(
    file: IO[bytes], fields: list[str], rows: Iterator[list[Any]], separator: str, encoding: str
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
        writer.writerow(fields)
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


def _write_workbook(
    file: IO[bytes],
    fields: list[str],
    rows: Iterator[list[Any]],
    totals: Sequence[tuple[str, Any]] = (),
) -> int:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("stock")
    sheet.freeze_panes = "B2"
    header = []
    for index, name in enumerate(fields, 1):
        column = sheet.column_dimensions[get_column_letter(index)]
        column.width = _WIDTHS.get(name, max(12, len(name) + 3))
        if name not in (*NUMBER_FIELDS, *FLAG_FIELDS, "expires_on", "lead_days"):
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
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(fields))}{count + 1}"
    if totals:
        sheet = book.create_sheet("totals")
        sheet.column_dimensions["A"].width = sheet.column_dimensions["B"].width = 30
        for total in totals:
            sheet.append([_as_cell(sheet, value) for value in total])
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
