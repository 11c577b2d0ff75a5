"""An event as one reader may see it."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from inventory.access import Scope
from inventory.chunks import chunks
from inventory.events import approvals
from inventory.models import EventType
from inventory.models.events import Event

Row = dict[str, Any]

#: The name of each type's list, and the permission that it takes.
_LISTS: dict[str, tuple[str, str]] = {
    EventType.STOCK_CHANGED: ("items", "inventory.view_item"),
    EventType.STOCK_LOW: ("items", "inventory.view_item"),
    EventType.ITEM_CHANGED: ("items", "inventory.view_item"),
    EventType.HOLD_CHANGED: ("holds", "inventory.view_hold"),
    EventType.LOT_BLOCKED: ("lots", "inventory.view_balance"),
    EventType.LOT_UNBLOCKED: ("lots", "inventory.view_balance"),
    EventType.LOT_EXPIRED: ("lots", "inventory.view_balance"),
}


class Reader:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def show(self, event: Event) -> Row | None:
        """None if nothing in it is for this reader."""
        data, user = json.loads(event.data), self.scope.user
        if event.type in _LISTS:
            name, permission = _LISTS[event.type]
            if user and not user.has_perm(permission):
                return None
            data[name] = self._rows(event.type, data[name])
            if not data[name]:
                return None
        elif user and not approvals.is_shown_to(user, data["approval_id"]):
            return None
        return {"id": event.position, "type": event.type, "at": event.at, "data": data}

    def _rows(self, type: str, rows: list[Row]) -> list[Row]:
        if self.scope.limited:
            rows = [row for row in rows if not self._places.isdisjoint(row.get("places", [None]))]
            if type in (EventType.STOCK_CHANGED, EventType.STOCK_LOW):
                rows = list(self._with_own_totals(rows, only_low=type == EventType.STOCK_LOW))
        if type == EventType.ITEM_CHANGED and not self.scope.sees_cost:
            rows = [row for row in rows if row.get("fields") != ["unit_cost"]]
            for row in rows:
                if "unit_cost" in row.get("fields", ()):
                    row["fields"].remove("unit_cost")
        for row in rows:
            row.pop("places", None)
            row.pop("item_id", None)
        return rows

    @cached_property
    def _places(self) -> set[int | None]:
        return {None, *self.scope.locations().values_list("pk", flat=True)}

    def _with_own_totals(self, rows: list[Row], *, only_low: bool) -> Iterator[Row]:
        """The stored figures are of every site. These are of the reader's, as they are now."""
        names = ("on_hand", "available", "on_order", "needs_reorder")
        for part in chunks(rows):
            if missing := {row["item_id"] for row in part} - self._totals.keys():
                items = self.scope.items().filter(pk__in=missing)
                for pk, *totals in items.values_list("pk", *(f"seen_{name}" for name in names)):
                    self._totals[pk] = dict(zip(names, totals, strict=True))
            for row in part:
                own = self._totals.get(row["item_id"])
                if own and (own["needs_reorder"] or not only_low):
                    yield row | {name: own[name] for name in own.keys() & row.keys()}

    @cached_property
    def _totals(self) -> dict[int, Row]:
        return {}
