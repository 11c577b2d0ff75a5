"""What a change did, as far as a user may see: its movements, and old and new values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from inventory.access import Scope
from inventory.admin.widgets.display import admin_url, flag, link, number
from inventory.ledger import books
from inventory.models import Action, Balance, Change, Edit, Hold, Item, Location, QuantityField

_ROWS_SHOWN = 200
_LATEST_EDITS = 5
_MODELS: dict[str, Any] = {"item": Item, "hold": Hold, "location": Location, "lot": Balance}
_EDITS = {"item": _("item edit"), "hold": _("hold"), "location": _("location edit")}
_EVENTS = {Edit.CREATED: _("added"), Edit.DELETED: _("deleted")}


@dataclass(frozen=True)
class Difference:
    """One field's old and new value, in the user's language."""

    label: str
    old: str
    new: str


@dataclass(frozen=True)
class ShownEdit:
    edit: Edit
    subject: str
    url: str
    # "added" or "deleted", or empty for an edit of one field.
    event: Any
    differences: list[Difference]


def with_first_line(changes: QuerySet[Change], scope: Scope) -> QuerySet[Change]:
    """Annotates each change with its first movement and edit. An import has too many to load."""
    lines = scope.movements().filter(change=OuterRef("pk")).order_by("at", "id")
    edits = scope.edits().filter(change=OuterRef("pk")).order_by("id")
    first = {"action": "action", "name": "item__name", "item": "item"}
    return changes.select_related("user", "undone_by").annotate(
        **{f"first_{name}": Subquery(lines.values(field)[:1]) for name, field in first.items()},
        first_label=Subquery(edits.values("label")[:1]),
        other_items=Exists(lines.exclude(item=OuterRef("first_item"))),
        other_labels=Exists(edits.exclude(label=OuterRef("first_label"))),
    )


def describe(change: Any) -> str:
    """Describes a change in a few words. It must come from `with_first_line`."""
    if change.first_action:
        action, name, more = (
            Action(change.first_action).label,
            change.first_name,
            change.other_items,
        )
    else:
        action = Action.UNDO.label if change.undoes_id else _EDITS.get(change.kind, _("Edit"))
        name, more = change.first_label or change, change.other_labels
    words = _("%(action)s: %(item)s and others") if more else _("%(action)s: %(item)s")
    text = words % {"action": capfirst(action), "item": name}
    undone = flag(_("undone")) if hasattr(change, "undone_by") else ""
    return format_html("{} {}", link(change, text), undone)


def details_of(change: Change, scope: Scope) -> dict[str, Any]:
    """The context of change_details.html."""
    rows = scope.movements(change.movements.select_related("item", "location"))
    balance = Balance.objects.filter(
        **{name: OuterRef(name) for name in ("item", "location", "lot")}
    )
    rows = rows.annotate(expires_on=Subquery(balance.values("expires_on")))
    movements = list(rows.order_by("at", "id")[: _ROWS_SHOWN + 1])
    edits = list(scope.edits(change.edits.order_by("id"))[: _ROWS_SHOWN + 1])
    if scope.sees_cost:
        books.set_values(movements)
    moved_here = Exists(scope.balances().filter(item=OuterRef("item"), lot=OuterRef("lot")))
    return {
        "movements": movements[:_ROWS_SHOWN],
        "has_receipts": any(each.action == Action.RECEIVE for each in movements),
        "with_values": scope.sees_cost,
        "more": len(movements) > _ROWS_SHOWN,
        "edits": shown_edits(edits[:_ROWS_SHOWN], scope),
        "more_edits": len(edits) > _ROWS_SHOWN,
        "redatings": change.redatings.filter(moved_here).select_related("item")[:_ROWS_SHOWN],
    }


def latest_edits(scope: Scope, **subject: Any) -> list[ShownEdit]:
    """For the page of an item, a location or a hold."""
    if not scope.user.has_perm("inventory.view_change"):
        return []
    edits = scope.edits().filter(**subject).select_related("change__user")
    return shown_edits(edits.order_by("-id")[:_LATEST_EDITS], scope)


def shown_edits(edits: Iterable[Edit], scope: Scope) -> list[ShownEdit]:
    return [
        ShownEdit(
            edit,
            subject_name(edit.subject, edit.label, edit.hold_id, edit.lot),
            _url(edit),
            _EVENTS.get(edit.field, ""),
            list(differences(edit.subject, edit.field, *scope.shown_edit(edit))),
        )
        for edit in edits
    ]


def subject_name(subject: str, label: str, hold_id: int | None, lot: str) -> str:
    parts = (capfirst(Edit.Subject(subject).label), hold_id and f"#{hold_id}", label, lot)
    return " ".join(str(part) for part in parts if part)


def differences(subject: str, name: str, old: Any, new: Any) -> Iterator[Difference]:
    """A creation or deletion holds every field, and gives a difference for each that is set."""
    if name in _EVENTS:
        for each in old or new or ():
            before, after = ((values or {}).get(each) for values in (old, new))
            if before or after or each in ("active", "sellable"):
                yield from differences(subject, each, before, after)
        return
    field = _MODELS[subject]._meta.get_field(name)
    label = field.verbose_name if field.concrete else field.related_model._meta.verbose_name_plural
    yield Difference(capfirst(label), _text(field, old), _text(field, new))


def _text(field: Any, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(_("on") if value else _("off"))
    if isinstance(value, list):
        return ", ".join(_text(field, each) for each in value)
    if isinstance(value, dict):  # A pack.
        return f"{value['name']} ({value['size']}) {value.get('barcode', '')}".rstrip()
    if isinstance(field, QuantityField):
        return number(Decimal(value))
    return str(dict(getattr(field, "flatchoices", ())).get(value, value))


def _url(edit: Edit) -> str:
    """An item or location that is gone leads to the admin's own note that says so."""
    if edit.field == Edit.DELETED:
        return ""
    if edit.hold_id:
        return admin_url(Hold, edit.hold_id)
    return admin_url(Item, edit.item_id) if edit.item_id else admin_url(Location, edit.location_id)
