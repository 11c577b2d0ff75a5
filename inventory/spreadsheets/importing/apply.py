"""Previewing an import, and carrying it out."""

from collections.abc import Callable, Iterator
from datetime import datetime

from django.db import transaction

from inventory import ledger
from inventory.chunks import chunks
from inventory.ledger.storage.locks import lock_all
from inventory.models import Alias, Barcode, Item, Location
from inventory.spreadsheets.importing.counts import balance_label
from inventory.spreadsheets.importing.plan import Plan, make_plan
from inventory.spreadsheets.importing.report import Report, describe
from inventory.spreadsheets.importing.stored import CHUNK, labels_by_item
from inventory.spreadsheets.options import Options, Progress, no_progress
from inventory.spreadsheets.reading.parse import read_sheet


class StalePreviewError(Exception):
    """Stock is no longer as the preview found it. `report` is a new preview."""

    def __init__(self, report: Report, balances: list[str]) -> None:
        super().__init__()
        self.report, self.balances = report, balances


def preview_import(data: bytes, options: Options, progress: Progress = no_progress) -> Report:
    """What `apply_import` would do now. Takes no lock. Raises `Refused`."""
    return describe(make_plan(read_sheet(data, options, progress), options, progress))


def apply_import(
    data: bytes,
    options: Options,
    actor: ledger.Actor,
    progress: Progress = no_progress,
    *,
    reason: str = "",
    previewed: Report | None = None,
    after_saving: Callable[[Report], object] = lambda report: None,
) -> Report:
    """Import all of the file, or raise `Refused` and import none of it.

    Raises `StalePreviewError` unless it would do just what was `previewed`. `after_saving` runs
    inside the transaction, and may raise to call the import off.
    """
    sheet = read_sheet(data, options, progress)
    with transaction.atomic():
        lock_all()
        plan = make_plan(sheet, options, progress)
        report = describe(plan)
        if previewed:
            _check_is_as_previewed(plan, report, previewed)
        report.change_id = _save(plan, actor, reason[:500], progress)
        after_saving(report)
    return report


def _check_is_as_previewed(plan: Plan, report: Report, previewed: Report) -> None:
    since = datetime.fromisoformat(previewed.at)
    moved = [count for count in plan.recounts if count.moved_at and count.moved_at > since]
    if moved or report.digest != previewed.digest:
        raise StalePreviewError(
            report, [balance_label(plan.sheet, c, c.location) for c in moved[:20]]
        )


def _save(plan: Plan, actor: ledger.Actor, reason: str, progress: Progress) -> int | None:
    total = len(plan.new_items) + len(plan.edits) + len(plan.recounts)
    done = 0

    def advance(by: int) -> None:
        nonlocal done
        done += by
        progress("saving", done, total)

    def counts() -> Iterator[ledger.Count]:
        for chunk in chunks(plan.recounts, CHUNK):
            for c in chunk:
                quantity = None if c.after == c.before else c.after
                item_id = plan.item_ids[c.sku_key]
                yield ledger.Count(item_id, c.location.pk, c.lot, c.new_expiry, quantity)
            advance(len(chunk))

    Location.objects.bulk_create(plan.new_locations, batch_size=1000)
    _create_items(plan, advance)
    _edit_items(plan, advance)
    change = ledger.record_counts(counts(), actor, reason=reason)
    return change.pk if change else None


def _create_items(plan: Plan, advance: Callable[[int], None]) -> None:
    for chunk in chunks(plan.new_items.items(), CHUNK):
        items = Item.objects.bulk_create(
            Item(sku=sheet_item.sku, **sheet_item.values).derive(
                text for text, _row in (*sheet_item.aliases.values(), *sheet_item.barcodes.values())
            )
            for _key, sheet_item in chunk
        )
        barcodes, aliases = [], []
        for item, (sku_key, sheet_item) in zip(items, chunk, strict=True):
            plan.item_ids[sku_key] = item.pk
            for key, (text, _row) in sheet_item.barcodes.items():
                barcodes.append(Barcode(item_id=item.pk, key=key, text=text))
            for key, (text, _row) in sheet_item.aliases.items():
                aliases.append(Alias(item_id=item.pk, key=key, text=text))
        Barcode.objects.bulk_create(barcodes)
        Alias.objects.bulk_create(aliases)
        advance(len(chunk))


def _edit_items(plan: Plan, advance: Callable[[int], None]) -> None:
    for edits in chunks(plan.edits, CHUNK):
        ids = [edit.item_id for edit in edits]
        Barcode.objects.bulk_create(
            Barcode(item_id=e.item_id, key=k, text=t) for e in edits for k, t in e.barcodes.items()
        )
        Alias.objects.bulk_create(
            Alias(item_id=e.item_id, key=k, text=t) for e in edits for k, t in e.aliases.items()
        )
        aliases, barcodes = labels_by_item(Alias, ids), labels_by_item(Barcode, ids)
        items = {item.pk: item for item in Item.objects.filter(pk__in=ids)}
        fields: set[str] = set()
        for edit in edits:
            item = items[edit.item_id]
            for name, (_old, new) in edit.values.items():
                setattr(item, name, new)
            item.derive([*aliases[item.pk].values(), *barcodes[item.pk].values()])
            fields.update(edit.values)
            if "name" in edit.values or edit.barcodes or edit.aliases:
                fields.update(("name_key", "search_text"))
        # An upsert, since bulk_update() builds a CASE for each value and is many times slower.
        Item.objects.bulk_create(
            items.values(),
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=sorted(fields),
        )
        advance(len(edits))
