"""Writing a plan to the database, as one change with its history."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from inventory import ledger
from inventory.chunks import chunks
from inventory.models import Alias, Barcode, Edit, Hold, Item, Location, lookup_key
from inventory.spreadsheets.importing.items import ItemEdit
from inventory.spreadsheets.importing.locations import PlannedLocation
from inventory.spreadsheets.importing.plan import Plan
from inventory.spreadsheets.importing.stored import CHUNK, labels_by_item, pack_list
from inventory.spreadsheets.options import Options, Progress


class PlanSaver:
    def __init__(self, plan: Plan, progress: Progress) -> None:
        self._plan, self._progress = plan, progress
        self._total = len(plan.new_items) + len(plan.edits) + len(plan.recounts)
        self._done = 0
        self._history: list[Any] = []

    def save(self, actor: ledger.Actor, reason: str, options: Options) -> int | None:
        """Returns the id of the change, unless nothing changed."""
        self._save_locations()
        self._create_items()
        self._edit_items()
        sites = self._plan.scope.sites
        site = sites[0] if len(sites) == 1 else None
        expected = [
            Hold(item_id=self._plan.item_ids[key], quantity=quantity, location=site)
            for key, quantity in self._plan.expected.items()
        ]
        change = ledger.record_import(
            self._counts(),
            self._history,
            actor,
            reason=reason,
            expected=expected,
            reference=options.reference,
            occurred_on=options.occurred_on,
            counted_at=options.counted_at,
        )
        return change.pk if change else None

    def _advance(self, by: int) -> None:
        self._done += by
        self._progress("saving", self._done, self._total)

    def _counts(self) -> Iterator[ledger.Count]:
        for chunk in chunks(self._plan.recounts, CHUNK):
            for count in chunk:
                quantity = None if count.after == count.before else count.after
                item_id, place = self._plan.item_ids[count.sku_key], count.location.pk or 0
                yield ledger.Count(item_id, place, count.lot, count.new_expiry, quantity)
            self._advance(len(chunk))

    def _save_locations(self) -> None:
        """From the top down, so that each finds its parent saved and in its final place."""
        changes = self._plan.location_changes

        def depth(location: PlannedLocation) -> int:
            return len(list(location.lineage()))

        locations = dict.fromkeys([*self._plan.new_locations, *(c.location for c in changes)])
        for _depth, group in groupby(sorted(locations, key=depth), depth):
            level = list(group)
            parents = Location.objects.in_bulk({p.parent.pk for p in level if p.parent})
            new = {}
            for planned in level:
                location = Location(code=planned.code, name=planned.code)
                if planned.stored:
                    # Read again, since a location above it may have moved.
                    location = Location.objects.get(pk=planned.stored.pk)
                location.parent = parents[planned.parent.pk] if planned.parent else None
                location.sellable = planned.sellable
                if planned.stored:
                    location.save()
                else:
                    new[planned] = location.derive()
            Location.objects.bulk_create(new.values(), batch_size=1000)
            for planned, location in new.items():
                planned.pk = location.pk
                parent = planned.parent and planned.parent.code
                values = {"name": location.name, "parent": parent, "sellable": location.sellable}
                edit = ledger.LocationEdit(location.pk, location.code, Edit.CREATED, None, values)
                self._history.append(edit)
        self._history += [
            ledger.LocationEdit(c.location.pk or 0, c.location.code, c.field, c.old, c.new)
            for c in changes
        ]

    def _create_items(self) -> None:
        for chunk in chunks(self._plan.new_items.items(), CHUNK):
            items, all_labels = [], []
            for _key, sheet_item in chunk:
                item = Item(sku=sheet_item.sku, **sheet_item.values)
                aliases, barcodes = _texts(sheet_item.aliases), _texts(sheet_item.barcodes)
                every_barcode = barcodes | _pack_barcodes(item.packs)
                items.append(item.derive([*aliases.values(), *every_barcode.values()]))
                all_labels.append((aliases, barcodes, every_barcode))
            Item.objects.bulk_create(items)
            new_aliases, new_barcodes = [], []
            for item, (key, sheet_item), labels in zip(items, chunk, all_labels, strict=True):
                aliases, barcodes, every_barcode = labels
                self._plan.item_ids[key] = item.pk
                new_aliases += _rows(Alias, item.pk, aliases)
                new_barcodes += _rows(Barcode, item.pk, every_barcode)
                values = sheet_item.values
                for name, texts in (("aliases", aliases), ("barcodes", barcodes)):
                    if texts:
                        values = values | {name: list(texts.values())}
                self._history.append(ledger.ItemEdit(item.pk, item.sku, Edit.CREATED, None, values))
            Alias.objects.bulk_create(new_aliases)
            Barcode.objects.bulk_create(new_barcodes)
            self._advance(len(chunk))

    def _edit_items(self) -> None:
        for edits in chunks(self._plan.edits, CHUNK):
            ids = [edit.item_id for edit in edits]
            aliases, barcodes = labels_by_item(Alias, ids), labels_by_item(Barcode, ids)
            items = {item.pk: item for item in Item.objects.filter(pk__in=ids)}
            fields: set[str] = set()
            new_aliases, new_barcodes = [], []
            for edit in edits:
                item = items[edit.item_id]
                of_packs = _pack_barcodes(item.packs)
                of_units = {k: text for k, text in barcodes[item.pk].items() if k not in of_packs}
                self._record(edit, aliases[item.pk], of_units)
                for name, (_old, new) in edit.values.items():
                    setattr(item, name, new)
                every_barcode = of_units | edit.barcodes | _pack_barcodes(item.packs)
                if replaced := of_packs.keys() - every_barcode.keys():
                    Barcode.objects.filter(item=item, key__in=replaced).delete()
                added = {k: text for k, text in every_barcode.items() if k not in barcodes[item.pk]}
                new_barcodes += _rows(Barcode, item.pk, added)
                new_aliases += _rows(Alias, item.pk, edit.aliases)
                item.derive([*(aliases[item.pk] | edit.aliases).values(), *every_barcode.values()])
                fields.update(edit.values)
                if edit.values.keys() & {"name", "packs"} or edit.barcodes or edit.aliases:
                    fields.update(("name_key", "search_text", "smallest_pack"))
            Alias.objects.bulk_create(new_aliases)
            Barcode.objects.bulk_create(new_barcodes)
            # An upsert, since bulk_update() builds a CASE for each value and is many times slower.
            Item.objects.bulk_create(
                items.values(),
                update_conflicts=True,
                unique_fields=["id"],
                update_fields=sorted(fields),
            )
            self._advance(len(edits))

    def _record(self, edit: ItemEdit, aliases: dict[str, str], barcodes: dict[str, str]) -> None:
        values = dict(edit.values)
        for name, old in (("aliases", aliases), ("barcodes", barcodes)):
            if added := getattr(edit, name):
                values[name] = ([*old.values()], [*old.values(), *added.values()])
        self._history += [
            ledger.ItemEdit(edit.item_id, edit.sku, name, old, new)
            for name, (old, new) in values.items()
        ]


def _texts(labels: dict[str, tuple[str, int]]) -> dict[str, str]:
    return {key: text for key, (text, _row) in labels.items()}


def _pack_barcodes(packs: list[Any]) -> dict[str, str]:
    return {lookup_key(pack.barcode): pack.barcode for pack in pack_list(packs) if pack.barcode}


def _rows(model: type[Alias | Barcode], item_id: int, texts: dict[str, str]) -> list[Any]:
    return [model(item_id=item_id, key=key, text=text) for key, text in texts.items()]
