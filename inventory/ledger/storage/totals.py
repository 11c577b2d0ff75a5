"""Recomputing items' stored totals in SQL, for writes that are too large to load."""

from collections.abc import Iterable

from django.db import connection, transaction
from django.utils import timezone

from inventory.access import outdated_items
from inventory.chunks import chunks
from inventory.ledger.signals import announce, totals_restated
from inventory.ledger.storage.locks import lock_items, share_ledger
from inventory.models import Change, Item

# Which balances each total counts. `place` is the balance's location.
BALANCES_OF_TOTAL = {
    "on_hand": "true",
    "sellable": "place.sellable AND place.parent_sellable AND NOT blocked AND NOT counted_expired",
    "expired": "counted_expired AND NOT blocked",
    "blocked": "blocked",
}
BALANCES = "inventory_balance JOIN inventory_location AS place ON place.id = location_id"

_NOTE_EXPIRY = """
    UPDATE inventory_balance SET counted_expired = NOT counted_expired
    WHERE counted_expired <> coalesce(expires_on < %s, false) AND item_id IN ({ids})
    RETURNING id"""
_SUMS = ", ".join(
    f"sum(CASE WHEN {condition} THEN quantity ELSE 0 END) AS {total}"
    for total, condition in BALANCES_OF_TOTAL.items()
)
_RESTATE = f"""
    UPDATE inventory_item SET {", ".join(f"{name} = sums.{name}" for name in BALANCES_OF_TOTAL)}
    FROM (
        SELECT item_id, {_SUMS} FROM {BALANCES} WHERE item_id IN ({{ids}}) GROUP BY item_id
    ) AS sums WHERE inventory_item.id = sums.item_id"""
_ITEMS_AT_ONCE = 10_000  # Keeps each statement well inside a statement time-out.


def restate_totals(
    item_ids: Iterable[int],
    change: Change | None = None,
    places: Iterable[tuple[int, int]] | None = None,
) -> None:
    """Set the stock totals of these locked items from their balances, as of today.

    `places` has the item and location ids of the balances that were changed. None means any.
    """
    item_ids, today = sorted(item_ids), connection.ops.adapt_datefield_value(timezone.localdate())
    low = Item.objects.filter(needs_reorder=True).values_list("pk", flat=True)
    were_low, expired_ids = set(low) if item_ids else set(), []
    with connection.cursor() as cursor:
        for ids in chunks(item_ids, _ITEMS_AT_ONCE):
            marks = ", ".join(["%s"] * len(ids))
            cursor.execute(_NOTE_EXPIRY.format(ids=marks), [today, *ids])
            expired_ids += [pk for (pk,) in cursor.fetchall()]
            cursor.execute(_RESTATE.format(ids=marks), ids)
    facts = {"places": places, "were_low": were_low, "expired_ids": expired_ids}
    totals_restated.send(Change, change=change, item_ids=item_ids, **facts)


def store_expiry() -> None:
    """Count the lots that have expired into the stored totals. No figure that a user sees changes:
    it only spares reads the work of correcting for them."""
    for ids in chunks(
        list(Item.objects.filter(pk__in=outdated_items()).values_list("pk", flat=True))
    ):
        with transaction.atomic():
            share_ledger()
            restate_totals(lock_items(ids), places=())
            announce()
