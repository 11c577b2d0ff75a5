"""The log of every change: of stock, items, holds and locations, with old and new values."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.db.models import Prefetch, Q
from django.utils import timezone

from inventory.access import Scope
from inventory.models import Action, Edit, Movement, day_of, lookup_key, of_reference
from inventory.reports.selection import Filters, Row, Selection, end_of, if_set, start_of

# Of one change. An import may have thousands.
MAX_DETAILS = 5
_NOTE = (
    "Changes of every kind, by when they were booked, newest first:"
    " lines moved stock, and edits set a field from old to new."
    " Where more is true, give sku to see one item's part."
)


def changes(filters: Filters) -> Selection:
    scope = filters.scope
    movements = scope.movements().filter(filters.items("item__"), filters.parties())
    edits = scope.edits().filter(filters.items("item__"))
    if filters.party:
        edits = edits.filter(hold__party_key=lookup_key(filters.party))
    if filters.reference:
        movements = movements.filter(of_reference(filters.reference))
        edits = edits.filter(hold__reference_key=lookup_key(filters.reference))
    found = scope.changes().filter(_made_by(filters), _booked_in_period(filters))
    if filters.items() or filters.party or filters.reference:
        # A movement has its change's time, so the period spares reading all of an item's history.
        moved = movements.filter(_booked_in_period(filters)).values("change")
        found = found.filter(pk__in=moved.union(edits.values("change")))

    first_lines = movements.select_related("item", "location").order_by("id")[: MAX_DETAILS + 1]
    records = found.select_related("user", "undone_by").prefetch_related(
        Prefetch("movements", first_lines, "first_lines"),
        Prefetch("edits", edits.order_by("id")[: MAX_DETAILS + 1], "first_edits"),
    )

    def row(change: Any) -> Row:
        undo = getattr(change, "undone_by", None)
        return {
            "change_id": change.pk,
            "at": timezone.localtime(change.at).replace(microsecond=0),
            "user": change.user and change.user.get_username(),
            "via": change.via,
            "kind": change.kind,
        } | if_set(
            occurred_on=change.occurred_on != day_of(change.at) and change.occurred_on,
            client=change.client,
            reason=change.reason,
            reference=change.reference,
            party=change.party,
            undoes=change.undoes_id,
            undone_by=undo and undo.pk,
            lines=[_line_row(movement) for movement in change.first_lines[:MAX_DETAILS]],
            edits=edit_rows(scope, change.first_edits[:MAX_DETAILS]),
            more=max(len(change.first_lines), len(change.first_edits)) > MAX_DETAILS,
        )

    return Selection(records.order_by("-at", "-id"), row, {"count": found.count()}, _NOTE)


def edit_rows(scope: Scope, edits: Iterable[Edit]) -> list[Row]:
    rows = []
    for edit in edits:
        old, new = scope.shown_edit(edit)
        rows.append(
            {"subject": edit.subject, "label": edit.label}
            | if_set(hold_id=edit.hold_id, lot=edit.lot)
            | {"field": edit.field, "old": old, "new": new}
        )
    return rows


def paid(movement: Movement) -> Decimal | None:
    """The unit cost of a receipt or a reprice. A product's is only a weight, and is not shown."""
    return movement.unit_cost if movement.action in (Action.RECEIVE, Action.REPRICE) else None


def _line_row(movement: Any) -> Row:
    return {
        "action": movement.action,
        "sku": movement.item.sku,
        "quantity": movement.quantity,
        "location": movement.location.code,
    } | if_set(lot=movement.lot, unit_cost=paid(movement))


def _made_by(filters: Filters) -> Q:
    conditions = Q(user=filters.user) if filters.user else Q()
    if actor := filters.mine:
        conditions &= Q(user=actor.user, via=actor.via, connection=actor.connection)
    return conditions


def _booked_in_period(filters: Filters) -> Q:
    conditions = Q()
    if filters.since or filters.within_days is not None:
        conditions &= Q(at__gte=start_of(filters.first_day(0)))
    if filters.until:
        conditions &= Q(at__lt=end_of(filters.until))
    return conditions
