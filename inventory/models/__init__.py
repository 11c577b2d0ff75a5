"""The stock model. Read it freely; change stock only through `inventory.ledger`."""

from inventory.models.books import Checkpoint, Closing, PastCost
from inventory.models.catalog import Alias, Barcode, Item, Pack, lookup_key
from inventory.models.events import EventType, Webhook
from inventory.models.history import (
    Action,
    Change,
    Edit,
    Movement,
    Via,
    cancelled,
    day_of,
    of_reference,
)
from inventory.models.locations import Location, UserSite, below, for_sale
from inventory.models.quantity import (
    MAX_QUANTITY,
    ExactSum,
    QuantityField,
    format_quantity,
    to_quantity,
)
from inventory.models.stock import Balance, Hold

__all__ = [
    "MAX_QUANTITY",
    "Action",
    "Alias",
    "Balance",
    "Barcode",
    "Change",
    "Checkpoint",
    "Closing",
    "Edit",
    "EventType",
    "ExactSum",
    "Hold",
    "Item",
    "Location",
    "Movement",
    "Pack",
    "PastCost",
    "QuantityField",
    "UserSite",
    "Via",
    "Webhook",
    "below",
    "cancelled",
    "day_of",
    "for_sale",
    "format_quantity",
    "lookup_key",
    "of_reference",
    "to_quantity",
]
