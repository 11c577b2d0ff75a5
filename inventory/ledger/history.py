"""Recording a change: who made it, and the old and new value of each field that it edits."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from inventory.ledger.books.recording import keep_edited_costs
from inventory.ledger.errors import check_length
from inventory.ledger.signals import announce, edits_recorded
from inventory.ledger.storage.sql import insert_rows
from inventory.ledger.storage.statistics import refresh_statistics
from inventory.models import Change, Edit, Hold, Item, Location, Via, format_quantity

_CHANGES_BETWEEN_STATISTICS = 500


class Edited(NamedTuple):
    """An `Edit` in little memory, since an import makes one for each row."""

    subject: str
    item_id: int | None
    hold_id: int | None
    location_id: int | None
    lot: str
    label: str
    field: str
    old: Any
    new: Any


@dataclass(frozen=True)
class Actor:
    """Who is acting, and through what. `connection` is the client id of their app or token."""

    user: Any
    via: str = Via.ADMIN
    client: str = ""
    connection: str = ""

    def record(
        self, *, at: datetime | None = None, edits: Iterable[Edit] = (), **fields: Any
    ) -> Change:
        for name in ("reason", "reference", "party"):
            check_length(Change, name, fields.get(name, ""))
        change = Change.log.create(
            user=self.user,
            via=self.via,
            client=self.client[:255],
            connection=self.connection[:255],
            at=at or timezone.now(),
            **fields,
        )
        edited = [_attach(edit, change) for edit in edits]
        insert_rows(Edit, [*Edited._fields, "change_id"], (_row(each, change) for each in edited))
        keep_edited_costs(change, edited)
        edits_recorded.send(Change, change=change, edits=edited)
        announce()
        if change.pk % _CHANGES_BETWEEN_STATISTICS == 0:
            transaction.on_commit(refresh_statistics, robust=True)
        return change


def as_json(value: Any) -> Any:
    """A value as an edit stores it."""
    if isinstance(value, Decimal):
        return format_quantity(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Location):
        return value.code
    if isinstance(value, Mapping):
        return {name: as_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    return value


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The old and new value of each field that differs. A field that `old` lacks was empty."""
    return {
        name: (old.get(name), value)
        for name, value in new.items()
        if (value != old[name] if name in old else value not in (None, "", []))
    }


def edits_of(
    row: Item | Hold | Location, changes: Mapping[str, tuple[Any, Any]], *, created: bool = False
) -> list[Edit]:
    """An edit for each changed field of a saved row, or a single one for its creation."""
    if created:
        changes = {Edit.CREATED: (None, {name: new for name, (_old, new) in changes.items()})}
    if isinstance(row, Item):
        about = {"subject": Edit.Subject.ITEM, "item_id": row.pk, "label": row.sku}
    elif isinstance(row, Hold):
        about = {"subject": Edit.Subject.HOLD, "item_id": row.item_id, "label": row.item.sku}
        about["hold_id"] = row.pk
    else:
        about = {"subject": Edit.Subject.LOCATION, "location_id": row.pk, "label": row.code}
    return [
        Edit(**about, field=name, old=as_json(old), new=as_json(new))
        for name, (old, new) in changes.items()
    ]


def _attach(edit: Edit, change: Change) -> Edited:
    edit.change = change
    edit.subject = str(edit.subject)
    return Edited(*(getattr(edit, name) for name in Edited._fields))


def _row(edit: Edited, change: Change) -> list[Any]:
    values = [
        None if v is None else json.dumps(v, ensure_ascii=False) for v in (edit.old, edit.new)
    ]
    return [*edit[:-2], *values, change.pk]
