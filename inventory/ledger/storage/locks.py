"""Locks, always taken in this order: the ledger, the catalogue, then items by id.

Balances and holds are guarded by their item's lock. On SQLite a transaction already has the
database to itself. Advisory locks need no privilege on any table.
"""

from collections.abc import Iterable

from django.db import connection

from inventory.chunks import chunks
from inventory.ledger.signals import announce
from inventory.models import Item

_NAMESPACE = 0x494E5654  # "INVT", to keep clear of other programs' advisory locks.
_LEDGER, _CATALOGUE = 1, 2


def _advisory(function: str, key: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s, %s)", [_NAMESPACE, key])


def share_ledger() -> None:
    """Keep imports and changes to locations out; ordinary writers run side by side."""
    _advisory("pg_advisory_xact_lock_shared", _LEDGER)


def lock_all() -> None:
    """Keep every other ledger write out until this transaction ends, and announce its commit."""
    _advisory("pg_advisory_xact_lock", _LEDGER)
    announce()


def lock_catalogue() -> None:
    """Let one writer at a time check SKUs against barcodes, which no constraint does."""
    share_ledger()
    _advisory("pg_advisory_xact_lock", _CATALOGUE)


def lock_items(ids: Iterable[int]) -> dict[int, Item]:
    locking = Item.objects.select_for_update(no_key=True).order_by("pk")
    return {item.pk: item for part in chunks(sorted(ids)) for item in locking.filter(pk__in=part)}
