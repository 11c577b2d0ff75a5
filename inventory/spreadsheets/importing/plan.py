"""What importing a sheet would change. Planning only reads."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.models import Alias, Barcode
from inventory.spreadsheets.importing.codes import check_codes, check_location_codes
from inventory.spreadsheets.importing.counts import CountPlanner, Recount
from inventory.spreadsheets.importing.dating import CountTime
from inventory.spreadsheets.importing.history import History
from inventory.spreadsheets.importing.items import ItemEdit, ItemPlanner
from inventory.spreadsheets.importing.locations import (
    LocationChange,
    LocationPlanner,
    PlannedLocation,
)
from inventory.spreadsheets.importing.merge import Merger
from inventory.spreadsheets.importing.stored import (
    CHUNK,
    balances_by_item,
    item_rows,
    labels_by_item,
)
from inventory.spreadsheets.options import Options, Progress
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.reading.parse import Sheet, SheetCount, SheetItem


@dataclass(slots=True)
class StockTotal:
    quantity: Decimal = Decimal(0)
    value: Decimal = Decimal(0)

    def add(self, quantity: Decimal, unit_cost: Any) -> None:
        self.quantity += quantity
        if isinstance(unit_cost, Decimal):
            self.value += quantity * unit_cost


@dataclass
class Plan:
    sheet: Sheet
    scope: Scope
    new_locations: list[PlannedLocation]
    location_changes: list[LocationChange]
    cautions: Counter[str]
    at: datetime = field(default_factory=timezone.now)
    item_ids: dict[str, int] = field(default_factory=dict)
    new_items: dict[str, SheetItem] = field(default_factory=dict)
    edits: list[ItemEdit] = field(default_factory=list)
    recounts: list[Recount] = field(default_factory=list)
    expected: dict[str, Decimal] = field(default_factory=dict)  # New deliveries, by SKU key.
    # Of the sheet's items, in all the locations that the user sees.
    before: StockTotal = field(default_factory=StockTotal)
    after: StockTotal = field(default_factory=StockTotal)


def make_plan(sheet: Sheet, options: Options, scope: Scope, progress: Progress) -> Plan:
    """Raises `Refused` with every problem of the sheet, those found in reading it included."""
    try:
        check_permissions(sheet, scope)
        return _Planner(sheet, options, scope).plan(progress)
    except Refused as refusal:
        refusal.columns = sheet.columns
        raise


def check_permissions(sheet: Sheet, scope: Scope) -> None:
    # Even a cost that changes nothing is refused, or a preview would confirm a guess.
    if "unit_cost" in sheet.headers and not scope.sees_cost:
        message = _("You may not see or change costs. Delete this column, or ignore it.")
        raise Refused(Problem(message, sheet.headers["unit_cost"], option="map"))
    if "on_order" in sheet.headers and scope.user and not scope.user.has_perm("inventory.add_hold"):
        message = _("You may not add expected deliveries. Delete this column, or ignore it.")
        raise Refused(Problem(message, sheet.headers["on_order"], option="map"))


class _Planner:
    def __init__(self, sheet: Sheet, options: Options, scope: Scope) -> None:
        self._sheet, self._options, self._scope = sheet, options, scope
        self._history = History(sheet.exported_at)
        merger = Merger(sheet, options)
        self._locations = locations = LocationPlanner(merger, self._history, scope)
        self._items = ItemPlanner(merger, self._history)
        self._time = CountTime(options) if options.occurred_on or options.counted_at else None
        self._counter = CountPlanner(merger, locations, self._history, self._time)
        self._plan = Plan(sheet, scope, locations.new, locations.changes, merger.cautions)
        self._counts: dict[str, list[SheetCount]] = defaultdict(list)
        for count in sheet.counts:
            self._counts[count.sku_key].append(count)

    def plan(self, progress: Progress) -> Plan:
        sheet, plan, done = self._sheet, self._plan, 0
        for keys in chunks(sheet.items, CHUNK):
            progress("checking", done, len(sheet.items))
            self._plan_chunk(keys)
            done += len(keys)
        barcodes = self._items.new_barcodes
        check_codes(sheet, plan.new_items, barcodes)
        new_locations = [(location.code, location.row) for location in plan.new_locations]
        check_location_codes(sheet, barcodes, new_locations, self._locations.has_code)
        sheet.problems.refuse_if_any()
        if plan.edits and self._history.predates_item_history():
            plan.cautions["before_history"] = len(plan.edits)
        if self._time:
            sheet.notes.append(self._time.note())
        sheet.notes += [*self._counter.placer.notes(), *self._locations.notes()]
        progress("checking", done, done)
        return plan

    def _plan_chunk(self, keys: Any) -> None:
        headers, plan = self._sheet.headers, self._plan
        stored = self._stored_items(keys)
        ids = [item.id for item in stored.values()]
        barcodes = labels_by_item(Barcode, ids if {"barcode", "packs"} & headers.keys() else ())
        aliases = labels_by_item(Alias, ids if "aliases" in headers else ())
        balances = balances_by_item(ids if self._counts else (), self._scope)
        self._history.load(ids, [balance for rows in balances.values() for balance in rows])
        if self._time:
            self._time.load(balances.keys())
            for rows in balances.values():
                rows[:] = map(self._time.as_it_was, rows)
        for key in keys:
            sheet_item, item = self._sheet.items[key], stored.get(key)
            if item is None and self._stays_deleted(key, sheet_item):
                continue
            if more := self._items.take_on_order(sheet_item, item):
                plan.expected[key] = more
            if item is None:
                plan.new_items[key] = sheet_item
                self._items.plan_new(key, sheet_item)
                on_hand, cost = Decimal(0), sheet_item.values.get("unit_cost")
            else:
                plan.item_ids[key] = item.id
                on_hand, cost = item.seen_on_hand, item.unit_cost
                plan.before.add(on_hand, cost)
                labels = barcodes[item.id], aliases[item.id]
                if edit := self._items.plan_edit(key, sheet_item, item, *labels):
                    plan.edits.append(edit)
                    cost = edit.values.get("unit_cost", (cost, cost))[1]
            if counts := self._counts.get(key):
                recounts = self._counter.plan(counts, item, balances[item.id] if item else [])
                plan.recounts += recounts
                on_hand += sum(recount.gain for recount in recounts)
            plan.after.add(on_hand, cost)

    def _stored_items(self, keys: Any) -> dict[str, Any]:
        """By the sheet's key. In an export, a SKU still means the item that had it then."""
        stored = {item.sku_key: item for item in item_rows(self._scope, sku_key__in=keys)}
        renamed = self._history.renamed_items
        old_keys = {renamed[key]: key for key in keys if key in renamed}
        for item in item_rows(self._scope, pk__in=old_keys):
            key = old_keys[item.id]
            stored[key] = item
            if item.sku_key in self._sheet.items and item.sku_key not in renamed:
                message = _("This item's SKU is now %s, which the file also has. Use only that.")
                row = self._sheet.items[key].row
                self._sheet.add_problem(row, "sku", message % printable(item.sku))
        return stored

    def _stays_deleted(self, key: str, sheet_item: SheetItem) -> bool:
        """An item that someone deleted after the export comes back only if the user says so."""
        if key not in self._history.deleted_items:
            return False
        if not any(count.quantity for count in self._counts.get(key, ())):
            self._plan.cautions["deleted"] += 1
            return True
        if not self._options.overwrite:
            message = _(
                "Someone deleted this item after the export. Delete its rows, or overwrite to add"
                " it again."
            )
            self._sheet.add_problem(sheet_item.row, "sku", message, "overwrite")
        return False
