"""Putting back the old values of items, holds, locations and blocks."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import ProtectedError, prefetch_related_objects
from django.utils.translation import gettext as _

from inventory.chunks import chunks
from inventory.ledger.catalog.items import ItemInput, item_values, write_items
from inventory.ledger.catalog.locations import deletion_edits, location_values, write_location
from inventory.ledger.errors import LedgerError, Problem, Problems, fill, refusal
from inventory.ledger.history import as_json, differences, edits_of
from inventory.ledger.holds import hold_values, set_hold
from inventory.ledger.names import find_location
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.models import Change, Edit, Hold, Location, Via

# These hold a location's code, which changes when that location is renamed.
_BY_CODE = ("location", "parent")


def check_permissions(edits: list[Edit], user: Any) -> None:
    """Undoing an edit takes the permission that making it did."""
    needed = {
        f"{'add' if edit.field == Edit.CREATED else 'change'}_{edit.subject}"
        for edit in edits
        if edit.subject != Edit.Subject.LOT
    }
    if any(edit.field == "unit_cost" for edit in edits):
        needed.add("view_cost")
    for name in sorted(needed):
        if not user.has_perm(f"inventory.{name}"):
            message = _("Undoing this takes the permission %(name)s. Ask a manager to undo it.")
            raise PermissionDenied(fill(message, name=f"inventory.{name}"))


def edits_to_undo(change: Change) -> tuple[list[Edit], int]:
    """The edits that an undo reverses, and how many items and locations it leaves.

    What an import added stays, so that the corrected file can be imported over it.
    """
    edits = change.edits.order_by("pk")
    if change.via != Via.IMPORT:
        return list(edits), 0
    added = edits.filter(field=Edit.CREATED).exclude(subject=Edit.Subject.HOLD)
    return list(edits.exclude(pk__in=added.values("pk"))), added.count()


def check_not_edited_since(change: Change, edits: list[Edit]) -> None:
    """A later edit of the same field must be undone first. Any later edit blocks a creation."""
    own = {(_target(edit), edit.field) for edit in edits}
    later = Edit.objects.filter(
        change__gt=change, change__undoes=None, change__undone_by=None
    ).order_by("pk")
    problems = Problems()
    for column in ("item_id", "location_id"):
        for ids in chunks({getattr(edit, column) for edit in edits} - {None}):
            for edit in later.filter(**{f"{column}__in": ids}):
                if own & {(_target(edit), edit.field), (_target(edit), Edit.CREATED)}:
                    message = _(
                        "“%(field)s” of %(name)s was changed again, in change %(id)s."
                        " Undo that first, or set the value that you want."
                    )
                    text = fill(message, field=edit.field, name=_name(edit), id=edit.change_id)
                    problems.append(Problem(text, "change_id"))
    problems.raise_any()


def restore_locations(work: StockUnitOfWork, edits: list[Edit]) -> None:
    for pk, own in _grouped(edits, Edit.Subject.LOCATION, "location_id").items():
        location = _existing(Location.objects.filter(pk=pk).first(), own[0])
        if own[0].field == Edit.CREATED:
            work.edits += deletion_edits(location)
            try:
                location.delete()
            except ProtectedError:
                message = _("%(name)s has been used since it was added, so it must stay.")
                raise refusal("change_id", message, name=own[0].label) from None
            continue
        values = _old_values(own, location_values(location))
        changes, warnings = write_location(location, values, work.scope)
        work.edits += edits_of(location, changes)
        for warning in warnings:
            work.warn("%(text)s", text=warning)


def restore_items(work: StockUnitOfWork, edits: list[Edit]) -> None:
    """An item that was added becomes inactive, since its SKU may be in use elsewhere by now."""
    grouped = _grouped(edits, Edit.Subject.ITEM, "item_id")
    items = [_existing(work.items.get(pk), own[0]) for pk, own in grouped.items()]
    for part in chunks(items):
        prefetch_related_objects(part, "barcodes", "aliases")
    inputs = []
    for item in items:
        own = grouped[item.pk]
        if own[0].field != Edit.CREATED:
            inputs.append(ItemInput(item, _old_values(own, item_values(item))))
        elif item.on_hand or item.reserved or item.on_order:
            message = _("%(sku)s now has stock or open holds. Undo those changes first.")
            raise refusal("change_id", message, sku=item.sku)
        else:
            inputs.append(ItemInput(item, {"active": False}))
            work.warn(_("%(sku)s is made inactive, not deleted."), sku=item.sku)
    if not inputs:
        return
    try:
        saved = write_items(inputs, work.scope, clean=False)
    except LedgerError as error:
        problems = [replace(each, field="change_id", line=None) for each in error.problems]
        raise LedgerError(*problems) from None
    for each in saved:
        work.edits += each.edits
        for name in ("sku", "name", "unit", "unit_cost", "reorder_point", "active"):
            setattr(work.items[each.item.pk], name, getattr(each.item, name))


def restore_holds(work: StockUnitOfWork, edits: list[Edit]) -> None:
    """A hold that was added is released."""
    grouped = _grouped(edits, Edit.Subject.HOLD, "hold_id")
    for pk, stored in Hold.objects.select_related("location").in_bulk(grouped).items():
        hold, own = work.hold(stored), grouped[pk]
        before = hold_values(hold)
        if own[0].field == Edit.CREATED:
            if hold.fulfilled:
                message = _(
                    "Part of hold %(id)s has been fulfilled. Undo that, or release the rest."
                )
                raise refusal("change_id", message, id=pk)
            values: dict[str, Any] = {"status": Hold.Status.RELEASED}
        else:
            values = _old_values(own, before)
        if hold.status != Hold.Status.OPEN and "status" not in values:
            raise refusal("change_id", _("Hold %(id)s is already fulfilled or released."), id=pk)
        for name, value in values.items():
            if name == "location":
                values[name] = value and find_location(value, "change_id", scope=work.scope)
            else:
                values[name] = Hold._meta.get_field(name).to_python(value)  # type: ignore[union-attr]
        set_hold(work, hold, values, backorder=False, restoring=True)
        work.edits += edits_of(hold, differences(before, hold_values(hold)))


def restore_blocks(work: StockUnitOfWork, edits: list[Edit]) -> None:
    for edit in reversed(edits):
        if edit.subject == Edit.Subject.LOT:
            work.set_blocked(work.items[edit.item_id or 0], edit.lot, edit.old, "change_id")


def _grouped(edits: list[Edit], subject: str, column: str) -> dict[int, list[Edit]]:
    grouped = defaultdict(list)
    for edit in edits:
        if edit.subject == subject:
            grouped[getattr(edit, column)].append(edit)
    return grouped


def _existing(row: Any, edit: Edit) -> Any:
    if row is None or edit.field == Edit.DELETED:
        raise refusal("change_id", _("%(name)s has been deleted. Add it again."), name=edit.label)
    return row


def _old_values(edits: list[Edit], current: dict[str, Any]) -> dict[str, Any]:
    """Refuses if a value is no longer the one that the edit left, as after a part delivery."""
    for edit in edits:
        if edit.field not in _BY_CODE and as_json(current[edit.field]) != edit.new:
            message = _("“%(field)s” of %(name)s has changed since. Set the value that you want.")
            raise refusal("change_id", message, field=edit.field, name=_name(edit))
    return {edit.field: edit.old for edit in edits}


def _target(edit: Edit) -> tuple[Any, ...]:
    return edit.subject, edit.item_id, edit.hold_id, edit.location_id, edit.lot


def _name(edit: Edit) -> str:
    if edit.hold_id:
        return fill(_("hold %(id)s (%(details)s)"), id=edit.hold_id, details=edit.label)
    return f"{edit.label} {edit.lot}".strip()
