"""The only code that writes stock. Each operation is one transaction: whole, or a `LedgerError`."""

from . import _locations  # noqa: F401 (connects a receiver)
from ._book import Actor, Applied
from ._bulk import Count, record_counts
from ._changes import apply
from ._errors import LedgerError, NotFound, Problem
from ._holds import HOLD_ACTIONS, Held, HoldLine, hold
from ._items import ITEM_FIELDS, Saved, save_item
from ._lines import LINE_ACTIONS, NO_LOT, Line
from ._names import find_item, find_location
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
    "discrepancies",
    "find_item",
    "find_location",
    "hold",
    "record_counts",
    "save_item",
    "stock_changed",
    "undo",
]
