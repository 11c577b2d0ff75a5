"""The only code that writes stock. Each operation is one transaction: whole, or a `LedgerError`."""

from inventory.ledger.catalog import locations  # noqa: F401 (connects a receiver)
from inventory.ledger.catalog.items import ITEM_FIELDS, Saved, save_item
from inventory.ledger.errors import LedgerError, NotFound, Problem
from inventory.ledger.holds import HOLD_ACTIONS, Held, HoldLine, hold
from inventory.ledger.names import find_item, find_location
from inventory.ledger.signals import stock_changed
from inventory.ledger.stock.bulk import Count, record_counts
from inventory.ledger.stock.changes import apply
from inventory.ledger.stock.lines import LINE_ACTIONS, NO_LOT, Line
from inventory.ledger.storage.unit_of_work import Actor, Applied
from inventory.ledger.undoing.movements import undo
from inventory.ledger.verify import discrepancies

__all__ = [
    "HOLD_ACTIONS",
    "ITEM_FIELDS",
    "LINE_ACTIONS",
    "NO_LOT",
    "Actor",
    "Applied",
    "Count",
    "Held",
    "HoldLine",
    "LedgerError",
    "Line",
    "NotFound",
    "Problem",
    "Saved",
    "apply",
    "discrepancies",
    "find_item",
    "find_location",
    "hold",
    "record_counts",
    "save_item",
    "stock_changed",
    "undo",
]
