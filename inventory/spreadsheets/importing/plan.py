"""What importing a sheet would change. Planning only reads."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.limits import MOST_LABELS
from inventory.models import Alias, Barcode, Location
from inventory.spreadsheets.cells.text import tidy
from inventory.spreadsheets.importing.codes import check_codes, lost_zeros_message, padded_codes
from inventory.spreadsheets.importing.counts import CountPlanner, Recount
from inventory.spreadsheets.importing.stored import (
    CHUNK,
    balances_by_item,
    items_by_key,
    labels_by_item,
)
from inventory.spreadsheets.options import Options, Progress
from inventory.spreadsheets.reading.parse import Sheet, SheetItem


@dataclass(slots=True)
class ItemEdit:
    """An existing item's old and new values, and the labels to add to it, by lookup key."""

    item_id: int
    sku: str
    values: dict[str, tuple[Any, Any]]
    barcodes: dict[str, str]
    aliases: dict[str, str]


@dataclass
class Plan:
    sheet: Sheet
    new_locations: list[Location]
    cautions: Counter[str]
    at: datetime = field(default_factory=timezone.now)
    item_ids: dict[str, int] = field(default_factory=dict)
    new_items: dict[str, SheetItem] = field(default_factory=dict)
    edits: list[ItemEdit] = field(default_factory=list)
    recounts: list[Recount] = field(default_factory=list)


def make_plan(sheet: Sheet, options: Options, progress: Progress) -> Plan:
    """Raises `Refused` with every problem of the sheet, those found in reading it included."""
    planner = CountPlanner(sheet, options)
    plan = Plan(sheet, planner.locations.new, planner.cautions)
    counts = defaultdict(list)
    for count in sheet.counts:
        counts[count.sku_key].append(count)
    new_barcodes: list[tuple[str, str]] = []
    done = 0
    for keys in chunks(sheet.items, CHUNK):
        progress("checking", done, len(sheet.items))
        stored = items_by_key(keys)
        ids = [item.id for item in stored.values()]
        barcodes = labels_by_item(Barcode, ids if "barcode" in sheet.headers else ())
        aliases = labels_by_item(Alias, ids if "aliases" in sheet.headers else ())
        balances = balances_by_item(ids if counts else ())
        for key in keys:
            sheet_item, item = sheet.items[key], stored.get(key)
            if item is None:
                _plan_new_item(plan, key, sheet_item)
                new_barcodes += [(key, barcode) for barcode in sheet_item.barcodes]
            else:
                plan.item_ids[key] = item.id
                if edit := _plan_edit(plan, sheet_item, item, barcodes[item.id], aliases[item.id]):
                    plan.edits.append(edit)
                    new_barcodes += [(key, barcode) for barcode in edit.barcodes]
            if key in counts:
                plan.recounts += planner.plan(counts[key], item, balances[item.id] if item else [])
        done += len(keys)
    check_codes(sheet, plan.new_items, new_barcodes)
    sheet.problems.refuse_if_any()
    progress("checking", done, done)
    return plan


def _plan_new_item(plan: Plan, key: str, sheet_item: SheetItem) -> None:
    plan.new_items[key] = sheet_item
    _check_label_count(plan, sheet_item, len(sheet_item.barcodes), len(sheet_item.aliases))
    if "name" in sheet_item.values:
        return
    if "name" in plan.sheet.headers:
        message = _("No item has this SKU, and a new item needs a name. Enter one.")
        plan.sheet.add_problem(sheet_item.row, "name", message)
    else:
        message = _("No item has this SKU, and there is no name column to make a new item from.")
        plan.sheet.add_problem(sheet_item.row, "sku", message, "map")


def _check_label_count(plan: Plan, sheet_item: SheetItem, barcodes: int, aliases: int) -> None:
    for name, count in (("barcode", barcodes), ("aliases", aliases)):
        if count > MOST_LABELS:
            message = _("An item can have at most %s of these. Remove some.") % MOST_LABELS
            plan.sheet.add_problem(sheet_item.row, name, message)


def _plan_edit(
    plan: Plan, sheet_item: SheetItem, item: Any, barcodes: dict[str, str], aliases: dict[str, str]
) -> ItemEdit | None:
    values = {}
    for name, new in sheet_item.values.items():
        old = getattr(item, name)
        if new != old and not (isinstance(old, str) and tidy(old) == new):
            values[name] = (old, new)
    added_barcodes, added_aliases = (
        {key: text for key, (text, _row) in given.items() if key not in stored}
        for given, stored in ((sheet_item.barcodes, barcodes), (sheet_item.aliases, aliases))
    )
    if added_barcodes or added_aliases:
        _check_label_count(
            plan, sheet_item, len(barcodes | added_barcodes), len(aliases | added_aliases)
        )
        padded = padded_codes(barcodes, named=sheet_item.barcodes)
        for key in added_barcodes.keys() & padded.keys():
            plan.sheet.add_problem(
                sheet_item.barcodes[key][1], "barcode", lost_zeros_message(key, padded[key])
            )
    if "unit" in values and item.on_hand:
        plan.cautions["unit_changed"] += 1
    if values or added_barcodes or added_aliases:
        return ItemEdit(item.id, item.sku, values, added_barcodes, added_aliases)
    return None
