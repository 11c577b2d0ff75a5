"""The only code that writes stock. Each operation is one transaction: whole, or a `LedgerError`."""

from . import _locations  # noqa: F401 (connects a receiver)
from ._book import Actor, Applied
from ._bulk import Count, record_counts
from ._changes import apply
from ._errors import LedgerError, NotFound, Problem
from ._holds import HOLD_ACTIONS, Held, HoldLine, hold
from ._items import ITEM_FIELDS, Saved, check_codes, save_item
from ._lines import LINE_ACTIONS, NO_LOT, Line
from ._locks import lock_all
from ._names import find_item, find_location
from ._once import run_once
from ._signals import stock_changed
from ._undo import undo
from ._verify import discrepancies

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
    "check_codes",
    "discrepancies",
    "find_item",
    "find_location",
    "hold",
    "lock_all",
    "record_counts",
    "run_once",
    "save_item",
    "stock_changed",
    "undo",
]
