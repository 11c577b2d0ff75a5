"""What an export showed, worked out from the changes that were recorded after it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.db.migrations.recorder import MigrationRecorder

from inventory.models import Edit, Item, Movement, lookup_key
from inventory.models.history import Redating

# When a value was replaced, and what it was until then.
_Replaced = list[tuple[datetime, Any]]


class History:
    """The changes since a file's oldest `exported_at`. For a file with none, there are none."""

    def __init__(self, since: datetime | None) -> None:
        self._since = since
        self._edits = Edit.objects.filter(change__at__gt=since) if since else Edit.objects.none()
        self._edits = self._edits.order_by("pk")
        # By the key of the SKU or code that the export had: the id that has another one now.
        self.renamed_items = self._renamed(Edit.Subject.ITEM, "item", "sku")
        self.renamed_locations = self._renamed(Edit.Subject.LOCATION, "location", "code")
        deleted = self._edits.filter(subject=Edit.Subject.ITEM, field=Edit.DELETED)
        self.deleted_items = set(map(lookup_key, deleted.values_list("label", flat=True)))
        self._locations = self._replaced(Edit.Subject.LOCATION, "location")
        self._items: dict[Any, dict[str, _Replaced]] = {}
        self._expiries: dict[tuple[int, str], _Replaced] = {}
        self._movements: dict[tuple[int, int, str], list[tuple[datetime, Decimal]]] = {}
        self._quantities: dict[tuple[int, int, str], Decimal] = {}

    def load(self, item_ids: Collection[int], balances: Collection[Any]) -> None:
        """Read the history of these items and balances, in place of those loaded before."""
        if not self._since:
            return
        self._items = self._replaced(Edit.Subject.ITEM, "item", item__in=item_ids)

        self._movements = defaultdict(list)
        self._quantities = {(b.item_id, b.location_id, b.lot): b.quantity for b in balances}
        moved = {balance.item_id for balance in balances if balance.moved_at > self._since}
        movements = Movement.objects.filter(item__in=moved, at__gt=self._since)
        for item_id, place, lot, at, quantity in movements.values_list(
            "item", "location", "lot", "at", "quantity"
        ):
            self._movements[item_id, place, lot].append((at, quantity))

        self._expiries = defaultdict(list)
        redatings = Redating.objects.filter(change__at__gt=self._since, item__in=item_ids)
        rows = redatings.order_by("pk").values_list("item", "lot", "change__at", "old")
        for item_id, lot, at, day in rows:
            self._expiries[item_id, lookup_key(lot)].append((at, day))

    def predates_item_history(self) -> bool:
        """Whether the export is from the first release, which kept no history of item edits."""
        upgrades = MigrationRecorder.Migration.objects.filter(
            app="inventory", name__startswith="0002"
        )
        return bool(self._since) and upgrades.filter(applied__gt=self._since).exists()

    def was_edited(self, item_id: int) -> bool:
        return item_id in self._items

    def item_value(self, item_id: int, name: str, now: Any, moment: datetime) -> Any:
        """Barcodes, aliases and packs are lists, as the ledger records them."""
        value = _at(self._items.get(item_id, {}).get(name, ()), moment, now)
        if value is now or isinstance(value, list):
            return value
        field: Any = Item._meta.get_field(name)
        return field.to_python(value)

    def location_value(self, location_id: int, name: str, now: Any, moment: datetime) -> Any:
        """A parent is its code."""
        return _at(self._locations.get(location_id, {}).get(name, ()), moment, now)

    def expiry(self, item_id: int, lot_key: str, now: date | None, moment: datetime) -> Any:
        return _at(self._expiries.get((item_id, lot_key), ()), moment, now)

    def quantity(self, balance: Any, moment: datetime) -> Decimal:
        place = balance.item_id, balance.location_id, balance.lot
        movements = self._movements.get(place, ())
        return self._quantities[place] - sum(quantity for at, quantity in movements if at > moment)

    def _renamed(self, subject: str, owner: str, field: str) -> dict[str, int]:
        renames = self._edits.filter(subject=subject, field=field).values_list(owner, "old")
        # Newest first, so that the name that the export had is the one that is kept.
        oldest = dict(renames.order_by("-pk"))
        return {lookup_key(old): pk for pk, old in oldest.items()}

    def _replaced(self, subject: str, owner: str, **only: Any) -> dict[Any, dict[str, _Replaced]]:
        replaced: dict[Any, dict[str, _Replaced]] = {}
        edits = self._edits.filter(subject=subject, **only)
        for pk, name, at, old in edits.values_list(owner, "field", "change__at", "old"):
            replaced.setdefault(pk, {}).setdefault(name, []).append((at, old))
        return replaced


def _at(replaced: Iterable[tuple[datetime, Any]], moment: datetime, now: Any) -> Any:
    return next((old for at, old in replaced if at > moment), now)
