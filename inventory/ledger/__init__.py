"""The only code that writes stock. Each operation is one transaction: whole, or a `LedgerError`."""

from inventory.ledger.books.closing import close_month, reopen_month
from inventory.ledger.bulk import Count, ItemEdit, LocationEdit, record_counts, record_import
from inventory.ledger.catalog.codes import clean_barcodes, clean_packs
from inventory.ledger.catalog.items import (
    ITEM_FIELDS,
    ItemInput,
    Saved,
    SavedItems,
    save_item,
    save_items,
)
from inventory.ledger.catalog.locations import (
    LOCATION_FIELDS,
    SavedLocation,
    record_deletion,
    save_location,
)
from inventory.ledger.errors import LedgerError, NotFound, Problem
from inventory.ledger.history import Actor
from inventory.ledger.holds import HOLD_ACTIONS, Held, HoldLine, hold
from inventory.ledger.names import find_item, find_location
from inventory.ledger.signals import stock_changed
from inventory.ledger.stock.applied import Applied
from inventory.ledger.stock.changes import apply
from inventory.ledger.stock.lines import LINE_ACTIONS, NO_LOT, Line
from inventory.ledger.stock.lots import Trail, lot_trail
from inventory.ledger.stock.orders import Pick, PickList, pick
from inventory.ledger.storage.item_stock import Shortfall
from inventory.ledger.storage.periods import check_date
from inventory.ledger.storage.timeline import moved_since
from inventory.ledger.undoing.changes import undo
from inventory.ledger.undoing.connections import Refused, Reversal, connections, undo_connection
from inventory.ledger.verify import discrepancies
from inventory.ledger.worth import Worth, worth_of

__all__ = [
    "HOLD_ACTIONS",
    "ITEM_FIELDS",
    "LINE_ACTIONS",
    "LOCATION_FIELDS",
    "NO_LOT",
    "Actor",
    "Applied",
    "Count",
    "Held",
    "HoldLine",
    "ItemEdit",
    "ItemInput",
    "LedgerError",
    "Line",
    "LocationEdit",
    "NotFound",
    "Pick",
    "PickList",
    "Problem",
    "Refused",
    "Reversal",
    "Saved",
    "SavedItems",
    "SavedLocation",
    "Shortfall",
    "Trail",
    "Worth",
    "apply",
    "check_date",
    "clean_barcodes",
    "clean_packs",
    "close_month",
    "connections",
    "discrepancies",
    "find_item",
    "find_location",
    "hold",
    "lot_trail",
    "moved_since",
    "pick",
    "record_counts",
    "record_deletion",
    "record_import",
    "reopen_month",
    "save_item",
    "save_items",
    "save_location",
    "stock_changed",
    "undo",
    "undo_connection",
    "worth_of",
]
