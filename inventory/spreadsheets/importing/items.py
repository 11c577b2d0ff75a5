"""Comparing what a sheet says of one item with its stored values, barcodes, aliases and packs."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from inventory import ledger
from inventory.limits import MOST_LABELS
from inventory.models import Item, Pack, lookup_key
from inventory.spreadsheets.importing.codes import NewBarcode, lost_zeros_message, padded_codes
from inventory.spreadsheets.importing.history import History
from inventory.spreadsheets.importing.merge import Merger, same
from inventory.spreadsheets.importing.stored import pack_list
from inventory.spreadsheets.reading.fields import INVALID
from inventory.spreadsheets.reading.parse import Cell, SheetItem


@dataclass(slots=True)
class ItemEdit:
    """An existing item's old and new values, and the labels to add to it, by lookup key."""

    item_id: int
    sku: str
    values: dict[str, tuple[Any, Any]]
    barcodes: dict[str, str]
    aliases: dict[str, str]


class ItemPlanner:
    def __init__(self, merger: Merger, history: History) -> None:
        self._merger, self._sheet, self._history = merger, merger.sheet, history
        self.new_barcodes: list[NewBarcode] = []

    def take_on_order(self, sheet_item: SheetItem, item: Any) -> Decimal:
        """How much more the file has on order than is expected already."""
        now = item.seen_on_order if item else Decimal(0)
        if sheet_item.values.get("on_order", INVALID) is INVALID:
            sheet_item.values.pop("on_order", None)
            return Decimal(0)
        cells = sheet_item.cells("on_order")
        del sheet_item.values["on_order"]
        more = self._merger.merge(sheet_item.sku, "on_order", cells, now) - now
        self._merger.cautions["more_on_order"] += more < 0
        return max(more, Decimal(0))

    def plan_new(self, key: str, sheet_item: SheetItem) -> None:
        """Leaves the new item's values in `sheet_item.values`."""
        values = sheet_item.values
        for name in values.keys() & (sheet_item.disputed or {}):
            values[name] = self._merger.merge(sheet_item.sku, name, sheet_item.cells(name), None)
        self._check_label_count(sheet_item, len(sheet_item.barcodes), len(sheet_item.aliases))
        self.new_barcodes += [(key, text, row) for text, row in sheet_item.barcodes.values()]
        if sheet_item.packs:
            values["packs"] = self._packs(key, sheet_item, None, list(sheet_item.barcodes))
        if "name" in values:
            return
        if "name" in self._sheet.headers:
            message = _("No item has this SKU, and a new item needs a name. Enter one.")
            self._sheet.add_problem(sheet_item.row, "name", message)
        else:
            message = _(
                "No item has this SKU, and there is no name column to make a new item from."
            )
            self._sheet.add_problem(sheet_item.row, "sku", message, "map")

    def plan_edit(
        self,
        key: str,
        sheet_item: SheetItem,
        item: Any,
        barcodes: dict[str, str],
        aliases: dict[str, str],
    ) -> ItemEdit | None:
        if sheet_item.has_fallback_sku and not same(sheet_item.values.get("name"), item.name):
            self._sheet.refuse_fallback(sheet_item.row, sheet_item.sku)
        values = self._values(sheet_item, item)
        added_barcodes = self._added(sheet_item, item, "barcodes", barcodes)
        added_aliases = self._added(sheet_item, item, "aliases", aliases)
        if added_barcodes or added_aliases:
            counts = len(barcodes | added_barcodes), len(aliases | added_aliases)
            self._check_label_count(sheet_item, *counts)
            padded = padded_codes(barcodes, named=sheet_item.barcodes)
            for code in added_barcodes:
                text, row = sheet_item.barcodes[code]
                self.new_barcodes.append((key, text, row))
                if code in padded:
                    self._sheet.add_problem(row, "barcode", lost_zeros_message(code, padded[code]))
        if sheet_item.packs:
            packs = self._packs(key, sheet_item, item, [*barcodes, *added_barcodes])
            if packs != item.packs:
                values["packs"] = (item.packs, packs)
        if "unit" in values and item.seen_on_hand:
            self._merger.cautions["unit_changed"] += 1
        if values or added_barcodes or added_aliases:
            return ItemEdit(item.id, item.sku, values, added_barcodes, added_aliases)
        return None

    def _values(self, sheet_item: SheetItem, item: Any) -> dict[str, tuple[Any, Any]]:
        is_simple = not sheet_item.disputed and not self._history.was_edited(item.id)
        values = {}
        for name, new in sheet_item.values.items():
            now = getattr(item, name)
            if new is INVALID or (is_simple and same(new, now)):
                continue
            exported = self._exported(sheet_item, item, name, now)
            new = self._merger.merge(item.sku, name, sheet_item.cells(name), now, exported)
            if new is not now:
                values[name] = (now, new)
        return values

    def _exported(self, sheet_item: SheetItem, item: Any, name: str, now: Any) -> list[Any]:
        times = sheet_item.exported_at if item else ()
        return [self._history.item_value(item.id, name, now, moment) for moment in times]

    def _added(
        self, sheet_item: SheetItem, item: Any, name: str, stored: dict[str, str]
    ) -> dict[str, str]:
        """The barcodes or aliases to add. Not those that someone removed after the export."""
        given: dict[str, tuple[str, int]] = getattr(sheet_item, name)
        added = {key: text for key, (text, _row) in given.items() if key not in stored}
        for texts in self._exported(sheet_item, item, name, []) if added else ():
            for text in texts:
                self._merger.cautions["kept"] += added.pop(lookup_key(text), None) is not None
        return added

    def _packs(self, key: str, sheet_item: SheetItem, item: Any, barcodes: list[str]) -> list[Any]:
        """All the item's packs, as they are stored. The file adds or changes them by name."""
        stored = item.packs if item else []
        now = _by_name(stored)
        exported = list(map(_by_name, self._exported(sheet_item, item, "packs", stored)))
        cells = defaultdict(list)
        for row, pack in sheet_item.packs:
            name = lookup_key(pack.name)
            # A barcode that the file leaves out stays, like any blank cell.
            known = (exported[0] if exported else now).get(name)
            barcode = pack.barcode or (known.barcode if known else "")
            cells[name].append(Cell(row, pack._replace(barcode=barcode)))
        packs = dict(now)
        for name, of_pack in cells.items():
            then = [by_name.get(name) for by_name in exported]
            if pack := self._merger.merge(sheet_item.sku, "packs", of_pack, now.get(name), then):
                packs[name] = pack
        if packs == now:
            return stored

        row = sheet_item.packs[0].row
        unit = sheet_item.values.get("unit") or (item.unit if item else "pcs")
        unsaved = Item(sku=sheet_item.sku, unit=unit if unit is not INVALID else "")
        try:
            cleaned = ledger.clean_packs(unsaved, [pack._asdict() for pack in packs.values()])
        except ledger.LedgerError as error:
            for problem in error.problems:
                self._sheet.add_problem(row, "packs", problem.message)
            return stored
        had = {lookup_key(pack.barcode) for pack in now.values()}
        for pack in pack_list(cleaned):
            if pack.barcode and (code := lookup_key(pack.barcode)) not in had:
                self.new_barcodes.append((key, pack.barcode, row))
                if code in barcodes:
                    message = _("%s is the barcode of a single unit. Give the pack its own.")
                    self._sheet.add_problem(row, "packs", message % pack.barcode)
        return cleaned

    def _check_label_count(self, sheet_item: SheetItem, barcodes: int, aliases: int) -> None:
        for name, count in (("barcode", barcodes), ("aliases", aliases)):
            if count > MOST_LABELS:
                message = _("An item can have at most %s of these. Remove some.") % MOST_LABELS
                self._sheet.add_problem(sheet_item.row, name, message)


def _by_name(stored: list[Any]) -> dict[str, Pack]:
    return {lookup_key(pack.name): pack for pack in pack_list(stored)}
